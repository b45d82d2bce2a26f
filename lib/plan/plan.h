/* Policy and an account to a plan: a sorted, resolved value that names no backend. `warden plan`
 * prints it, `warden explain` queries it and the backend builds it, so they cannot disagree. */
#pragma once

#include "plan/demands.h"
#include "plan/git/relative.h"
#include "policy/policy.h"
#include "proto/flat_plan.h"

#include <jansson.h>

/* A glob of a plan in place, for a backend that can apply it to paths that appear later. */
struct plan_glob {
	const char *base; /* as in struct glob */
	const char *pattern;
	const struct plan_path *rule; /* without a path */
};

/* A name that is obeyed outside the sandbox, whether or not it exists yet. */
struct trap_name {
	const char *path;  /* on the host */
	size_t dir_length; /* up to its last slash */
	enum {
		TRAP_EXACT,
		TRAP_GLOB,   /* the last component is a pattern */
		TRAP_PARENT, /* a directory above such a name, which must not become a symlink */
	} kind;
	bool existed;
	const setting_vec *choices; /* or NULL. It is harmless as JSON with only these keys. */
	const char *original;       /* or NULL. It is harmless as a copy of that file. */
	bool by_git;
};
typedef VEC(struct trap_name) trap_name_vec;

/* Where a tree of the host is writable in the sandbox. */
struct trap_view {
	const char *source;
	const char *path;
};

/* What lib/traps is to watch for. Without roots there is nothing to do. */
struct trap_plan {
	string_vec roots;     /* writable trees of the host */
	string_vec git_roots; /* where every repository is protected */
	trap_name_vec names;
	VEC(struct trap_view) views;
	struct git_relative relative;
};

/* What late.h needs. Without roots there is nothing to follow. */
struct late_plan {
	VEC(struct plan_glob) rules; /* the written restrictions; an exact one has no pattern */
	string_vec sockets;          /* those that policy lists, present or not */
	string_vec roots;            /* the trees to watch */
	string_vec socket_roots;     /* those of them in which every directory matters */
	VEC(struct trap_view) views; /* where each tree of the host shows */
	bool checks;                 /* some tree is checked */
};

/* For the plan of a standing sandbox that root is to build. */
struct plan_stages {
	enum var_tmp var_tmp;
	/* Optional. Is given the ceiling: the plan as it stands before any file of the account's
	 * has been read, or any tree searched for what to hide. All that follows only takes away.
	 */
	int (*ceiling)(const struct flat_plan *ceiling, struct error *err);
	/* Optional. Whether the running sandbox has made PATH, so that no restriction covers it. */
	bool (*is_own)(const char *path);
	bool blocked; /* set if the plan has failed, and the account's files may be the cause */
};

struct plan {
	struct arena arena;
	struct policy policy;
	bool one_shot; /* built in a user namespace, for one command */
	/* A file with an earlier ctime was last changed before the plan read it. */
	long long begun_ns;
	bool in_place;     /* for a backend that cannot mount: see in_place.h */
	const char *stage; /* then, a private directory that the backend makes */
	const char *shell;
	const char *working_dir;
	bool strict;
	bool linger;
	bool enable_pty;
	long long limits[LIMIT_COUNT]; /* 0: none */
	const char *home;              /* free of links; NULL if there is no usable one */
	struct demand demands[DEMAND_COUNT];
	string_vec writable; /* POLICY_EXEC: where the agent may have planted links */
	string_vec projects; /* what "<project>" stands for in a preset */
	struct trap_plan traps;
	struct late_plan late;
	path_vec rules; /* all that was asked for */
	path_vec paths; /* what that comes to: one entry a path, in path_compare's order */
	pin_vec pins;   /* in the same order */
	VEC(struct plan_glob) globs;
	string_vec landmarks; /* as in the flat plan, and those that the account can change */
	string_vec variables; /* NAME=VALUE */
	string_vec warnings;
	string_vec defeats; /* those of the warnings that say that a grant gives nothing */
	struct network_plan *network;
	struct syscall_plan *syscalls;
	struct guard_plan *guards;
	struct home_plan *own_home; /* POLICY_EXEC, if there is a home */
	struct plan_stages *stages;
	struct flat_plan flat;     /* what a supervisor gets of all this */
	struct git_survey *survey; /* of the last project that a preset asked about */
	struct git_owner *git_owners;
};

#define AUTO_PLAN __attribute__((cleanup(plan_drop)))

void plan_drop(struct plan **plan);

/* rows_lookup and rows_seek, in PLAN's paths. */
const struct plan_path *plan_lookup(const struct plan *plan, const char *path);
size_t plan_seek(const struct plan *plan, const char *path);

/* What ENTRY gives, in one word: "write", "read", "hidden" and so on. */
const char *plan_access_word(const struct plan_path *entry);

/* The plan as JSON, which the caller owns, or NULL. Holds no variable's value. */
json_t *plan_describe(const struct plan *plan);

/*
 * For the parts of a plan. By then PLAN->paths holds the file policy; what they add shows there
 * once all have run. Strings must last as long as the plan. WHY is a few words for `warden plan`.
 */

MUST_CHECK int plan_add_rule(struct plan *plan, const struct plan_path *rule, struct error *err);

/* A read-only file. Where PATH is in a tree of the host, it must exist there, or is left out. */
MUST_CHECK int plan_add_file(struct plan *plan, const char *path, const char *content, size_t size,
			     mode_t mode, const char *why, struct error *err);

/* The host's SOURCE, which must exist and be free of links, read-only at PATH. */
MUST_CHECK int plan_add_bind(struct plan *plan, const char *source, const char *path,
			     const char *why, struct error *err);

/* The same for a tree, in which whatever policy hides stays hidden. */
MUST_CHECK int plan_add_view(struct plan *plan, const char *source, const char *path,
			     const char *why, struct error *err);

/* A variable, which `environment.set` may replace. */
MUST_CHECK int plan_add_variable(struct plan *plan, const char *name, const char *value,
				 struct error *err);

/* ORIGIN may be NULL. */
MUST_CHECK int plan_warn(struct plan *plan, const struct origin *origin, struct error *err,
			 const char *format, ...) PRINTF_LIKE(4);
