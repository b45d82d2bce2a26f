#include "traps/inspector.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/platform.h"
#include "plan/rules.h"
#include "plan/shares.h"
#include "traps/follow.h"
#include "traps/link_watch.h"
#include "traps/share_names.h"

#include <event2/event.h>
#include <string.h>
#if !ON_MACOS
#include "base/inotify.h"

#include <linux/seccomp.h>
#endif

#define MS 1000000LL
/* A command that writes nothing and ends sooner is never watched, and so pays nothing. */
#define START_MS 100
#define REREAD_MS 500
/* A running call is asked after at once, and then ever less often. */
#define POLL_MIN_MS 1
#define POLL_MAX_MS 64
/* An idle watcher hears of a change within this time. */
#define WAKE_MS 250
/* Scans, and the rereading of git's files, take at most this share of the time. */
#define SCAN_SHARE 10
#define REREAD_SHARE 20

enum interest {
	INTEREST_TRAPS = 1,
	INTEREST_FOLLOW = 2,
	INTEREST_NOTED = 4,
	INTEREST_HOOKS = 8,
};

struct watcher {
	struct inspector inspector;
	struct arena arena;
	string_vec roots;
	struct event *catch_up;
	struct event_base *base;
	struct event *events;
	struct event *tick;
	struct event *poll;
	long long poll_ms;
	long long look_ms; /* how long the last tick took */
	long long next_scan_ms;
	long long next_reread_ms;
	bool must_reread; /* each index and ref, since something has changed */
	bool is_idle;     /* in a share, as of the last piece of work */
	bool told_of_scans;
	bool has_failed; /* so events may have been lost */
};

static int arm(struct event *timer, long long ms, struct error *err)
{
	struct timeval delay = { (time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000) };
	return evtimer_add(timer, &delay) < 0 ? fail(err, NO_REMEDY, "cannot set a timer") : 0;
}

/* Says for how long the sandbox can write if the watcher hears no more. Its calls wait for the
 * watcher, if they are reported, and it dies with the watcher's process. */
static void renew_journal(struct inspector *inspector)
{
	long long ahead_ms = inspector->calls.count > 0 ? 2 * POLL_MAX_MS : 0;
	if (inspector->evidence != EVIDENCE_CALLS)
		ahead_ms = 2LL * REREAD_MS;
	long long until_ns = calls_now_ns() + ahead_ms * MS;
	/* Not at each call. What is written then still lasts until well past the next poll. */
	if (ahead_ms > 0 && until_ns - inspector->times.until_ns < POLL_MIN_MS * MS)
		return;
	inspector->times.until_ns = until_ns;
	run_journal_set_times(&inspector->journal, inspector->times);
}

static int scan(struct watcher *watcher, struct error *err)
{
	struct inspector *inspector = &watcher->inspector;
	long long began_ms = clock_now_ms();
	if (tree_watch_scan(watcher->inspector.watch, err) < 0)
		return -1;
	watcher->next_scan_ms = clock_now_ms() + (clock_now_ms() - began_ms) * SCAN_SHARE;
	if (!ON_MACOS && !tree_watch_is_complete(watcher->inspector.watch) &&
	    !watcher->told_of_scans) {
		struct notice notice = { NOTICE_SCANS, watcher->roots.items[0], "" };
		inspector->client.tell(inspector->client.arg, &notice);
		watcher->told_of_scans = true;
	}
	return 0;
}

static int drain(struct watcher *watcher, struct error *err)
{
	long long now_ns = calls_now_ns();
	struct inspector *inspector = &watcher->inspector;
	inspector->quiet_ns = (watcher->is_idle ? now_ns : inspector->drained_ns) - WAKE_MS * MS;
	watcher->is_idle = false;
	if (tree_watch_drain(inspector->watch, err) < 0)
		return -1;
	inspector->drained_ns = now_ns;
	return settings_look(inspector, err);
}

/* Whether anything can change with no event; or the journal's time is all the evidence there is. */
static bool needs_ticks(const struct watcher *watcher)
{
	return watcher->inspector.records.writable > 0 || watcher->must_reread ||
	       watcher->has_failed ||
	       (watcher->inspector.evidence == EVIDENCE_NONE &&
		watcher->inspector.plan->traps.roots.count > 0) ||
	       !tree_watch_is_complete(watcher->inspector.watch);
}

/* Ends each piece of work, whose RESULT it passes on. */
static int conclude(struct watcher *watcher, int result, struct error *err)
{
	if (result == 0 && watcher->inspector.follow)
		result = follow_flush(watcher->inspector.follow, err);
	if (result == 0 && needs_ticks(watcher) && !evtimer_pending(watcher->tick, NULL))
		result = arm(watcher->tick, REREAD_MS + watcher->look_ms, err);
	unlock_restore(&watcher->inspector.unlocked);
	watcher->has_failed |= result < 0;
	if (watcher->inspector.watch && !watcher->inspector.first_scan)
		renew_journal(&watcher->inspector);
	watcher->is_idle = watcher->inspector.plan->flat.shares.count > 0 &&
			   watcher->inspector.watch && tree_watch_is_idle(watcher->inspector.watch);
	return result;
}

