/* Watches a plan's projects for the names that are obeyed outside the sandbox. What the host makes
 * it has protected, and what the sandbox makes it sets aside. It runs in the caller's loop, with
 * the caller's file rights, which must be the account's. */
#pragma once

#include "plan/plan.h"

struct event_base;
struct seccomp_notif;

enum notice_kind {
	NOTICE_ASIDE,    /* PATH now has the name KEPT */
	NOTICE_CLEANED,  /* PATH has lost some settings, and is as it was under the name KEPT */
	NOTICE_COPIED,   /* PATH is now a copy, and the hard link that it was has the name KEPT */
	NOTICE_UNLINKED, /* PATH was a symlink to KEPT, and has been removed */
	NOTICE_SET_ID,   /* PATH has lost its set-ID bits */
	NOTICE_SCANS,    /* the project PATH is too large to watch, and is scanned instead */
	NOTICE_LINKS,    /* the hard links in the project PATH to files outside are now copies */
	NOTICE_KIND_COUNT,
};

struct notice {
	enum notice_kind kind;
	const char *path;
	const char *kept; /* may be empty */
};

struct watcher_client {
	/* Makes the host's PATH read-only in the sandbox. NULL if that cannot be done. */
	int (*protect)(void *arg, const char *path, struct error *err);
	void (*tell)(void *arg, const struct notice *notice);
	/* Called from the loop when it cannot go on. The sandbox must then be ended. */
	void (*failed)(void *arg, const struct error *why);
	void *arg;
	int journals; /* a directory out of the sandbox's reach; or -1 */
	/* Puts in force the rows of PLAN, which last until the next. NULL if that cannot be done.
	 */
	int (*amend)(void *arg, struct flat_plan *plan, struct error *err);
	/* Whether the sandbox has made PATH. NULL if its calls must tell. */
	bool (*is_own)(const char *path);
	/* Optional: more trees, of whose changes it only tells that there has been one. */
	const string_vec *noted;
	void (*changed)(void);
	/* Has the sandbox planned again, soon. NULL if that cannot be done. */
	void (*replan)(void);
};

struct watcher;

/* START_NS, by calls_now_ns, is a time before the sandbox could write. It looks at nothing yet.
 * PLAN must outlast it. Returns NULL with ERR filled on failure. */
MUST_CHECK struct watcher *watcher_new(const struct plan *plan, struct event_base *base,
				       const struct watcher_client *client, long long start_ns,
				       struct error *err);

/* Starts to watch now. Otherwise it starts at the first call that it is told of, or soon anyway. */
MUST_CHECK int watcher_start(struct watcher *watcher, struct error *err);

/* From now on it is told of every call of the sandbox that writes: see calls.h. */
void watcher_expect_calls(struct watcher *watcher);
MUST_CHECK int watcher_before_call(struct watcher *watcher, const struct seccomp_notif *call,
				   struct error *err);

/* The host has written PATH, or else the sandbox is about to, whatever the watch says of it. */
MUST_CHECK int watcher_see_write(struct watcher *watcher, const char *path, bool by_host,
				 struct error *err);

/* Takes a last look, and frees WATCHER in any case. Unless the sandbox has surely ENDED, or is
 * watched by another, the next start looks again. */
MUST_CHECK int watcher_finish(struct watcher *watcher, bool ended, struct error *err);

struct left_run;

/* Sets aside what the killed RUN has left in ROOTS. */
MUST_CHECK int watcher_look_back(const struct plan *plan, const struct watcher_client *client,
				 const struct left_run *run, const string_vec *roots,
				 struct error *err);
