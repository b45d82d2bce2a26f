/* The global git settings of whoever owns a repository that an account can write. The account has
 * no right to that home, so another process reads them, and tells only which files they name. */
#pragma once

#include "plan/git/keys.h"
#include "plan/plan.h"

/* The answer is a series of these, each followed by a text and a NUL. */
enum git_owner_line {
	GIT_OWNER_HOME = 'H',
	GIT_OWNER_READ = 'R', /* a file of settings, after whose change the answer is out of date */
	GIT_OWNER_OBEYED = 'O',
	GIT_OWNER_HOOKS = 'D',
	GIT_OWNER_PROGRAM = 'P',
	GIT_OWNER_INCOMPLETE = 'I',
};

struct git_owner {
	const char *who; /* a uid, or the path of a share */
	const char *home;
	string_vec obeyed;
	git_hooks_vec hooks; /* the relative ones */
	bool incomplete;
	struct git_owner *next;
};

/* Sets *OWNER to that of DIR, which belongs to PLAN; or to NULL if that is the account, or if the
 * policy has no monitor to ask and has not had the answer yet. */
MUST_CHECK int git_owner_find(struct plan *plan, const char *dir, const struct git_owner **owner,
			      struct error *err);

/* The other process, with OWNER's rights. Returns the file for git_owner_find, or -1. */
MUST_CHECK int git_owner_describe(const struct account *owner, struct error *err);
