/* Keeps a sandbox from leaving in a project what would run outside it. The caller must have the
 * account's rights over files. */
#pragma once

#include "plan/plan.h"

struct event_base;
struct seccomp_notif;
struct traps;

struct traps_owner {
	struct event_base *base;
	int journals; /* a directory out of the sandbox's reach; or -1 */
	void (*record)(void *arg, const struct monitor_record *record);
	void (*warn)(const struct error *what);
	/* Called from the loop when it cannot go on. The sandbox must then be ended. */
	void (*broken)(void *arg, const struct error *why);
	/* Makes the host's PATH read-only in the sandbox. NULL if that cannot be done. */
	int (*protect)(void *arg, const char *path, struct error *err);
	void *arg;
	/* As struct watcher_client has them. */
	int (*amend)(void *arg, struct flat_plan *plan, struct error *err);
	bool (*is_own)(const char *path);
	const string_vec *noted;
	void (*changed)(void);
	void (*replan)(void);
	/* For traps_finish: called if the last look fails, so that a trap may be left. */
	void (*report_failure)(const struct error *why);
};

/* Cleans up after the killed runs in *PLAN's project. If there were any, the plan may rest on what
 * they left, so it is made anew. After a failure *PLAN may be NULL. */
MUST_CHECK int traps_recover(struct plan **plan, const struct traps_owner *owner,
			     struct error *err);

/* Sets *TRAPS, which starts as NULL, unless PLAN has nothing to watch. START_NS is a time before a
 * standing sandbox could write; a one-shot sandbox must not have started. PLAN and OWNER must
 * outlast it. Call traps_finish even after a failure. */
MUST_CHECK int traps_start(struct traps **traps, const struct plan *plan,
			   const struct traps_owner *owner, long long start_ns, struct error *err);

/* For the syscall filter, as watcher.h has them. If the second returns false, the call must not
 * run. TRAPS may be NULL, as below. */
void traps_expect_calls(struct traps *traps);
bool traps_before_call(struct traps *traps, const struct seccomp_notif *call);

/* As watcher_see_write. */
void traps_see_write(struct traps *traps, const char *path, bool by_host);

/* Takes a last look, tells the user, and frees. ENDED is as for watcher_finish. */
void traps_finish(struct traps *traps, bool ended);
