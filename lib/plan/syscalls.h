/* The syscall filter's part of a plan. */
#pragma once

#include "plan/plan.h"

/* Fills PLAN->syscalls. */
MUST_CHECK int syscall_plan_build(struct plan *plan, struct error *err);

/* Whether the two plans would compile to the same filter. */
bool syscall_plan_same(const struct plan *left, const struct plan *right);

/* For `warden plan`: an object that the caller owns, or NULL. */
json_t *syscall_describe(const struct plan *plan);
