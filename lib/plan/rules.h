/* Inside lib/plan: the steps from the file policy to PLAN->paths. */
#pragma once

#include "plan/glob.h"
#include "plan/resolve.h"

/* Each costs a mount, and perhaps a pin; the kernel allows a namespace 100,000 by default. */
#define GLOB_MATCH_LIMIT 25000

/* A rule before its path is resolved. */
struct pending_rule {
	struct plan_path rule;     /* without a path or a source */
	bool socket;               /* from filesystem.sockets */
	bool awaited;              /* if it is missing, it applies as soon as it appears */
	bool lasting;              /* it also covers what appears later: see late.h */
	bool beside;               /* a glob for the files that editors keep beside a hidden one */
	bool links_only;           /* a glob that is about what its links lead to */
	bool quiet;                /* a glob that may well match nothing */
	mode_t creates;            /* the type and permissions to make it with, if it is missing */
	struct git_survey *survey; /* a glob whose matches are no rules, but marks for this */
};

/* A listed socket that could not be inspected. */
struct socket_fault {
	const char *place; /* how far its name was resolved */
	const char *text;
};

/* A value that applies once for each project. */
struct anchored {
	const struct list *list;
	const struct setting *value;
};

struct planner {
	struct plan *plan;
	string_vec secrets; /* the always-hidden paths, resolved */
	string_vec obeyed;  /* likewise, what the host obeys */
	string_vec sockets; /* those that policy lists */
	glob_vec globs;     /* for the next walk */
	string_vec areas;   /* where anything is granted */
	VEC(struct anchored) anchored;
	string_vec mounted; /* the source of each of `mounts`, resolved */
	VEC(struct socket_fault) socket_faults;
	size_t matches;
	string_vec crowded; /* see crowded.h */
};

/* Resolves PATH and adds the rules that WANTED comes to there, which may be none. */
MUST_CHECK int pending_add(struct planner *planner, const struct pending_rule *wanted,
			   const char *path, struct error *err);
MUST_CHECK int pending_add_resolved(struct planner *planner, const struct pending_rule *wanted,
				    const struct resolved *found, struct error *err);

/* The same as pending_add, for a path as policy has it. */
MUST_CHECK int pending_add_exact(struct planner *planner, const struct pending_rule *wanted,
				 const char *path, struct error *err);

/* If WANTED is lasting, keeps it for later matches of PATTERN beneath BASE. */
MUST_CHECK int pending_add_lasting(struct planner *planner, const struct pending_rule *wanted,
				   const struct resolved *base, const char *pattern,
				   struct error *err);

/* Whether the running sandbox has made PATH. */
bool pending_is_own(const struct planner *planner, const char *path);

/* The same as pending_add for each match of PATTERN beneath BASE, at the next walk. */
MUST_CHECK int pending_add_glob(struct planner *planner, const struct pending_rule *wanted,
				const char *base, const char *pattern, struct error *err);

/* The first of DIRS that PATH is within, or NULL. */
const char *within_any(const string_vec *dirs, const char *path);

/* Whether a person wrote this rule, as opposed to Warden or a preset. */
bool rule_is_written(const struct plan_path *rule);

/* Whether RULE is a preset's that leaves PATH in PROJECT alone. A project that is named as a git
 * directory counts with that name, as it would within another. */
bool rule_excepts(const struct plan *plan, const struct plan_path *rule, const char *project,
		  const char *path);

/* The always-hidden and host-obeyed paths. Comes first, since grants are checked against them. */
MUST_CHECK int builtin_add_protections(struct planner *planner, struct error *err);
/* `write`, `read`, `hide`, `sockets` and `devices`, but for the globs that only restrict. */
MUST_CHECK int rules_add_grants(struct planner *planner, struct error *err);
/* Those globs, and what the presets find in each project. This reads the account's files. */
MUST_CHECK int rules_add_searches(struct planner *planner, struct error *err);
/* What every sandbox has of its own: /tmp, /dev, ~/.ssh and the like. */
MUST_CHECK int builtin_add_furniture(struct planner *planner, struct error *err);
/* Its ~/.ssh, where the home is the real one. Under `warden exec` the last step leaves that out. */
MUST_CHECK int builtin_add_key_dirs(struct planner *planner, struct error *err);
/* Masks the host's sockets. */
MUST_CHECK int sockets_add_masks(struct planner *planner, struct error *err);
/* `mounts`. Comes last, since each repeats the restrictions on its source. */
MUST_CHECK int aliases_add_mounts(struct planner *planner, struct error *err);

/* Repeats there the restrictions from the rule FIRST on, which have come since. */
MUST_CHECK int aliases_repeat(struct planner *planner, size_t first, struct error *err);

/* Fails if a mount has no place to go. Needs precedence applied. */
MUST_CHECK int aliases_check_places(const struct plan *plan, struct error *err);

/* Fails if a socket that could not be masked is in the sandbox's reach. Likewise. */
MUST_CHECK int sockets_check_faults(const struct planner *planner, struct error *err);

/* Decides between the rules, and fills PLAN->paths and PLAN->pins. */
MUST_CHECK int plan_apply_precedence(struct plan *plan, struct error *err);

/* Fills the rest of PLAN->flat. */
MUST_CHECK int plan_flatten(struct plan *plan, struct error *err);
