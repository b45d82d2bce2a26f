/* Keeps a plan's writable trees free of hard links to files outside them, by link_copy.h: before
 * the sandbox starts, and from a thread soon after the host makes one. In a share, until then, the
 * check of opens refuses to write the file. One process has one watch. On Linux. */
#pragma once

#include "plan/plan.h"

/* Starts the thread, which first calls CONFINE unless that is NULL. It must come before the
 * caller's own syscall filter. Without it, the rest does nothing. */
MUST_CHECK int link_watch_prepare(int (*confine)(struct error *err), struct error *err);

/* Copies those that PLAN's trees have now. For an account it leaves to the thread what would take
 * long. PLAN must last until link_watch_stop. */
MUST_CHECK int link_watch_start(const struct plan *plan, struct error *err);

/* Readable when link_watch_next has news; or -1. */
int link_watch_fd(void);

/* A tree in which it has made copies since the last call; or NULL. */
const char *link_watch_next(void);

/* Has the thread search again soon. */
void link_watch_wake(void);

/* The host's PATH has just appeared, and is no directory. */
void link_watch_notice(const char *path);

/* Ends the thread, and with it a copy that is under way. */
void link_watch_stop(void);