static void conclude_event(struct watcher *watcher, int result, struct error *err)
{
	const struct watcher_client *client = &watcher->inspector.client;
	if (conclude(watcher, result, err) < 0)
		client->failed(client->arg, err);
}

static void on_events(evutil_socket_t fd, short what, void *watcher)
{
	(void)fd;
	(void)what;
	struct error err;
	conclude_event(watcher, drain(watcher, &err), &err);
}

static void on_name(void *watcher, const char *dir, const char *name)
{
	calls_see_name(&((struct watcher *)watcher)->inspector.calls, dir, name);
}

static int on_change(void *arg, const char *path, bool is_dir, enum change change,
		     unsigned interest, struct error *err)
{
	struct watcher *watcher = arg;
	/* Reading a closed file changes its mode for a moment, and that must not count. */
	if (interest & INTEREST_NOTED && change != CHANGE_ATTRIBUTES)
		watcher->inspector.client.changed();
	if (!ON_MACOS && change != CHANGE_FOUND && change < CHANGE_WRITTEN) {
		share_names_keep_up();
		if (!is_dir)
			link_watch_notice(path);
	}
	if (interest & INTEREST_FOLLOW && watcher->inspector.follow &&
	    follow_change(watcher->inspector.follow, path, change, watcher->inspector.drained_ns,
			  err) < 0)
		return -1;
	if (interest & INTEREST_TRAPS &&
	    inspect(&watcher->inspector, path, is_dir, change, err) < 0)
		return -1;
	watcher->must_reread |= interest & INTEREST_TRAPS && change != CHANGE_ATTRIBUTES &&
				watcher->inspector.git_dirs.count > 0;
	return interest & (INTEREST_HOOKS | INTEREST_TRAPS) && !is_dir && change < CHANGE_WRITTEN
		       ? named_inspect_hook(&watcher->inspector, path, err)
		       : 0;
}

static unsigned wants(void *arg, const char *dir, unsigned above)
{
	struct watcher *watcher = arg;
	struct inspector *inspector = &watcher->inspector;
	bool traps = above & INTEREST_TRAPS || (above == 0 && inspector->recovering);
	VEC_EACH (root, &inspector->plan->traps.roots)
		traps |= strcmp(*root, dir) == 0;
	bool hooks = traps && named_holds_hooks(inspector, dir);
	traps = traps && inspect_wants(inspector, dir);
	if (!ON_MACOS && traps && shares_hold(inspector->plan, dir))
		share_names_watch(dir);
	bool noted = inspector->client.noted && within_any(inspector->client.noted, dir);
	bool follows = watcher->inspector.follow &&
		       follow_wants(watcher->inspector.follow, dir,
				    inspector->first_scan && !traps && !noted &&
					    !(above & INTEREST_TRAPS));
	return (traps ? INTEREST_TRAPS : 0U) | (follows ? INTEREST_FOLLOW : 0U) |
	       (noted ? INTEREST_NOTED : 0U) | (hooks ? INTEREST_HOOKS : 0U);
}

static int on_scan(void *watcher, struct error *err)
{
	struct inspector *inspector = &((struct watcher *)watcher)->inspector;
	if (!ON_MACOS && !inspector->first_scan)
		link_watch_wake();
	return inspect_losses(inspector, err);
}

static int open_watch(struct watcher *watcher, const string_vec *roots, struct error *err)
{
	struct inspector *inspector = &watcher->inspector;
	struct tree_watch_client client = { on_change, wants,   on_scan,
					    on_name,   watcher, &inspector->unlocked };
	if (settings_start(inspector, err) < 0 || git_dirs_start(inspector, err) < 0)
		return -1;
	inspector->watch = tree_watch_new(roots, &client, err);
	return inspector->watch ? 0 : -1;
}

static void on_catch_up(evutil_socket_t fd, short what, void *arg)
{
	(void)fd;
	(void)what;
	struct watcher *watcher = arg;
	struct error err;
	long left = follow_catch_up(watcher->inspector.follow, watcher->inspector.watch, &err);
	conclude_event(watcher, left > 0 ? arm(watcher->catch_up, 0, &err) : (int)left, &err);
}

static int add_roots(struct watcher *watcher, const string_vec *roots, struct error *err)
{
	VEC_EACH (root, roots) {
		bool known = false;
		VEC_EACH (other, &watcher->roots)
			known |= strcmp(*other, *root) == 0;
		if (!known && vec_add(&watcher->arena, &watcher->roots, err, *root) < 0)
			return -1;
	}
	return 0;
}

