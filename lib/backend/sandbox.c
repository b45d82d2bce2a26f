#include "backend/sandbox.h"

#include "backend/bridge.h"
#include "backend/bwrap.h"
#include "backend/filter.h"
#include "backend/syslog_relay.h"
#include "backend/view.h"
#include "backend/watch.h"
#include "plan/network.h"
#include "plan/syscalls.h"
#include "sys/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#define HANG_UP_POLL_MS 5
#define HANG_UP_POLLS 200

struct sandbox {
	struct supervisor supervisor;
	struct plan *first; /* what cannot be reloaded is still as this one says */
	struct plan *plan;
	struct bwrap bwrap;
	struct spaces spaces;
	struct filter *filter;
	struct watch *watch;
	struct bridge *bridge;
	struct event *init;
	struct event *syslog_relay;
};

static void on_init(evutil_socket_t fd, short what, void *arg)
{
	(void)fd;
	(void)what;
	struct sandbox *sandbox = arg;
	struct error why;
	(void)fail(&why, NO_REMEDY, "the sandbox's init has ended");
	sandbox->supervisor.broken(sandbox->supervisor.arg, &why);
}

static struct watch *watch_plan(struct sandbox *sandbox, const struct plan *plan, struct error *err)
{
	const struct supervisor *supervisor = &sandbox->supervisor;
	return watch_new(plan, &sandbox->spaces, supervisor->base, supervisor->broken,
			 supervisor->arg, err);
}

static int start(struct sandbox *sandbox, struct error *err)
{
	const struct plan *plan = sandbox->plan;
	struct event_base *base = sandbox->supervisor.base;
	struct audit *audit = sandbox->supervisor.audit;
	struct view_job job = { VIEW_BUILD, &sandbox->spaces, .plan = plan };
	/* The filter is compiled while bwrap works. */
	if (bwrap_launch(&sandbox->bwrap, plan, err) < 0 ||
	    view_prepare_host(plan, NULL, err) < 0 ||
	    !(sandbox->filter = filter_new(plan, base, audit, err)) ||
	    !(sandbox->watch = watch_plan(sandbox, plan, err)) ||
	    bwrap_await(&sandbox->bwrap, plan->one_shot, &sandbox->spaces, err) < 0)
		return -1;
	if (!plan->one_shot &&
	    !(sandbox->syslog_relay = syslog_relay_new(sandbox->spaces.root, base, err)))
		return -1;
	sandbox->bridge = bridge_start(plan, &sandbox->spaces, base, audit, err);
	if (!sandbox->bridge || view_apply(&job, err) < 0)
		return -1;
	sandbox->init = reader_new(base, fcntl(sandbox->bwrap.init, F_DUPFD_CLOEXEC, 0), on_init,
				   sandbox, "watch the sandbox's init", err);
	return sandbox->init ? 0 : -1;
}

struct sandbox *sandbox_new(struct plan *plan, const struct supervisor *supervisor,
			    struct error *err)
{
	struct sandbox *sandbox = calloc(1, sizeof(*sandbox));
	if (!sandbox) {
		plan_drop(&plan);
		(void)fail_memory(err);
		return NULL;
	}
	sandbox->supervisor = *supervisor;
	sandbox->first = sandbox->plan = plan;
	memset(&sandbox->spaces, -1, sizeof(sandbox->spaces));
	if (start(sandbox, err) == 0)
		return sandbox;
	sandbox_free(sandbox);
	return NULL;
}

const struct plan *sandbox_plan(const struct sandbox *sandbox)
{
	return sandbox->plan;
}

const struct spaces *sandbox_spaces(const struct sandbox *sandbox)
{
	return &sandbox->spaces;
}

struct filter *sandbox_filter(const struct sandbox *sandbox)
{
	return sandbox->filter;
}

/* From the sandbox's /proc, not from init: that has the account's uid, and is not the parent of
 * what a login leaves behind. */
