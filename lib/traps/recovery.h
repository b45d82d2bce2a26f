/* Which killed runs a start cleans up after, and in which of their projects. */
#pragma once

#include "traps/watcher.h"

/* Sets aside what such runs have left in PLAN's projects. Returns how many there were, or -1. */
MUST_CHECK int recovery_run(const struct plan *plan, const struct watcher_client *client,
			    struct error *err);

/* For an account's reload: only notes in its JOURNALS when those runs ended. */
MUST_CHECK int recovery_postpone(int journals, struct error *err);
