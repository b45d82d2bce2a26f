/* The PATH_SAVED files of a one-shot sandbox: copied in at the start, and saved back to the host,
 * in one step, each time that they are written or replaced. Runs with the caller's own rights. */
#pragma once

#include "plan/plan.h"

#define SAVED_SIZE_LIMIT ((size_t)64 << 20)

struct event_base;
struct saved;

/* Sets *SAVED, to NULL if PLAN has no such file. PLAN and the sandbox's ROOT must outlast it. */
MUST_CHECK int saved_start(struct saved **saved, const struct plan *plan, int root,
			   struct event_base *base, struct error *err);

/* Saves once more, and frees SAVED, which may be NULL. Fails if a file could not be saved, or if
 * others were left beside it, which are lost. */
MUST_CHECK int saved_finish(struct saved *saved, struct error *err);