bool sandbox_is_occupied(const struct sandbox *sandbox)
{
	AUTO_CLOSE int fd = file_open_direct(sandbox->spaces.root, "proc", O_RDONLY | O_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	if (!dir)
		return true;
	take_fd(&fd);
	const struct dirent *entry = NULL;
	errno = 0;
	while ((entry = readdir(dir)) && strtol(entry->d_name, NULL, 10) <= 1)
		continue;
	bool occupied = entry || errno != 0;
	closedir(dir);
	return occupied;
}

/* Whether a process could hold on to something that PLAN takes away or replaces. */
static bool covers_anything(const struct plan *plan, const struct plan *old)
{
	VEC_EACH (entry, &plan->paths)
		if (!entry->implied && entry->kind != PATH_FILE && entry->kind != PATH_LINK &&
		    plan_shows_host(plan_lookup(old, entry->path)) &&
		    view_differs(plan, entry, old))
			return true;
	return false;
}

static enum reload_result write_notes(const struct sandbox *sandbox, const struct plan *plan,
				      struct error *err)
{
	bool filter = !syscall_plan_same(plan, sandbox->first);
	bool pty = plan->enable_pty != sandbox->first->enable_pty;
	bool held = covers_anything(plan, sandbox->plan) && sandbox_is_occupied(sandbox);
	(void)fail(
		err, filter || pty || held ? "\"warden stop\" restarts the sandbox" : NO_REMEDY,
		"%s%s%s", filter ? "the syscall filter changes only at a restart. " : "",
		pty ? "enable_pty changes only at a restart. " : "",
		held ? "a process that already has a changed path open, or stands in it, keeps it "
		       "until it lets go. "
		     : "");
	size_t length = strlen(err->cause);
	if (length > 0)
		err->cause[length - strlen(". ")] = '\0';
	return filter || pty ? RELOAD_PARTLY : RELOAD_DONE;
}

enum reload_result sandbox_reload(struct sandbox *sandbox, struct plan *plan, struct error *err)
{
	AUTO_PLAN struct plan *spare = plan;
	string_vec removable = { 0 };
	if (network_is_shared(plan) != network_is_shared(sandbox->plan)) {
		(void)fail(err, "run \"warden stop\"",
			   "network.mode changes to or from \"host\" only at a restart");
		return RELOAD_REFUSED;
	}
	if (plan_succeed(plan, sandbox->plan, &removable, err) < 0 ||
	    view_prepare_host(plan, NULL, err) < 0)
		return RELOAD_REFUSED;
	struct watch *watch = watch_plan(sandbox, plan, err);
	if (!watch || bridge_reload(sandbox->bridge, plan, err) < 0) {
		watch_free(watch);
		return RELOAD_REFUSED;
	}
	watch_free(sandbox->watch);
	sandbox->watch = watch;

	struct view_job job = {
		VIEW_RELOAD, &sandbox->spaces, plan, sandbox->plan, &removable, NULL
	};
	enum reload_result result =
		view_apply(&job, err) < 0 ? RELOAD_BROKEN : write_notes(sandbox, plan, err);
	spare = sandbox->plan == sandbox->first ? NULL : sandbox->plan;
	sandbox->plan = plan;
	return result;
}

void sandbox_hang_up(struct sandbox *sandbox)
{
	static const char signals[] = { SIGHUP, SIGTERM, SIGCONT };
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (message_send(sandbox->bwrap.init, &signals[i], 1, NULL, 0) < 0)
			return;
	for (int i = 0; i < HANG_UP_POLLS && sandbox_is_occupied(sandbox); i++)
		poll(NULL, 0, HANG_UP_POLL_MS);
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	/* The processes go first, while all that confines them is still in place. */
	reader_drop(&sandbox->init);
	bwrap_end(&sandbox->bwrap);
	bridge_stop(sandbox->bridge);
	reader_drop(&sandbox->syslog_relay);
	watch_free(sandbox->watch);
	filter_free(sandbox->filter);
	for (size_t i = 0; i < ARRAY_SIZE(sandbox->spaces.ns); i++)
		drop_fd(&sandbox->spaces.ns[i]);
	drop_fd(&sandbox->spaces.user);
	drop_fd(&sandbox->spaces.root);
	if (sandbox->plan != sandbox->first)
		plan_drop(&sandbox->plan);
	plan_drop(&sandbox->first);
	free(sandbox);
}
