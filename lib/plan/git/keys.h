/* The git settings that run a program: one table, for the survey and for whatever cleans a
 * repository that the sandbox has made. Does no I/O. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

enum git_key_kind {
	GIT_KEY_HARMLESS,
	GIT_KEY_COMMAND, /* the value is a shell command that git runs unasked */
	GIT_KEY_HOOKS,   /* the value is a directory of programs */
	GIT_KEY_INCLUDE, /* the value is a file of more settings */
	GIT_KEY_ENABLES, /* it runs a program in some other way, as an alias does */
};

/* A program, or a directory of hooks, that a setting names. */
struct git_hooks {
	const char *written; /* perhaps relative */
	bool is_program;
};
typedef VEC(struct git_hooks) git_hooks_vec;

/* The arguments are as git_config_each gives them: in any case, and without a subsection. */
enum git_key_kind git_key_kind(const char *section, const char *key, const char *value);

static inline bool git_key_runs_program(const char *section, const char *key, const char *value)
{
	return git_key_kind(section, key, value) != GIT_KEY_HARMLESS;
}

/* Calls VISIT, until it returns -1, with each file that the shell command COMMAND names as a
 * program or as an interpreter's script. The path may be relative or start with "~". This is no
 * shell: it misses a name that is computed. */
MUST_CHECK int git_command_each_script(const char *command,
				       int (*visit)(void *arg, const char *path), void *arg);
