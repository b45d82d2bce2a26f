/* The parts of warden-planner, for each other. */
#pragma once

#include "traps/traps.h"

/* Has the helper send TEXT to syslog. */
void planner_warn(const char *text);

/* An owner that passes everything on to the helper. It has no loop and no journals yet. */
struct traps_owner watcher_owner(void);

/* Waits for the helper's word, and then watches PLAN's projects until the next. CHECKS is the
 * fanotify group to answer, or -1. */
MUST_CHECK int watcher_run(const struct plan *plan, struct traps_owner *owner, int checks,
			   struct error *err);
