/* Reads a tree as it is now. It follows no symlink, and opens no file that the sandbox cannot. */
#pragma once

#include "checkpoint/scope.h"

#define SCAN_ENTRY_LIMIT 5000000

struct scan_progress {
	double part; /* a guess, from 0 to 1, that never goes back */
	size_t entries;
	uint64_t bytes;
};

struct scan {
	const struct scope *scope;
	struct arena *arena;
	struct objects *objects; /* takes each content that is read; or NULL */
	bool rereads;            /* every file is read */
	bool keeps_out;          /* what the base has hidden or skipped is left out again */
	void (*tell)(const struct scan_progress *progress); /* optional */
	struct scan_progress progress;
};

/* Fills OUT with the tree at PATH, which must outlast it. A file that is as in BASE, which may be
 * NULL, is not read. Returns 1, or 0 if nothing is there, or -1. */
MUST_CHECK int scan_tree(struct scan *scan, const char *path, const struct node *base,
			 struct node *out, struct error *err);

/* Opens the regular file NAME in DIR to read it, even if its owner, the caller, has shut itself
 * out. Fills ST. Returns -1 with errno set on failure: ENOENT if something else has that name. */
MUST_CHECK int scan_open_file(int dir, const char *name, struct stat *st);

/* Whether the file that ST describes is sure to hold NODE's content. */
bool scan_is_unchanged(const struct node *node, const struct stat *st);
