/* Root's side of the planner, which may go on as the project's watcher. */
#include "base/places.h"

#include "base/clock.h"
#include "base/syslog.h"
#include "base/text.h"
#include "helper/supervisor/helper.h"
#include "login/sandbox_lock.h"
#include "os/privileges.h"
#include "os/root_files.h"
#include "os/share.h"
#include "sandbox/ceiling.h"
#include "sandbox/protect.h"

#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

/* A login gives up long before, but a later one may find the sandbox built. */
#define PLAN_PATIENCE_MS 600000
#define LAST_LOOK_PATIENCE_MS 20000

/* Policy may be for root's eyes only. */
int handle_open_policy(struct request *request, struct error *err)
{
	const char *path = request->call.request->text;
	errno = EPERM;
	if (strcmp(path, POLICY_FILE) != 0 && strcmp(path, POLICY_DIR) != 0 &&
	    !(text_starts_with(path, POLICY_DIR "/") &&
	      root_file_is_policy(path + sizeof(POLICY_DIR))))
		return fail(err, NO_REMEDY, "it is no file of the policy");
	const struct account *account = &request->helper->next->ceiling.account;
	return service_reply(&request->call, root_file_open(path, account, false, err));
}

int handle_share(struct request *request, struct error *err)
{
	const struct monitor_request *asked = request->call.request;
	AUTO_CLOSE int view = pidfd_open(request->peer->worker.pid, 0);
	struct share_mount share = { view, asked->text, asked->number,
				     &request->helper->next->ceiling.account };
	if (request->peer->has_view)
		return child_run(share_view_add, &share, err);
	request->helper->views = true;
	return fail(err, NO_REMEDY, "the planner has no view");
}

/* It has nothing more to say, unless it is to watch. */
static int finish_planning(struct peer *planner, bool watches)
{
	if (!watches)
		event_del(planner->requests);
	planner->phase = PHASE_PLANNED;
	planner->outcome = OUTCOME_DONE;
	planner->awaited = false;
	return 0;
}

int handle_one_shot(struct request *request, struct error *err)
{
	(void)err;
	request->helper->next->one_shot = true;
	return finish_planning(request->peer, false);
}

static int check_command(const struct flat_plan *plan, const char *key, const char *path,
			 const struct origin *origin, struct error *err)
{
	if (path && (path[0] != '/' || access(path, X_OK) < 0))
		(void)fail(err, "name an executable file, without arguments", "cannot run %s",
			   path);
	else if (!path || root_file_check(path, &plan->account, false, err) == 0)
		return 0;
	return fail_context(err, "%s: %s", origin_text(origin).text, key);
}

int handle_ceiling(struct request *request, struct error *err)
{
	struct helper *helper = request->helper;
	struct held_plan *next = helper->next;
	struct flat_plan *plan = &next->ceiling;
	request->peer->phase = PHASE_SEARCH;
	if ((helper->lock < 0 &&
	     (helper->lock = sandbox_lock_take(helper->name, SANDBOX_LOCK_TIMEOUT_MS, err)) < 0) ||
	    codec_read(codec_ceiling, plan, request->call.fd, &next->memory[0], err) < 0 ||
	    ceiling_check(plan, err) < 0 ||
	    check_command(plan, "network.ask_command", plan->ask_command, &plan->ask_origin, err) ||
	    check_command(plan, "notify_command", plan->notify_command, &plan->notify_origin, err))
		return -1;
	next->ceiling_file = take_fd(&request->call.fd);
	return 0;
}

/* The lock is on the account's directory in STATE_DIR, which only root can enter. */
int handle_open_journals(struct request *request, struct error *err)
{
	const struct account *account = &request->helper->next->ceiling.account;
	request->helper->has_journals = true;
	return request_open_state(request, JOURNALS_DIR, account->uid, account->gid, err);
}

