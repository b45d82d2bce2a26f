/* What a plan says of checkpoints: which trees they hold, and what of those the sandbox has. */
#pragma once

#include "checkpoint/take.h"
#include "plan/plan.h"

/* It points into itself, and so must stay where it is. */
struct coverage {
	const struct plan *plan;
	struct arena arena;
	string_vec trees;  /* free of symlinks, and none within another */
	string_vec passed; /* those that policy lists, and the sandbox cannot write */
	string_vec listed; /* all that are asked for, free of symlinks */
	string_vec typed;  /* the paths that a person has named, if any */
	struct scope scope;
};

#define AUTO_COVERAGE __attribute__((cleanup(coverage_free)))

/* Whether POLICY may name a tree at all. Touches no file. */
bool coverage_is_wanted(const struct policy *policy);

/* Fills COVERAGE, which starts zeroed, with the shares and checkpoints.paths, and with ALSO unless
 * that is NULL. Needs the sandbox's file rights. */
MUST_CHECK int coverage_find(struct coverage *coverage, const struct plan *plan, const char *also,
			     struct error *err);
void coverage_free(struct coverage *coverage);

/* A plan hides or protects a directory that it cannot search, so an agent could keep its work from
 * an undo by closing one. This makes *PLAN anew, as if the caller's own were open. */
MUST_CHECK int coverage_see_through(struct plan **plan, const char *also, struct error *err);

/* Whether the sandbox can write the host's PATH, at that same path. */
bool coverage_is_writable(const struct coverage *coverage, const char *path);

/* Whether a rule hides PATH by its own name, and not as the target of a symlink. */
bool coverage_hides_by_name(const struct coverage *coverage, const char *path);

/* A checkpoint of all the trees, within the policy's limits. */
struct take coverage_take(const struct coverage *coverage, enum checkpoint_kind kind,
			  const char *label);

/* checkpoints.every, in seconds; 0 means never. */
time_t coverage_interval(const struct policy *policy);
