/* Keeps a running sandbox's rows true to its rules while the host changes: covers each new match
 * and each new socket, unless the sandbox has made it, and drops those that have gone. */
#pragma once

#include "traps/calls.h"
#include "traps/tree_watch.h"
#include "traps/watcher.h"

struct follow;

/* CALLS is for a one-shot sandbox, and is empty if its calls are not noted. PLAN, CLIENT and CALLS
 * must outlast it. Returns NULL with ERR filled on failure. */
MUST_CHECK struct follow *follow_new(const struct plan *plan, const struct watcher_client *client,
				     const struct calls *calls, struct error *err);

/* Whether to look into DIR now. With MAY_WAIT, one in which only sockets matter is put off. */
bool follow_wants(struct follow *follow, const char *dir, bool may_wait);

/* Has WATCH look into a few of those. Returns how many are left, or -1. */
MUST_CHECK long follow_catch_up(struct follow *follow, struct tree_watch *watch, struct error *err);

/* As struct tree_watch_client has it. It happened after SINCE_NS. */
MUST_CHECK int follow_change(struct follow *follow, const char *path, enum change change,
			     long long since_ns, struct error *err);

/* Keeps the sandbox from removing or renaming PATH, until its next change is seen. */
MUST_CHECK int follow_pin(struct follow *follow, const char *path, struct error *err);

/* Has the client put in force what those have come to, if anything. */
MUST_CHECK int follow_flush(struct follow *follow, struct error *err);

/* FOLLOW may be NULL. The rows that were last put in force end with it. */
void follow_free(struct follow *follow);
