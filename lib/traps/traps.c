#include "traps/traps.h"

#include "base/platform.h"
#include "base/reader.h"
#include "plan/build.h"
#include "traps/calls.h"
#include "traps/link_watch.h"
#include "traps/recovery.h"
#include "traps/watcher.h"

#include <fcntl.h>

/* Any more are only in the audit log. */
#define WARNING_LIMIT 20

struct traps {
	const struct plan *plan;
	const struct traps_owner *owner;
	struct watcher *watcher;
	struct event *copies;
	struct arena arena;
	VEC(struct error) held; /* warnings that would garble a terminal, or be wiped from it */
	size_t warnings;
};

static const char *const actions[NOTICE_KIND_COUNT] = {
	[NOTICE_ASIDE] = "set-aside",     [NOTICE_CLEANED] = "clean",
	[NOTICE_SET_ID] = "clear-set-id", [NOTICE_SCANS] = "scan",
	[NOTICE_LINKS] = "copy-links",    [NOTICE_UNLINKED] = "remove-link",
	[NOTICE_COPIED] = "copy-links",
};

static void describe(const struct notice *notice, struct error *text)
{
	const char *path = notice->path;
	if (notice->kind == NOTICE_ASIDE)
		(void)fail(text, "if you trust it, rename it back after the run",
			   "%s would be obeyed outside the sandbox, so it was set aside as %s",
			   path, notice->kept);
	else if (notice->kind == NOTICE_CLEANED)
		(void)fail(
			text, NO_REMEDY,
			"%s has lost the settings that run a program; it was set aside whole as %s",
			path, notice->kept);
	else if (notice->kind == NOTICE_COPIED)
		(void)fail(
			text, NO_REMEDY,
			"%s could be changed by another name, so it is now a copy; the hard link "
			"was set aside as %s",
			path, notice->kept);
	else if (notice->kind == NOTICE_UNLINKED)
		(void)fail(text, "if you trust it, make it again after the run",
			   "git would follow the symlink %s to %s, so it was removed", path,
			   notice->kept);
	else if (notice->kind == NOTICE_SET_ID)
		(void)fail(text, NO_REMEDY, "%s was changed, and so has lost its set-ID bits",
			   path);
	else if (notice->kind == NOTICE_LINKS)
		(void)fail(text, NO_REMEDY,
			   "the hard links in %s to files outside it are now copies, so that those "
			   "cannot be changed",
			   path);
	else
		(void)fail(text, "raise fs.inotify.max_user_watches and max_user_instances",
			   "%s cannot be watched whole, so it is scanned now and then", path);
}

static void warn(struct traps *traps, const struct error *what)
{
	struct error ignored;
	if (!traps->watcher || !isatty(STDERR_FILENO) ||
	    vec_add(&traps->arena, &traps->held, &ignored, *what) < 0)
		traps->owner->warn(what);
}

static void tell(void *arg, const struct notice *notice)
{
	struct traps *traps = arg;
	struct error text;
	bool refused = notice->kind <= NOTICE_SET_ID;
	struct monitor_record record = monitor_record(
		"project", refused ? VERDICT_DENY : VERDICT_ALLOW, NULL, "action",
		actions[notice->kind], "path", notice->path, "kept", notice->kept, NULL);
	traps->owner->record(traps->owner->arg, &record);
	describe(notice, &text);
	/* An account's denials reach syslog by the audit log. */
	if ((traps->plan->one_shot || !refused) && ++traps->warnings <= WARNING_LIMIT)
		warn(traps, &text);
}

static void on_failure(void *arg, const struct error *why)
{
	const struct traps_owner *owner = ((struct traps *)arg)->owner;
	owner->broken(owner->arg, why);
}

static int protect(void *arg, const char *path, struct error *err)
{
	const struct traps_owner *owner = ((struct traps *)arg)->owner;
	return owner->protect(owner->arg, path, err);
}

static int amend(void *arg, struct flat_plan *plan, struct error *err)
{
	const struct traps_owner *owner = ((struct traps *)arg)->owner;
	return owner->amend(owner->arg, plan, err);
}

static struct watcher_client client_of(struct traps *traps)
{
	return (struct watcher_client){ traps->owner->protect ? protect : NULL,
					tell,
					on_failure,
					traps,
					traps->owner->journals,
					traps->owner->amend ? amend : NULL,
					traps->owner->is_own,
					traps->owner->noted,
					traps->owner->changed,
					traps->owner->replan };
}