int handle_open_checks(struct request *request, struct error *err)
{
	const unsigned flags = FAN_CLASS_CONTENT | FAN_CLOEXEC | FAN_NONBLOCK |
			       FAN_UNLIMITED_QUEUE | FAN_UNLIMITED_MARKS;
	int *checks = &request->helper->checks;
	/* A full queue would let opens through, and a lease would hold up a blocking read. */
	if (*checks < 0)
		*checks = fanotify_init(flags, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (*checks < 0 || service_reply(&request->call, fcntl(*checks, F_DUPFD_CLOEXEC, 0)) < 0)
		return fail_errno(err, "cannot have the sandbox's opens checked");
	return 0;
}

static int read_rows(const struct request *request, const struct flat_plan *ceiling,
		     struct flat_plan *flat, struct codec_memory *memory, struct error *err)
{
	*flat = *ceiling;
	flat->paths = (path_vec){ 0 };
	flat->pins = (pin_vec){ 0 };
	flat->landmarks = (string_vec){ 0 };
	if (codec_read(codec_rows, flat, request->call.fd, memory, err) < 0)
		return -1;
	return ceiling_check_refinement(ceiling, flat, err);
}

int handle_refinement(struct request *request, struct error *err)
{
	struct held_plan *next = request->helper->next;
	next->watches = request->call.request->number != 0;
	if (read_rows(request, &next->ceiling, &next->flat, &next->memory[1], err) < 0)
		return -1;
	return finish_planning(request->peer, next->watches);
}

/* A watcher that is being replaced is not heard. The next one looks at everything. */
int handle_amendment(struct request *request, struct error *err)
{
	struct helper *helper = request->helper;
	struct held_plan *plan = helper->plan;
	if (!plan || !plan->watched || !helper->sandbox)
		return 0;
	struct flat_plan old = plan->flat;
	struct flat_plan flat;
	__attribute__((cleanup(codec_memory_free))) struct codec_memory spare = { 0 };
	if (read_rows(request, &plan->ceiling, &flat, &spare, err) == 0 &&
	    flat_plan_fill_trust(&flat, &plan->trust, err) == 0) {
		struct codec_memory fresh = spare;
		spare = plan->memory[1];
		plan->memory[1] = fresh;
		plan->flat = flat;
		if (sandbox_amend(helper->sandbox, &old, err) == 0)
			return 0;
	}
	standing_break(helper, err);
	return -1;
}

/* That program takes the account's file rights before it reads a tree or the store. */
int handle_checkpoint(struct request *request, struct error *err)
{
	struct worker *last = &request->helper->checkpoint;
	if (!worker_has_ended(last))
		return 1;
	return service_start_warden(last, "timed-checkpoint", request->helper->name, NULL, err);
}

int handle_warn(struct request *request, struct error *err)
{
	(void)fail(err, NO_REMEDY, "%s", request->call.request->text);
	syslog_send(LOG_WARNING, "%s: %s", request->helper->name, err->cause);
	return 0;
}

/* It cannot speak of logins or of the administrator, nor rename the record's own fields. */
int handle_record(struct request *request, struct error *err)
{
	(void)err;
	struct monitor_record sent = request->call.request->record;
	for (size_t i = 0; i < ARRAY_SIZE(sent.fields); i++)
		sent.fields[i].value[sizeof(sent.fields[i].value) - 1] = '\0';
	broker_note(request->helper,
		    monitor_record(strncmp(sent.event, "file", sizeof(sent.event)) == 0 ? "file"
											: "project",
				   sent.denied ? VERDICT_DENY : VERDICT_ALLOW, NULL, "action",
				   sent.fields[0].value, "path", sent.fields[1].value, "kept",
				   sent.fields[2].value, NULL));
	return 0;
}

int handle_protect(struct request *request, struct error *err)
{
	const struct helper *helper = request->helper;
	if (request->peer->phase == PHASE_WATCH && helper->sandbox &&
	    protect_path(&helper->plan->flat, sandbox_spaces(helper->sandbox),
			 request->call.request->text, err) < 0)
		standing_break(request->helper, err);
	return 0;
}

int handle_stale(struct request *request, struct error *err)
{
	(void)err;
	request->helper->stale = true;
	return 0;
}

/* It stays, to take its last look. */
int handle_broken(struct request *request, struct error *err)
{
	error_copy(err, &request->call.request->done.error);
	if (request->peer->phase == PHASE_WATCH)
		standing_break(request->helper, err);
	return 0;
}

int handle_planner_done(struct request *request, struct error *err)
{
	struct peer *planner = request->peer;
	const struct monitor_request *done = request->call.request;
	if (done->number == OUTCOME_DONE && planner->phase != PHASE_LAST_LOOK)
		return fail(err, NO_REMEDY, "warden-planner ended before its work was done");
	error_copy(&planner->error, &done->done.error);
	if (planner->phase == PHASE_WATCH)
		standing_break(request->helper, &planner->error);
	planner->outcome = done->number <= OUTCOME_BLOCKED ? done->number : OUTCOME_FAILED;
	planner->phase = PHASE_ENDED;
	planner->awaited = false;
	event_del(planner->requests);
	return 0;
}

static int leave_root(void *arg, struct error *err)
{
	const struct helper *helper = arg;
	if (helper->views && share_view_enter(err) < 0)
		return -1;
	return privileges_leave_root(&helper->next->ceiling.account, err);
}

static enum var_tmp place_var_tmp(const struct held_plan *old)
{
	const struct plan_path *was = old ? rows_lookup(&old->flat.paths, "/var/tmp") : NULL;
	if (was && was->kind == PATH_PRIVATE)
		return VAR_TMP_IN_MEMORY;
	return old && transition_var_tmp_is_in_use(&old->flat) ? VAR_TMP_ON_DISK
							       : VAR_TMP_BY_POLICY;
}

int planner_start(struct helper *helper, const struct account *account, struct error *err)
{
	const struct held_plan *old = helper->plan;
	struct planner_order order = { *account, old != NULL, helper->checks >= 0,
				       place_var_tmp(old) };
	struct worker_program program = { (const char *[]){ PLANNER_PROGRAM, MONITOR_VERSION,
							    NULL },
					  .prepare = leave_root, .arg = helper };
	if (helper->own_files < 0 &&
	    (helper->own_files = memfd_create("warden-own", MFD_CLOEXEC)) < 0)
		return fail_errno(err, "cannot make a file in memory");
	if (!(helper->next = calloc(1, sizeof(*helper->next))))
		return fail_memory(err);
	helper->next->ceiling.account = *account;
	helper->next->ceiling_file = -1;
	helper->planner = &helper->planners[helper->watcher == &helper->planners[0]];
	if (peer_start(helper->planner, helper, PARTY_PLANNER, &program, err) < 0)
		return -1;
	helper->planner->awaited = true;
	helper->planner->has_view = helper->views;
	/* If it has ended already, the wait says so. */
	if (message_send(helper->planner->worker.channel, &order, sizeof(order), &helper->own_files,
			 1) < 0 &&
	    errno != EPIPE)
		return fail_errno(err, "cannot reach warden-planner");
	return 0;
}

int planner_await(struct helper *helper, struct error *err)
{
	if (helper_await(helper, helper->planner, PLAN_PATIENCE_MS, true, err) == 0)
		return 0;
	/* Most accounts have no share, and their logins do not pay for a mount namespace. */
	if (helper->views && !helper->planner->has_view) {
		struct account account = helper->next->ceiling.account;
		planner_abandon(helper);
		return planner_start(helper, &account, err) < 0 ? -1 : planner_await(helper, err);
	}
	return err->remedy[0] || helper->doomed
		       ? -1
		       : fail_remedy(err,
				     "an administrator can see every fault with \"warden check\"");
}

static void end_watcher(struct helper *helper, const struct watcher_order *order)
{
	struct peer *watcher = helper->watcher;
	struct error err;
	if (watcher->phase == PHASE_WATCH) {
		watcher->phase = PHASE_LAST_LOOK;
		watcher->awaited = true;
		(void)!message_send(watcher->worker.channel, order, sizeof(*order), NULL, 0);
		if (helper_await(helper, watcher, LAST_LOOK_PATIENCE_MS, false, &err) < 0)
			syslog_error(helper->name, &err);
	}
	peer_stop(take_ptr(&helper->watcher));
}

int planner_take_over(struct helper *helper, struct error *err)
{
	/* Before the old watcher's last look, so that no change falls between the two. */
	struct watcher_order order = { clock_real_ns() };
	if (helper->watcher) {
		order.start_ns -= FILE_TICK_NS;
		end_watcher(helper, &order);
	}
	if (!helper->planner || !helper->plan->watches)
		return 0;
	if (helper->planner->phase != PHASE_PLANNED)
		return fail_as(err, &helper->planner->error);
	helper->watcher = take_ptr(&helper->planner);
	helper->watcher->phase = PHASE_WATCH;
	helper->plan->watched = true;
	if (message_send(helper->watcher->worker.channel, &order, sizeof(order), NULL, 0) < 0)
		return fail_errno(err, "cannot start the project's watcher");
	return 0;
}

void held_plan_drop(struct held_plan **plan)
{
	if (!*plan)
		return;
	for (size_t i = 0; i < ARRAY_SIZE((*plan)->memory); i++)
		codec_memory_free(&(*plan)->memory[i]);
	drop_fd(&(*plan)->ceiling_file);
	drop_ptr(plan);
}

void planner_abandon(struct helper *helper)
{
	if (helper->planner)
		peer_stop(take_ptr(&helper->planner));
	services_forget_secrets(&helper->services);
	helper->services.next = NULL;
	held_plan_drop(&helper->next);
}
