/* The relative paths of hooks and scripts in git's settings. Each names other files in each work
 * tree, and so also in one that the sandbox makes. */
#pragma once

#include "plan/git/keys.h"

struct git_survey;

/* Each path has a slash in front; or is as written, if it leads out of the work tree. Starts
 * zeroed. */
struct git_relative {
	git_hooks_vec global;
	git_hooks_vec own; /* from the settings of the host's repositories */
	bool incomplete;   /* there are more than the limit */
};

/* Each is compared with every new file's path. */
#define GIT_RELATIVE_LIMIT 1000

/* Adds those that SURVEY has found, in ARENA. */
MUST_CHECK int git_relative_add(struct git_relative *relative, struct arena *arena,
				const struct git_survey *survey, struct error *err);

/* Adds HOOKS, as it is written in a setting, to LIST, which is one of RELATIVE's. */
MUST_CHECK int git_relative_add_one(struct git_relative *relative, git_hooks_vec *list,
				    struct arena *arena, struct git_hooks hooks, struct error *err);
