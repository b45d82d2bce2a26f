/* Globs: *, ?, [..] and \ within a component, and ** as a whole one. Wildcards match a leading
 * dot, and never pass through a link. */
#pragma once

#include "sys/arena.h"

#include <stdbool.h>
#include <sys/types.h>

/* Deeper directories are reported as unreadable. */
#define GLOB_WALK_DEPTH 200

struct glob {
	const char *base;    /* a directory, free of links */
	const char *pattern; /* beneath it, starting with "/" */
	const void *tag;
};

struct glob_walk {
	VEC(struct glob) globs;
	/* The walk keeps to these directories and the way to them. */
	string_vec areas;
	/* PATH matches the glob with TAG, and TYPE is its S_IFMT bits. With TYPE 0, PATH is instead
	 * a directory that cannot be read, and matches may be in it. */
	int (*found)(void *arg, const void *tag, const char *path, mode_t type, struct error *err);
	void *arg;
	size_t directories_read;
};

/* Finds the matches of all the globs in one walk, which reads each directory at most once. */
MUST_CHECK int glob_walk(struct glob_walk *walk, struct error *err);

/* Whether PATTERN matches PATH or a directory above it. Both start with "/" or are empty. */
bool glob_covers(const char *pattern, const char *path);
