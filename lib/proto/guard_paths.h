/* What the plan tells git's wrapper of the file policy. */
#pragma once

#include "base/arena.h"
#include "base/places.h"

/* Inside only. Each record is an access, a path, a NUL, a source and a NUL. */
#define GUARD_PATHS RUN_DIR "/paths"

/* Ends the new name of a file that the sandbox has made, and that would be obeyed outside. */
#define ASIDE_SUFFIX ".warden-aside"

enum guard_access {
	GUARD_WRITABLE = 'w',
	GUARD_READ_ONLY = 'r',
	GUARD_HIDDEN = 'h', /* the sandbox shows something else than the host has */
	GUARD_PATTERN =
		'g', /* read-only, and its last component is a glob; never a lookup's result */
	GUARD_SET_ASIDE = 'a', /* never a record: the wrapper finds that out itself */
	GUARD_PINNED = 'p',    /* it cannot be replaced, but that says nothing of what is in it */
	/* These are not for a lookup. In each work tree that the sandbox makes in a GUARD_GIT_ROOT,
	 * git obeys the relative paths of the others. That of a directory ends with a slash. */
	GUARD_GIT_ROOT = 't',
	GUARD_GLOBAL_HOOKS = 'K',
	GUARD_HOOKS = 'k', /* only in a work tree of the host's repositories */
};

struct guard_path {
	enum guard_access access;
	const char *path;
	const char *source; /* of a writable one: where the host has it, or "" if nowhere */
};

typedef VEC(struct guard_path) guard_path_vec;

MUST_CHECK int guard_paths_load(struct arena *arena, const char *file, guard_path_vec *paths,
				struct error *err);

/* The file's content for PATHS, in ARENA, or NULL with ERR filled. */
MUST_CHECK char *guard_paths_format(struct arena *arena, const guard_path_vec *paths, size_t *size,
				    struct error *err);

/* What holds for PATH: the nearest record at or above it decides, and of two the later. */
enum guard_access guard_paths_lookup(const guard_path_vec *paths, const char *path);
