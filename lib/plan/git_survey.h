/* Finds what git would obey in a project. It runs nothing, and every file that it reads is hostile:
 * it finds too much rather than too little, and puts no file's text in a message. */
#pragma once

#include "plan/plan.h"

struct git_tree {
	const char *path;
	const char *dir; /* the git directory that it names, or NULL */
};

struct git_hooks {
	const char *written; /* perhaps relative */
	const char *owner;   /* the git directory whose setting it is; NULL if it is global */
};

/* All other strings are absolute paths that belong to the plan. */
struct git_survey {
	struct plan *plan;
	struct error *err;
	const char *project;
	VEC(struct git_tree) trees; /* work trees; the first is the project's own */
	string_vec dirs;            /* git directories, of worktrees and submodules too */
	string_vec repositories;    /* those among them that have a config of their own */
	string_vec obeyed;          /* .git files, included files, hooks elsewhere */
	string_vec configs;         /* the files that were read as configuration */
	string_vec shared;          /* the repository outside the project that is granted, if any */
	string_vec branches;        /* the files of other branches */
	VEC(struct git_hooks) hooks;
	bool worktree_config; /* git reads config.worktree */
	bool incomplete;      /* it passed a limit, so the lists may lack anything */
	size_t spent;
};

/* Fills SURVEY, in which the caller has set the first three fields. */
MUST_CHECK int git_survey_run(struct git_survey *survey);
