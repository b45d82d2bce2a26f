/* The command guards' part of a plan. */
#pragma once

#include "plan/plan.h"

/* Fills PLAN->guards, and adds the mounts and files that put the launcher in each one's place. */
MUST_CHECK int guard_plan_build(struct plan *plan, struct error *err);

/* For `warden plan`: an array that the caller owns, or NULL. */
json_t *guard_describe(const struct plan *plan);
