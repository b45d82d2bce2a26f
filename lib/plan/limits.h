/* The resource limits' part of a plan. */
#pragma once

#include "plan/plan.h"

/* The key of each, by enum limit. */
extern const char *const limit_keys[LIMIT_COUNT];

/* Fills PLAN->limits. Needs the file policy settled. */
MUST_CHECK int limits_plan(struct plan *plan, struct error *err);

/* An object with the limits that are set, which the caller owns; or NULL. */
json_t *limits_describe(const struct plan *plan);
