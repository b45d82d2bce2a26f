#include "sandbox/sandbox.h"

#include "base/file.h"
#include "base/path.h"
#include "base/places.h"
#include "base/syslog.h"
#include "host/placeholders.h"
#include "login/account_lock.h"
#include "os/mounts.h"
#include "proto/init.h"
#include "sandbox/syslog_relay.h"
#include "sandbox/view.h"
#include "sandbox/watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define HANG_UP_POLL_MS 5
#define HANG_UP_POLLS 200
#define KILL_TIMEOUT_MS 1000

struct sandbox {
	struct sandbox_owner owner;
	const struct flat_plan *plan;
	const struct flat_plan *next; /* between the steps of a reload */
	struct bwrap bwrap;
	struct spaces spaces;
	int filter; /* sealed, because every process that joins gets the same file */
	struct watch *watch;
	struct watch *next_watch;
	struct event *init;
	struct event *syslog_relay;
};

static void on_init(evutil_socket_t fd, short what, void *arg)
{
	(void)fd, (void)what;
	struct sandbox *sandbox = arg;
	struct error why;
	(void)fail(&why, NO_REMEDY, "the sandbox's init has ended");
	event_del(sandbox->init);
	sandbox->owner.broken(sandbox->owner.arg, &why);
}

static struct watch *watch_plan(struct sandbox *sandbox, const struct flat_plan *plan,
				struct error *err)
{
	const struct sandbox_owner *owner = &sandbox->owner;
	return watch_new(plan, &sandbox->spaces, owner->base, owner->broken, owner->stale,
			 owner->arg, err);
}

struct sandbox *sandbox_new(const struct flat_plan *plan, const struct sandbox_owner *owner,
			    struct error *err)
{
	struct sandbox *sandbox = allocate(sizeof(*sandbox), err);
	if (!sandbox)
		return NULL;
	*sandbox = (struct sandbox){ *owner, plan, .bwrap = BWRAP_NONE, .filter = -1 };
	memset(&sandbox->spaces, -1, sizeof(sandbox->spaces));
	if (owner->launch(&sandbox->bwrap, plan, err) < 0 ||
	    placeholders_make(plan, NULL, err) < 0 ||
	    (sandbox->filter = file_seal(plan->filter.data, plan->filter.size, err)) < 0 ||
	    !(sandbox->watch = watch_plan(sandbox, plan, err)))
		sandbox_free(take_ptr(&sandbox));
	return sandbox;
}

int sandbox_init_socket(const struct sandbox *sandbox)
{
	return sandbox->bwrap.init;
}

int sandbox_await(struct sandbox *sandbox, struct error *err)
{
	if (bwrap_await(&sandbox->bwrap, sandbox->plan->one_shot, &sandbox->spaces, err) < 0)
		return -1;
	if (sandbox->plan->one_shot)
		return 0;
	sandbox->syslog_relay = syslog_relay_new(sandbox->spaces.root, sandbox->owner.base, err);
	return sandbox->syslog_relay ? 0 : -1;
}

/* Only the sandbox has this directory, and nothing of the account's runs there yet. */
int sandbox_agent_socket(const struct sandbox *sandbox, struct error *err)
{
	int fd = mount_point_bind(sandbox->spaces.root, RUN_DIR, path_name(SSH_AGENT_SOCKET),
				  SOCK_STREAM, 0666);
	return fd < 0 ? fail_errno(err, "cannot create " SSH_AGENT_SOCKET) : fd;
}

int sandbox_build(struct sandbox *sandbox, int checks, struct error *err)
{
	sandbox->spaces.checks = checks;
	struct view_job job = { VIEW_BUILD, &sandbox->spaces, .plan = sandbox->plan };
	if (view_apply(&job, err) < 0 || watch_listen(sandbox->watch, err) < 0)
		return -1;
	sandbox->init =
		reader_new(sandbox->owner.base, fcntl(sandbox->bwrap.init, F_DUPFD_CLOEXEC, 0),
			   on_init, sandbox, "watch the sandbox's init", err);
	return sandbox->init ? 0 : -1;
}

