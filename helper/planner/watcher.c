/* warden-watcher. With its helper gone it goes on, so that the project is still cleaned. */
#include "base/reader.h"
#include "base/text.h"
#include "checkpoint/coverage.h"
#include "helper/planner/open_check.h"
#include "helper/planner/planner.h"
#include "plan/rules.h"
#include "proto/codec.h"
#include "traps/link_watch.h"
#include "traps/own_files.h"
#include "traps/share_history.h"
#include "traps/share_names.h"
#include "traps/share_writes.h"

#include <event2/event.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define DYING_MS 2000

static void tell(const struct monitor_request *request)
{
	struct error ignored;
	(void)!monitor_tell(request, -1, &ignored);
}

static void tell_text(enum monitor_kind kind, const char *text)
{
	struct monitor_request request = { .kind = kind };
	text_cut(request.text, sizeof(request.text), "%s", text);
	tell(&request);
}

void planner_warn(const char *text)
{
	tell_text(MONITOR_WARN, text);
}

static void warn(const struct error *what)
{
	planner_warn(error_line(what).text);
}

static void record(void *arg, const struct monitor_record *what)
{
	(void)arg;
	tell(&(struct monitor_request){ MONITOR_RECORD, .record = *what });
}

static void on_broken(void *arg, const struct error *why)
{
	(void)arg;
	tell(&(struct monitor_request){ MONITOR_BROKEN, .done.error = *why });
}

static int protect(void *arg, const char *path, struct error *err)
{
	(void)arg, (void)err;
	tell_text(MONITOR_PROTECT, path);
	return 0;
}

static void replan(void)
{
	tell_text(MONITOR_STALE, "");
}

/* Waits for the reply, so that changes gather meanwhile; unless the word to end comes first. Then
 * it asks no more, since the helper kills a watcher whose replies pile up. */
static int ask(enum monitor_kind kind, int file, struct message_fds *fds, struct error *err)
{
	static bool ending;
	struct monitor_reply reply;
	if (!ending && monitor_tell(&(struct monitor_request){ .kind = kind }, file, err) < 0)
		return -1;
	ending = ending || TEMP_FAILURE_RETRY(recv(WORKER_FD, &reply, sizeof(reply), MSG_PEEK)) !=
				   sizeof(reply);
	if (ending)
		return 0;
	if (message_receive(WORKER_FD, &reply, sizeof(reply), fds, 0) < 0)
		return fail_errno(err, "cannot hear from warden-helper");
	return reply.result < 0 ? fail_as(err, &reply.error) : reply.result;
}

static int amend(void *arg, struct flat_plan *plan, struct error *err)
{
	(void)arg;
	AUTO_CLOSE int file = codec_write(codec_rows, plan, err);
	return file < 0 ? -1 : ask(MONITOR_AMENDMENT, file, NULL, err);
}

static struct coverage coverage;

/* A checkpoint lacks what a symlink with a hidden name leads to, so the sandbox must lack it too.
 */
static bool is_own(const char *path)
{
	struct stat st;
	return !(within_any(&coverage.trees, path) && lstat(path, &st) == 0 &&
		 S_ISLNK(st.st_mode)) &&
	       own_files_claim_path(path);
}

struct traps_owner watcher_owner(void)
{
	return (struct traps_owner){ NULL,
				     -1,
				     record,
				     warn,
				     on_broken,
				     protect,
				     NULL,
				     amend,
				     .is_own = is_own,
				     .replan = replan,
				     .report_failure = warn };
}

/* It runs only after a change, so an idle sandbox has no wake-ups. */
static struct event *checkpoint_timer;
static struct timeval checkpoint_delay;

static void on_change(void)
{
	if (!evtimer_pending(checkpoint_timer, NULL) &&
	    evtimer_add(checkpoint_timer, &checkpoint_delay) < 0)
		planner_warn("cannot set the timer of the next checkpoint");
}

static void on_checkpoint_due(evutil_socket_t fd, short what, void *unused)
{
	(void)fd, (void)what, (void)unused;
	struct error err;
	/* Where the kernel keeps no mark, nothing else tells of a link that is made outside. */
	link_watch_wake();
	int result = ask(MONITOR_CHECKPOINT, -1, NULL, &err);
	if (result < 0)
		warn(&err);
	if (result != 0)
		on_change();
}

