/* Finds a tree's hard links to files outside it. pnpm and uv link packages to a store that all the
 * owner's projects use, and a local `git clone` links its objects. Needs the account's view. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <sys/stat.h>

/* One name of a regular file that has several. */
struct hard_link {
	const char *path;
	dev_t device;
	ino_t inode;
	nlink_t names;
	ino_t dir;
	long long changed_ns;
	bool outside; /* some of its names were not found in the tree */
};

/* Sorted, so that the names of one file are together. Zeroed, it is empty. */
struct hard_links {
	struct arena arena;
	VEC(struct hard_link) all;
};

#define AUTO_HARD_LINKS __attribute__((cleanup(hard_links_free)))

struct link_search {
	_Atomic long long until_ms; /* by clock_now_ms; another thread may cut it short */
	/* Optional: called before each entry that may be a regular file is looked at. */
	void (*before_file)(int dir, const char *name);
};

/* Replaces LINKS by those of the directory TREE. What it cannot list, or does not come to in time
 * or within a limit of memory, counts as outside. */
MUST_CHECK int hard_links_find(const char *tree, const struct link_search *how,
			       struct hard_links *links, struct error *err);

/* A name that comes, goes or moves during a search can be missed. So this searches TREE again, and
 * leaves as outside only those of LINKS that are so again, and have not changed. Returns whether it
 * has had to drop any; or -1. */
MUST_CHECK int hard_links_confirm(const char *tree, const struct link_search *how,
				  struct hard_links *links, struct error *err);

/* Whether the names that LINKS has for the file FD are all its names now. May wait for a tick. */
bool hard_links_are_all(const struct hard_links *links, int fd);

bool hard_link_is_same_file(const struct hard_link *a, const struct hard_link *b);
void hard_links_free(struct hard_links *links);