bool traps_before_call(struct traps *traps, const struct seccomp_notif *call)
{
	struct error why;
	if (ON_MACOS || !traps || !traps->watcher ||
	    watcher_before_call(traps->watcher, call, &why) == 0)
		return true;
	on_failure(traps, &why);
	return false;
}

static void tell_the_rest(struct traps *traps)
{
	struct error more;
	traps->watcher = NULL;
	VEC_EACH (what, &traps->held)
		warn(traps, what);
	(void)fail(&more, "\"warden log\" lists them",
		   "%zu more files in the project were affected", traps->warnings - WARNING_LIMIT);
	if (traps->warnings > WARNING_LIMIT)
		warn(traps, &more);
	arena_free(&traps->arena);
}

int traps_recover(struct plan **plan, const struct traps_owner *owner, struct error *err)
{
	struct traps traps = { .plan = *plan, .owner = owner };
	struct watcher_client client = client_of(&traps);
	if (traps.plan->traps.roots.count == 0 || owner->journals < 0)
		return 0;
	int result = recovery_run(*plan, &client, err);
	tell_the_rest(&traps);
	if (result < 0)
		return fail_context(err, "cannot clean up after a run that was killed");
	return result > 0 ? plan_renew(plan, err) : 0;
}

static void tell_of_copies(evutil_socket_t fd, short what, void *traps)
{
	(void)fd, (void)what;
	for (const char *tree = NULL; !ON_MACOS && (tree = link_watch_next());)
		tell(traps, &(struct notice){ NOTICE_LINKS, tree, "" });
}

/* The first are copied before the command starts, since a handle on the old file would outlast the
 * copy. An account's planner has done that. */
static int watch_links(struct traps *traps, struct error *err)
{
	const struct plan *plan = traps->plan;
	if (plan->one_shot &&
	    (link_watch_prepare(NULL, err) < 0 || link_watch_start(plan, err) < 0))
		return -1;
	if (link_watch_fd() < 0)
		return 0;
	tell_of_copies(-1, 0, traps);
	traps->copies = reader_new(traps->owner->base, fcntl(link_watch_fd(), F_DUPFD_CLOEXEC, 0),
				   tell_of_copies, traps, "hear of copied hard links", err);
	return traps->copies ? 0 : -1;
}

int traps_start(struct traps **traps, const struct plan *plan, const struct traps_owner *owner,
		long long start_ns, struct error *err)
{
	if (plan->traps.roots.count == 0 && plan->late.roots.count == 0 && !owner->noted &&
	    plan->projects.count == 0)
		return 0;
	*traps = calloc(1, sizeof(**traps));
	if (!*traps)
		return fail_memory(err);
	**traps = (struct traps){ .plan = plan, .owner = owner };
	if (!ON_MACOS && watch_links(*traps, err) < 0)
		return -1;
	/* The first copies are older than the sandbox. */
	if (plan->one_shot)
		start_ns = calls_now_ns();
	struct watcher_client client = client_of(*traps);
	struct watcher *watcher = watcher_new(plan, owner->base, &client, start_ns, err);
	(*traps)->watcher = watcher;
	if (!watcher)
		return -1;
	/* Only there is the first call that writes nearly sure to be reported. */
	return plan->one_shot && owner->protect ? 0 : watcher_start(watcher, err);
}

void traps_see_write(struct traps *traps, const char *path, bool by_host)
{
	struct error why;
	if (traps && traps->watcher && watcher_see_write(traps->watcher, path, by_host, &why) < 0)
		on_failure(traps, &why);
}

void traps_expect_calls(struct traps *traps)
{
	if (traps && traps->watcher)
		watcher_expect_calls(traps->watcher);
}

void traps_finish(struct traps *traps, bool ended)
{
	struct error err;
	if (!traps)
		return;
	if (!ON_MACOS)
		link_watch_stop();
	reader_drop(&traps->copies);
	tell_of_copies(-1, 0, traps);
	bool failed = traps->watcher && watcher_finish(traps->watcher, ended, &err) < 0;
	tell_the_rest(traps);
	if (failed) {
		(void)fail_context(&err,
				   "the project may still hold a file that would run outside");
		traps->owner->report_failure(&err);
	}
	free(traps);
}
