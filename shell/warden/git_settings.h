/* Root's part of plan/git/owners.h. */
#pragma once

#include "proto/monitor.h"

/* Leaves a child that stays root, and ends with the caller. Returns a monitor that has it answer
 * MONITOR_GIT_SETTINGS, as the helper does for its planner; or NULL. */
MUST_CHECK const struct monitor *git_settings_serve(struct error *err);