/* The first is asked for at once, since the trees may have changed while nobody watched. */
static int time_checkpoints(const struct plan *plan, struct traps_owner *owner, struct error *err)
{
	checkpoint_delay.tv_sec = coverage_interval(&plan->policy);
	if (coverage_find(&coverage, plan, NULL, err) < 0)
		return -1;
	if (coverage.trees.count == 0 || checkpoint_delay.tv_sec == 0)
		return 0;
	checkpoint_timer = evtimer_new(owner->base, on_checkpoint_due, NULL);
	if (!checkpoint_timer || evtimer_add(checkpoint_timer, &(struct timeval){ 0 }) < 0)
		return fail_errno(err, "cannot time the checkpoints");
	owner->noted = &coverage.trees;
	owner->changed = on_change;
	return 0;
}

/* Returns the descriptor that KIND asks for; or -1, after a warning if the helper has refused. */
static int ask_to_open(enum monitor_kind kind)
{
	struct error err;
	struct message_fds fds = { 0 };
	if (ask(kind, -1, &fds, &err) >= 0)
		return fds.count == 1 ? fds.fd[0] : -1;
	warn(&err);
	return -1;
}

static int read_names(void)
{
	struct error ignored;
	struct message_fds fds = { 0 };
	return ask(MONITOR_READ_NAMES, -1, &fds, &ignored) == 0 && fds.count == 1 ? fds.fd[0] : -1;
}

/* Without the first, the sandbox's own sockets in a share are masked like the owner's. Without the
 * second, the owner's symlinks and moves count as the sandbox's. */
static void open_for_shares(const struct plan *plan)
{
	if (plan->flat.shares.count == 0)
		return;
	if (!plan->flat.shares_network)
		own_sockets_use(ask_to_open(MONITOR_SOCKET_TABLE));
	share_names_start(ask_to_open(MONITOR_OPEN_NAMES), read_names);
}

static void on_helper(evutil_socket_t fd, short what, void *base)
{
	(void)fd, (void)what;
	event_base_loopbreak(base);
}

static void on_report(evutil_socket_t fd, short what, void *traps)
{
	(void)what;
	struct open_check_report said;
	struct error err;
	if (message_receive(fd, &said, sizeof(said), NULL, 0) < 0) {
		(void)fail_errno(&err, "lost the check of the sandbox's opens");
		on_broken(NULL, &err);
		_exit(EXIT_FAILURE);
	}
	struct monitor_record refusal =
		monitor_record("file", VERDICT_DENY, NULL, "action", NULL, "path", said.path, NULL);
	struct monitor_record loss = monitor_record("project", VERDICT_DENY, NULL, "action",
						    "clear-set-id", "path", said.path, NULL);
	if (said.news == NEWS_REFUSED || said.news == NEWS_DISARMED)
		record(NULL, said.news == NEWS_REFUSED ? &refusal : &loss);
	else
		traps_see_write(*(struct traps **)traps, said.path, said.news == NEWS_HOST_WRITE);
}

/* Once TOLD, a later close is the next watcher's to hear of. */
static void stop_checks(bool told)
{
	bool has_heard_all = told && share_writes_catch_up();
	open_check_stop();
	if (has_heard_all)
		share_history_close();
}

int watcher_run(const struct plan *plan, struct traps_owner *owner, int checks, struct error *err)
{
	struct watcher_order order;
	struct traps *traps = NULL;
	if (prctl(PR_SET_NAME, "warden-watcher") < 0 ||
	    message_receive(WORKER_FD, &order, sizeof(order), NULL, -1) < 0)
		return fail_errno(err, "cannot hear from warden-helper");
	owner->base = event_base_new();
	if (!owner->base ||
	    event_base_once(owner->base, WORKER_FD, EV_READ, on_helper, owner->base, NULL) < 0)
		return fail_errno(err, "cannot start an event loop");
	if (checks >= 0 && share_writes_have_begun())
		share_history_open(owner->journals);
	int reports = checks < 0 ? -1 : open_check_start(plan, checks, err);
	if (checks >= 0 && (reports < 0 || !reader_new(owner->base, reports, on_report, &traps,
						       "hear of refused opens", err)))
		return -1;
	open_for_shares(plan);
	if (time_checkpoints(plan, owner, err) < 0 ||
	    traps_start(&traps, plan, owner, order.start_ns, err) < 0)
		on_broken(NULL, err);
	int result = event_base_dispatch(owner->base) < 0
			     ? fail_errno(err, "cannot wait for changes to the project")
			     : 0;
	/* Without that word the helper was killed, and the sandbox may still be dying. */
	bool told = message_receive(WORKER_FD, &order, sizeof(order), NULL, 0) == 0;
	traps_finish(traps, told);
	/* Then this is the group's last descriptor, and its end would let opens through. */
	if (checks >= 0 && !told)
		poll(NULL, 0, DYING_MS);
	own_sockets_remove_unbound();
	if (checks >= 0)
		stop_checks(told);
	return result;
}