static int find_roots(struct watcher *watcher, struct error *err)
{
	const struct plan *plan = watcher->inspector.plan;
	const string_vec *noted = watcher->inspector.client.noted;
	if (add_roots(watcher, &plan->traps.roots, err) < 0 ||
	    (noted && add_roots(watcher, noted, err) < 0))
		return -1;
	if (plan->late.roots.count == 0 || watcher->inspector.last_look)
		return 0;
	if (add_roots(watcher, &plan->late.roots, err) < 0)
		return -1;
	watcher->inspector.follow =
		follow_new(plan, &watcher->inspector.client, &watcher->inspector.calls, err);
	if (!watcher->inspector.follow)
		return -1;
	watcher->catch_up = evtimer_new(watcher->base, on_catch_up, watcher);
	return watcher->catch_up ? arm(watcher->catch_up, 0, err) : fail_memory(err);
}

static int start(struct watcher *watcher, struct error *err)
{
	struct inspector *inspector = &watcher->inspector;
	if (watcher->inspector.watch)
		return 0;
	if (inspector->plan->traps.roots.count > 0)
		run_journal_begin(&inspector->journal, &inspector->plan->traps.roots);
	inspector->drained_ns = calls_now_ns();
	if (find_roots(watcher, err) < 0 || open_watch(watcher, &watcher->roots, err) < 0 ||
	    scan(watcher, err) < 0)
		return -1;
	inspector->first_scan = false;
	int fd = tree_watch_fd(watcher->inspector.watch);
	if (fd >= 0)
		watcher->events =
			event_new(watcher->base, fd, EV_READ | EV_PERSIST, on_events, watcher);
	if (fd >= 0 && (!watcher->events || event_add(watcher->events, NULL) < 0))
		return fail(err, NO_REMEDY, "cannot watch the project");
	return 0;
}

static int reread(struct watcher *watcher, struct error *err)
{
	long long began_ms = clock_now_ms();
	if (!watcher->inspector.last_look &&
	    (!watcher->must_reread || began_ms < watcher->next_reread_ms))
		return 0;
	int result = git_paths_inspect(&watcher->inspector, err);
	watcher->must_reread = result != 0;
	watcher->next_reread_ms = clock_now_ms() + (clock_now_ms() - began_ms) * REREAD_SHARE;
	return result < 0 ? -1 : 0;
}

/* Looks at all that no event would tell of. */
static int look(struct watcher *watcher, struct error *err)
{
	bool last = watcher->inspector.last_look;
	if (start(watcher, err) < 0 || drain(watcher, err) < 0)
		return -1;
	bool blind = watcher->has_failed || !tree_watch_is_complete(watcher->inspector.watch);
	if (blind && (last || clock_now_ms() >= watcher->next_scan_ms) && scan(watcher, err) < 0)
		return -1;
	return inspect_writable(&watcher->inspector, err) < 0 ? -1 : reread(watcher, err);
}

static void on_tick(evutil_socket_t fd, short what, void *arg)
{
	(void)fd;
	(void)what;
	struct watcher *watcher = arg;
	struct error err;
	long long began_ms = clock_now_ms();
	int result = look(watcher, &err);
	watcher->look_ms = clock_now_ms() - began_ms;
	conclude_event(watcher, result, &err);
}

#if !ON_MACOS
static void on_poll(evutil_socket_t fd, short what, void *arg)
{
	(void)fd;
	(void)what;
	struct watcher *watcher = arg;
	struct error err;
	struct calls *calls = &watcher->inspector.calls;
	calls_poll(calls);
	int result = drain(watcher, &err);
	calls_sweep(calls);
	watcher->poll_ms += watcher->poll_ms < POLL_MAX_MS;
	/* Until a drain has begun after a call's end, whatever comes next would count against it.
	 */
	if (result == 0 && (calls->count > 0 || calls->last.any_ns > watcher->inspector.drained_ns))
		result = arm(watcher->poll, watcher->poll_ms, &err);
	conclude_event(watcher, result, &err);
}

/* All that has happened is judged before the call can have had a part in it, and so a file that the
 * host has just made is read-only before the call opens it. */
static int admit(struct watcher *watcher, const struct seccomp_notif *call, pid_t thread,
		 struct error *err)
{
	struct calls *calls = &watcher->inspector.calls;
	calls_end(calls, thread);
	if (calls->count == CALLS_RUNNING_LIMIT)
		calls_poll(calls);
	if (start(watcher, err) < 0 || drain(watcher, err) < 0)
		return -1;
	calls_sweep(calls);
	calls_begin(calls, call);
	if (!watcher->poll && !(watcher->poll = evtimer_new(watcher->base, on_poll, watcher)))
		return fail_memory(err);
	if (watcher->poll_ms == POLL_MIN_MS && evtimer_pending(watcher->poll, NULL))
		return 0;
	return arm(watcher->poll, watcher->poll_ms = POLL_MIN_MS, err);
}

