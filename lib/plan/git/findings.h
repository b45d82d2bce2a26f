/* What a survey of a project has found so far. Each of its parts adds to this. */
#pragma once

#include "plan/git/keys.h"

#include <sys/types.h>

struct plan;
struct resolved;

struct git_tree {
	const char *path;
	const char *dir; /* the git directory that it names, or NULL */
};

/* What the search for nested repositories has found: a ".git" or a "refs", with its S_IFMT bits; or
 * with TYPE 0 a directory that cannot be read. */
struct git_mark {
	const char *path;
	mode_t type;
};

/* All other strings are absolute paths that belong to the plan. */
struct git_survey {
	struct plan *plan;
	struct error *err;
	const char *project;
	struct git_survey *next;
	bool nested;       /* PROJECT is a repository in a project */
	bool protects_all; /* every repository in PROJECT, whoever owns it */
	/* Optional. Whether to read a file of settings. */
	bool (*may_read)(const void *arg, const struct resolved *found);
	const void *arg;
	VEC(struct git_mark) marks;
	VEC(struct git_tree) trees; /* work trees; the first is the project's own */
	string_vec dirs;            /* git directories, of worktrees and submodules too */
	string_vec repositories;    /* those among them that have a config of their own */
	string_vec used;            /* those that have a config or a commondir, free of links */
	string_vec obeyed;          /* .git files, included files, hooks elsewhere */
	string_vec configs;         /* the files that were read as configuration */
	string_vec doubted;         /* more, which the account may have written or chosen */
	string_vec apart;           /* those of either that are included, or global */
	string_vec shared;          /* the repository outside the project that is granted, if any */
	string_vec branches;        /* the files of other branches */
	git_hooks_vec hooks;
	size_t own_hooks;     /* the rest are from global settings */
	bool worktree_config; /* git reads config.worktree */
	bool incomplete;      /* it passed a limit, so the lists may lack anything */
	bool unanswered;      /* it has had a question for an owner, and no monitor to ask */
	size_t spent;
	size_t spent_in_all;
};