const struct spaces *sandbox_spaces(const struct sandbox *sandbox)
{
	return &sandbox->spaces;
}

int sandbox_handles(const struct sandbox *sandbox, struct message_fds *handles, struct error *err)
{
	const struct message_fds *members = &sandbox->owner.cgroup->members;
	/* The login would learn only that it cannot fork. */
	if (poll(&(struct pollfd){ .fd = sandbox->bwrap.init, .events = POLLIN }, 1, 0) > 0)
		return fail(err, "try again", "the sandbox's init has ended");
	if (JOIN_FD_COUNT + members->count > MESSAGE_MAX_FDS)
		return fail(err, NO_REMEDY, "the host has too many cgroup hierarchies");
	memcpy(handles->fd, sandbox->spaces.ns, sizeof(sandbox->spaces.ns));
	handles->fd[JOIN_FILTER] = sandbox->filter;
	handles->fd[JOIN_ROOT] = sandbox->spaces.root;
	memcpy(handles->fd + JOIN_FD_COUNT, members->fd, members->count * sizeof(int));
	handles->count = JOIN_FD_COUNT + members->count;
	return 0;
}

/* From the sandbox's /proc, not from init: that has the account's uid, and is not the parent of
 * what a login leaves behind. */
static int is_process(const struct dirent *entry)
{
	return strtol(entry->d_name, NULL, 10) > 1;
}

long sandbox_count_processes(const struct sandbox *sandbox)
{
	AUTO_FREE struct dirent **found = NULL;
	int count = scandirat(sandbox->spaces.root, "proc", &found, is_process, NULL);
	for (int i = 0; i < count; i++)
		free(found[i]);
	return count;
}

static bool await_empty(const struct sandbox *sandbox)
{
	for (int i = 0; i < HANG_UP_POLLS && sandbox_count_processes(sandbox) != 0; i++)
		poll(NULL, 0, HANG_UP_POLL_MS);
	return sandbox_count_processes(sandbox) == 0;
}

static int change_limits(struct sandbox *sandbox, const struct flat_plan *to, struct error *err)
{
	struct view_job job = { VIEW_RESIZE, &sandbox->spaces, to, .old = sandbox->plan };
	return view_apply(&job, err) < 0 ? -1
					 : cgroup_limit(sandbox->owner.cgroup, &to->limits, err);
}

int sandbox_prepare(struct sandbox *sandbox, const struct flat_plan *next, struct error *err)
{
	if (placeholders_make(next, NULL, err) < 0 ||
	    !(sandbox->next_watch = watch_plan(sandbox, next, err)))
		return -1;
	sandbox->next = next;
	return change_limits(sandbox, next, err);
}

int sandbox_abandon(struct sandbox *sandbox, struct error *err)
{
	watch_free(take_ptr(&sandbox->next_watch));
	return take_ptr(&sandbox->next) ? change_limits(sandbox, sandbox->plan, err) : 0;
}

/* Whether PLAN has a mount that OTHER does not, above some of OLD's. Those must come off first. */
static bool strips_masks(const struct flat_plan *plan, const struct flat_plan *other,
			 const struct flat_plan *old)
{
	VEC_EACH (row, &plan->paths) {
		const struct plan_path *same = rows_find(&other->paths, row->path);
		if ((!same || same->kind != row->kind) &&
		    rows_have_mount_beneath(&old->paths, row->path))
			return true;
	}
	return false;
}