int watcher_before_call(struct watcher *watcher, const struct seccomp_notif *call,
			struct error *err)
{
	return conclude(watcher, admit(watcher, call, (pid_t)call->pid, err), err);
}
#endif

void watcher_expect_calls(struct watcher *watcher)
{
	watcher->inspector.calls.noted = true;
	if (watcher->inspector.evidence == EVIDENCE_NONE)
		watcher->inspector.evidence = EVIDENCE_CALLS;
}

static struct watcher *watcher_alloc(const struct plan *plan, const struct watcher_client *client,
				     struct error *err)
{
	struct watcher *watcher = allocate(sizeof(*watcher), err);
	if (!watcher)
		return NULL;
	struct inspector *inspector = &watcher->inspector;
	inspector->plan = plan;
	inspector->calls.closes = -1;
	inspector->client = *client;
	inspector->evidence = plan->one_shot ? EVIDENCE_NONE : EVIDENCE_OWNER;
	inspector->unlocked.owner = plan->policy.account.uid;
	inspector->journal = (struct journal){ .dir = client->journals, .fd = -1 };
	return watcher;
}

static void release(struct watcher *watcher)
{
	struct event *events[] = { watcher->events, watcher->tick, watcher->poll,
				   watcher->catch_up };
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i])
			event_free(events[i]);
	unlock_restore(&watcher->inspector.unlocked);
	tree_watch_free(watcher->inspector.watch);
#if !ON_MACOS
	inotify_close(watcher->inspector.calls.closes);
#endif
	records_free(&watcher->inspector.records);
	records_free(&watcher->inspector.targets);
	records_free(&watcher->inspector.obeyed_dirs);
	records_free(&watcher->inspector.git_dirs);
	named_forget(&watcher->inspector.named, 0);
	arena_free(&watcher->inspector.named.arena);
	arena_free(&watcher->inspector.copies.arena);
	follow_free(watcher->inspector.follow);
	arena_free(&watcher->arena);
	free(watcher);
}

struct watcher *watcher_new(const struct plan *plan, struct event_base *base,
			    const struct watcher_client *client, long long start_ns,
			    struct error *err)
{
	struct watcher *watcher = watcher_alloc(plan, client, err);
	if (!watcher)
		return NULL;
	watcher->base = base;
	watcher->inspector.first_scan = true;
	watcher->inspector.times.start_ns = start_ns;
	watcher->tick = evtimer_new(base, on_tick, watcher);
	if ((watcher->tick ? arm(watcher->tick, plan->late.rules.count > 0 ? 0 : START_MS, err)
			   : fail_memory(err)) == 0)
		return watcher;
	release(watcher);
	return NULL;
}

int watcher_start(struct watcher *watcher, struct error *err)
{
	return conclude(watcher, start(watcher, err), err);
}

int watcher_see_write(struct watcher *watcher, const char *path, bool by_host, struct error *err)
{
	if (!by_host)
		return conclude(watcher,
				inspect(&watcher->inspector, path, false, CHANGE_WRITTEN, err),
				err);
	if (!watcher->inspector.follow)
		return 0;
	return conclude(watcher,
			follow_change(watcher->inspector.follow, path, CHANGE_WRITTEN, 0, err),
			err);
}

int watcher_finish(struct watcher *watcher, bool ended, struct error *err)
{
	struct inspector *inspector = &watcher->inspector;
	bool has_written = watcher->inspector.watch || inspector->evidence != EVIDENCE_CALLS;
	if (inspector->evidence != EVIDENCE_OWNER)
		inspector->client.protect = NULL;
	inspector->last_look = true;
	follow_free(take_ptr(&watcher->inspector.follow));
	int result = has_written ? conclude(watcher, look(watcher, err), err) : 0;
	run_journal_close(&inspector->journal, ended && result == 0);
	release(watcher);
	return result;
}

int watcher_look_back(const struct plan *plan, const struct watcher_client *client,
		      const struct left_run *run, const string_vec *roots, struct error *err)
{
	struct watcher *watcher = watcher_alloc(plan, client, err);
	if (!watcher)
		return -1;
	struct inspector *inspector = &watcher->inspector;
	inspector->client.protect = NULL;
	inspector->recovering = inspector->last_look = true;
	inspector->times = run->times;
	if (plan->one_shot)
		inspector->evidence = EVIDENCE_JOURNAL;
	bool failed = run_journal_read_records(run, &inspector->records, err) < 0 ||
		      open_watch(watcher, roots, err) < 0 ||
		      tree_watch_scan(inspector->watch, err) < 0 || reread(watcher, err) < 0;
	release(watcher);
	return failed ? -1 : 0;
}
