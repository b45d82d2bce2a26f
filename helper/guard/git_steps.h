/* The commands that need more than a check of the files that they write: they change the
 * repository itself, or the wrapper has work to do after them. */
#pragma once

#include "helper/guard/git_query.h"
#include "helper/guard/launch.h"

struct git_call {
	const struct guard *guard;
	struct git_query query; /* with all the protected paths, and no work tree yet */
	bool inner;             /* git itself, a hook or an alias has made it */
};

struct git_step {
	const char *command;
	/* Returns GO_ON for git to run, which may be in a child; or the exit code. */
	int (*take)(struct git_call *call);
	const char *shorts;
	const struct option *longs;
};

/* Each ends with an empty row. */
extern const struct git_step git_aside_steps[];    /* add */
extern const struct git_step git_clone_steps[];    /* clone */
extern const struct git_step git_unsaved_steps[];  /* branch, remote, submodule and the like */
extern const struct git_step git_worktree_steps[]; /* worktree */

/* Each returns as a step does. The first is for `worktree add`. */
int git_add_worktree(const struct git_call *call);
int git_take_steps(const struct guard *guard, const char *paths_file, const struct git_line *line,
		   bool inner);

/* Whether git would save its configuration for LINE even if nothing in that changes. */
bool git_rewrites_config(const struct git_line *line);
