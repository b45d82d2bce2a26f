/* In a work tree that the sandbox makes, a hook or script that git's settings name by a relative
 * path is set aside, unless it is a copy of the one in the repository's main work tree. */
#pragma once

#include "helper/guard/git_query.h"

/* Each finds those paths for QUERY's work tree: as it is, or as `worktree add` will make it. */
void git_hooks_find(struct git_query *query);
void git_hooks_find_for_new(struct git_query *query);

/* Whether PATH is such a hook or script. */
bool git_hooks_hold(const struct git_query *query, const char *path);

/* Whether PATH, as the revision TREE has it, would be set aside. */
bool git_hooks_refuse(const struct git_query *query, const char *tree, const char *path);

/* Whether any path of TREE would be. */
bool git_hooks_refuse_any(const struct git_query *query, const char *tree);
