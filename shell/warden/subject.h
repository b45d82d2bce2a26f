/* Whose plan a command is about. */
#pragma once

#include "plan/plan.h"

/* The caller, with $HOME as the home if that is set, as every other program would have it. */
MUST_CHECK int subject_caller(struct account *account, struct error *err);

/* Fails unless NAME is a confined account. */
MUST_CHECK int subject_confined(const char *name, struct account *account, struct error *err);

/* Returns 1 if /etc/passwd has NAME, so that usermod can change it; 0 if not, as for an account of
 * a directory service; or -1. */
MUST_CHECK int subject_is_local(const char *name, struct error *err);

/* Adds, in ARENA, the name of every confined account that the host can list. */
MUST_CHECK int subject_all_confined(struct arena *arena, string_vec *names, struct error *err);

/* The same without asking for every account's groups, which is slow. So it misses a member of
 * WARDEN_GROUP that the group's own entry does not list. */
MUST_CHECK int subject_listed_confined(struct arena *arena, string_vec *names, struct error *err);

/* The policy, and the plan, of `warden exec` in the current directory, with EXTRA's config and
 * flags. */
MUST_CHECK int subject_exec_policy(const struct policy_request *extra, struct policy *policy,
				   struct error *err);
MUST_CHECK struct plan *subject_exec_plan(const struct policy_request *extra, struct error *err);

/* The plan of the account NAME. Without one: the caller's if that is confined, and otherwise that
 * of `warden exec` here. BACKEND may be NULL. Calls subject_take_file_rights. */
MUST_CHECK struct plan *subject_plan(const char *name, const char *backend, struct error *err);

/* Prints PLAN's warnings on standard error. */
void subject_warn(const struct plan *plan);

/* Prints PLAN, and the command that would build it. */
MUST_CHECK int plan_print(FILE *out, const struct plan *plan, bool json, struct error *err);

/* If root is to plan an account's POLICY, leaves it for good only the account's rights over files,
 * and a view of its own in which each share is mounted, writable and with no mask. */
MUST_CHECK int subject_take_file_rights(struct policy *policy, struct error *err);
