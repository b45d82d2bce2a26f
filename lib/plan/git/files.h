/* Looks at a repository's files for a survey. Each function returns -1, or NULL, with the survey's
 * error filled, only on a fault or past the budget. What is missing or unreadable is no fault. */
#pragma once

#include "plan/git/findings.h"
#include "plan/resolve.h"

#include <sys/stat.h>

#define GIT_FILE_LIMIT (1 << 20)

/* Runs STAGE with a budget of its own. Past that, or past a file's limit, the survey is incomplete,
 * which draws a warning. It is no fault, or the agent could lock out all who share its project. */
MUST_CHECK int git_attempt(struct git_survey *survey, int (*stage)(struct git_survey *survey));

/* Takes COST from that budget. */
MUST_CHECK int git_spend(struct git_survey *survey, size_t cost);

/* Whether PATH exists and is not the account's. The account can make nothing that passes for that.
 */
bool git_is_foreign(const struct git_survey *survey, const char *path);

bool git_dir_holds(int dir, const char *name);

/* Whether git would take DIR, at PATH, for a git directory: now, or once it has added what it makes
 * there itself, as `git init` does in a ".git". A protected one counts whatever the sandbox
 * deletes, since its "objects" and "refs" are pinned. DIR may be -1. */
bool git_dir_counts(int dir, const char *path);
bool git_dir_is_used(const char *path);

/* Whether DIR would be one with the names that git adds at PATH, if that is in a git directory. */
bool git_dir_is_unfinished(int dir, const char *path);

/* NAME relative to DIR, unless it is absolute. */
MUST_CHECK const char *git_join(struct git_survey *survey, const char *dir, const char *name);

MUST_CHECK int git_resolve(struct git_survey *survey, const char *path, struct resolved *found);

/* Sets *REAL to what NAME, as in git_join, leads to if it is of TYPE, and otherwise to NULL. */
MUST_CHECK int git_find(struct git_survey *survey, const char *dir, const char *name, mode_t type,
			const char **real);

/* The text of that file, which the caller frees, without its last line ending; empty if it is not
 * a regular file, or is larger than LIMIT. */
MUST_CHECK char *git_read(struct git_survey *survey, const char *dir, const char *name,
			  size_t limit);

/* The same for PATH, which may be NULL, following no link. ST describes what was read. */
MUST_CHECK char *git_read_direct(struct git_survey *survey, const char *path, size_t limit,
				 struct stat *st);

/* Adds the path of each entry of that directory whose d_type is TYPE. A directory that cannot be
 * listed could hold anything, so it counts as obeyed. */
MUST_CHECK int git_list(struct git_survey *survey, const char *dir, const char *name,
			unsigned char type, string_vec *paths);

/* Adds PATH to PATHS. Returns 1, or 0 if it was there already. */
MUST_CHECK int git_note(struct git_survey *survey, string_vec *paths, const char *path);

MUST_CHECK int git_add_all(struct git_survey *survey, const string_vec *found, string_vec *paths);
