/* Refuses the sandbox's opens of a hidden name until its mask is in place. Root marks the mounts,
 * and keeps the fanotify group open: so while nobody answers, opens wait. It has a thread of its
 * own, since the watcher's may be busy for seconds. */
#pragma once

#include "plan/plan.h"

struct open_check_report {
	enum open_check_news {
		NEWS_REFUSED,    /* an open of PATH, inside */
		NEWS_HOST_WRITE, /* the host has written its own PATH */
		NEWS_OWN_WRITE,  /* the sandbox has opened the owner's PATH for writing */
		NEWS_DISARMED,   /* PATH, inside, has lost its set-ID bits or capabilities */
	} news;
	char path[PATH_MAX];
};

/* Fails if the kernel gives no leases in one of PLAN's shares. */
MUST_CHECK int open_check_leases(const struct plan *plan, struct error *err);

/* Starts the thread, which must come before the caller's syscall filter. It confines itself. */
MUST_CHECK int open_check_prepare(struct error *err);

/* Has it answer GROUP by PLAN, which must outlast it. Returns a socket of its reports, which ends
 * if the thread does; or -1. */
MUST_CHECK int open_check_start(const struct plan *plan, int group, struct error *err);

/* Waits until it has answered all that it has read. The rest is for the next watcher. */
void open_check_stop(void);