static int reload_view(struct sandbox *sandbox, struct view_job *job, struct error *err)
{
	const struct cgroup *cgroup = sandbox->owner.cgroup;
	AUTO_CLOSE int thawed =
		cgroup->unified ? -1 : cgroup_open(cgroup, "freezer", "../cgroup.procs", O_WRONLY);
	job->thawed = thawed;
	job->paused = cgroup_freeze(cgroup, true, err) == 0;
	if (!job->paused && (strips_masks(job->old, job->plan, job->old) ||
			     strips_masks(job->plan, job->old, job->old))) {
		job->paused = true;
		*job->ended = (unsigned)sandbox_count_processes(sandbox);
		if (message_send(sandbox->bwrap.init, &(char){ INIT_KILL_OTHERS }, 1, NULL, 0) <
			    0 ||
		    !await_empty(sandbox))
			return fail(err, NO_REMEDY,
				    "cannot end the processes of a sandbox that cannot be paused");
	}
	/* After a failure it stays paused, until it is killed. */
	if (view_apply(job, err) < 0)
		return -1;
	int frozen = account_lock_is_set(job->plan->account.name, ACCOUNT_FROZEN, err);
	return frozen != 0 ? frozen : cgroup_freeze(cgroup, false, err);
}

int sandbox_commit(struct sandbox *sandbox, int checks, struct error *err)
{
	unsigned *ended = mmap(NULL, sizeof(*ended), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct view_job job = { VIEW_RELOAD, &sandbox->spaces, sandbox->next, sandbox->plan,
				.ended = ended };
	watch_poll(sandbox->watch);
	watch_free(sandbox->watch);
	sandbox->watch = take_ptr(&sandbox->next_watch);
	sandbox->plan = take_ptr(&sandbox->next);
	sandbox->spaces.checks = checks;
	if (ended == MAP_FAILED)
		return fail_memory(err);
	int result = reload_view(sandbox, &job, err) < 0 || watch_listen(sandbox->watch, err) < 0
			     ? -1
			     : (int)*ended;
	munmap(ended, sizeof(*ended));
	return result;
}

int sandbox_amend(struct sandbox *sandbox, const struct flat_plan *old, struct error *err)
{
	struct view_job job = { VIEW_AMEND, &sandbox->spaces, sandbox->plan, .old = old };
	return watch_renew(sandbox->watch, err) < 0 ? -1 : view_apply(&job, err);
}

void sandbox_hang_up(struct sandbox *sandbox)
{
	static const char signals[] = { SIGHUP, SIGTERM, SIGCONT };
	struct error err;
	/* Frozen processes are to run no more. sandbox_free kills them where they stand. */
	if (account_lock_is_set(sandbox->plan->account.name, ACCOUNT_FROZEN, &err) != 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (message_send(sandbox->bwrap.init, &signals[i], 1, NULL, 0) < 0)
			return;
	(void)await_empty(sandbox);
}

/* In version 1 of cgroups, a frozen process dies only once it is thawed. */
static void kill_and_thaw(struct sandbox *sandbox)
{
	struct error err;
	char echo = 0;
	if (sandbox->plan->one_shot)
		return;
	if (sandbox->spaces.root >= 0 &&
	    message_send(sandbox->bwrap.init, &(char){ SIGKILL }, 1, NULL, 0) == 0)
		(void)!message_receive(sandbox->bwrap.init, &echo, 1, NULL, KILL_TIMEOUT_MS);
	if (cgroup_freeze(sandbox->owner.cgroup, false, &err) < 0)
		syslog_error(sandbox->plan->account.name, &err);
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	/* The processes go first, while all that confines them is still in place. */
	reader_drop(&sandbox->init);
	kill_and_thaw(sandbox);
	bwrap_end(&sandbox->bwrap);
	reader_drop(&sandbox->syslog_relay);
	watch_free(sandbox->watch);
	watch_free(sandbox->next_watch);
	drop_fd(&sandbox->filter);
	for (size_t i = 0; i < ARRAY_SIZE(sandbox->spaces.ns); i++)
		drop_fd(&sandbox->spaces.ns[i]);
	drop_fd(&sandbox->spaces.user);
	drop_fd(&sandbox->spaces.root);
	free(sandbox);
}
