/* The global git settings of whoever owns a repository that an account can write, and the files
 * that the repository's own include. The account has no right to that home, so another process
 * reads them, and tells only which files they name. */
#pragma once

#include "plan/git/findings.h"
#include "plan/plan.h"

/* A question is a uid, or the path of a share. If it is about one file, and not the global
 * settings, a slash and that file's absolute path follow. A ".git" file stands for the settings
 * of its repository. The answer for a share also covers the repositories above it. */
#define GIT_OWNER_FILE_MARK "//"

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
	const char *question;
	const char *home;
	string_vec read;
	string_vec obeyed;
	git_hooks_vec hooks; /* the relative ones */
	bool incomplete;
	struct git_owner *next;
};

/* Sets *OWNER to what the owner of SURVEY's repository says of FILE, or with NULL of the global
 * settings. It is NULL if that is the account, or if the survey has been left unanswered. */
MUST_CHECK int git_owner_find(struct git_survey *survey, const char *file,
			      const struct git_owner **owner);

/* The same for the global settings of the share that holds SURVEY's project, if any. The account
 * can have led that project's ".git" to someone else's repository. */
MUST_CHECK int git_owner_of_share(struct git_survey *survey, const struct git_owner **owner);

/* The other process, with OWNER's rights. SHARE and FILE may be NULL. Returns the answer for
 * git_owner_find, or -1. */
MUST_CHECK int git_owner_describe(const struct account *owner, const char *share, const char *file,
				  struct error *err);
