/* Which files a piece of work is about, and what the sandbox may do with each. */
#pragma once

#include "base/path.h"
#include "checkpoint/node.h"

struct scope {
	uid_t owner; /* whose file rights the caller has */
	/* What the sandbox has of PATH. With THOROUGH, also by the rules for later files: it is
	 * asked so before a file is read or changed. */
	enum cover (*cover)(const void *arg, const char *path, bool thorough);
	/* Optional. Whether, but for a THOROUGH look, all beneath DIR has its cover. */
	bool (*is_uniform)(const void *arg, const char *dir);
	const void *arg;
	/* Optional. Whether PATH is read-only just because programs outside obey it. */
	bool (*is_obeyed)(const void *arg, const char *path);
	/* Optional. Tries to give FD a group that the caller lacks, and a directory its MODE too.
	 */
	void (*give_group)(int fd, gid_t gid, mode_t mode);
	bool reverses_undo; /* so what is obeyed is restored too: that undo may have changed it */
	string_vec only;    /* if there are any, all other paths are skipped */
};

static inline bool scope_names(const struct scope *scope, const char *path)
{
	VEC_EACH (named, &scope->only)
		if (path_within(path, *named))
			return true;
	return scope->only.count == 0;
}

/* The same, or PATH is on the way to such a one. */
static inline bool scope_reaches(const struct scope *scope, const char *path)
{
	VEC_EACH (named, &scope->only)
		if (path_within(*named, path))
			return true;
	return scope_names(scope, path);
}
