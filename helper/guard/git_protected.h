/* Git takes a file that it cannot replace for a small mishap: it warns, goes on, and may exit 0
 * with the index and the work tree at odds, which the next commit records. So before a command
 * runs, this works out whether it would write a protected file, or record what that file does not
 * hold. */
#pragma once

#include "helper/guard/git_query.h"

struct git_check {
	const char *command;
	/* The protected path that is in the command's way, or NULL. */
	const char *(*find)(const struct git_query *query);
	const char *shorts;
	const struct option *longs;
	bool records; /* it reads the work tree, and writes nothing there */
};

/* Each ends with an empty row. */
extern const struct git_check git_tree_checks[];    /* checkout, reset, stash and the like */
extern const struct git_check git_history_checks[]; /* merge, rebase, cherry-pick, patches */
extern const struct git_check git_record_checks[];  /* add, commit */

/* The commit that a switch to NAME leads to, or NULL. A branch comes before a tag of its name, and
 * a remote's branch is the last resort. */
const char *git_find_branch(const struct git_query *query, const char *name);

/* What moving from HEAD to the commit TARGET would write. */
const char *git_find_in_switch(const struct git_query *query, const char *target);

/* What a commit of the index would record, though the work tree does not hold it. */
const char *git_find_in_index(const struct git_query *query);

/* What `git sparse-checkout` would make or remove. */
const char *git_find_in_sparse(const struct git_query *query);

/* Returns 0 if LINE may run; otherwise says why not, and returns the exit code. */
int git_check_protected(const struct guard *guard, const char *paths_file,
			const struct git_line *line);
