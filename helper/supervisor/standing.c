/* The life of the sandbox: when it is built, reloaded and ended. */
#include "base/path.h"
#include "base/syslog.h"
#include "helper/supervisor/helper.h"
#include "login/account_lock.h"
#include "os/root_files.h"

static void record(struct helper *helper, const char *event, enum verdict verdict,
		   const char *action, const char *reason)
{
	broker_note(helper,
		    monitor_record(event, verdict, NULL, "action", action, "reason", reason, NULL));
}

void standing_doom(struct helper *helper, enum verdict verdict, const char *why)
{
	if (helper->doomed)
		return;
	helper->doomed = true;
	helper->doom_verdict = verdict;
	(void)fail(&helper->doom, "log in again", "%s", why);
}

void standing_break(void *arg, const struct error *why)
{
	struct helper *helper = arg;
	if (!helper->doomed)
		syslog_send(LOG_ERR, "%s: ending the sandbox: %s", helper->name,
			    error_line(why).text);
	standing_doom(helper, VERDICT_DENY, why->cause);
}

void standing_end(struct helper *helper)
{
	bool stood = helper->plan != NULL;
	logins_continue(helper);
	if (stood && helper->doom_verdict == VERDICT_ALLOW) {
		sandbox_hang_up(helper->sandbox);
		logins_continue(helper);
	}
	transition_tear_down(helper);
	logins_clear(helper);
	if (stood)
		record(helper, "sandbox", helper->doom_verdict, "stop", helper->doom.cause);
	broker_finish(helper);
	helper->doomed = false;
}

/* `warden` updates the host's nftables table while the plan is made. No login fails with it. */
static void update_firewall(struct helper *helper, struct error *err)
{
	if (service_start_warden(&helper->services.nft, "firewall", helper->name, NULL, err) < 0)
		syslog_error(helper->name, err);
}

/* Returns as standing_ensure does. */
static int start(struct helper *helper, const struct account *account, struct error *err)
{
	/* Before the files are read, so that a change in between shows at the next login. */
	unsigned long long stamp = root_files_stamp(account);
	helper->stale = false;
	update_firewall(helper, err);
	bool planned = planner_start(helper, account, err) == 0 &&
		       broker_ensure(helper, err) == 0 && planner_await(helper, err) == 0;
	bool one_shot = planned && helper->next->one_shot;
	/* These use the host's network. The channel closes once the table does not block them. */
	if (planned && (one_shot || helper->next->flat.shares_network) && helper->services.nft.pid)
		(void)!worker_result(helper->services.nft.channel, FIREWALL_WAIT_MS, err);
	if (!planned || one_shot || transition_start(helper, err) < 0) {
		transition_tear_down(helper);
		return one_shot ? 0 : -1;
	}
	planner_abandon(helper);
	helper->applied = stamp;
	helper->generation++;
	helper->started = time(NULL);
	record(helper, "sandbox", VERDICT_ALLOW, "start", NULL);
	*err = (struct error){ 0 };
	return 1;
}

enum reload_cause {
	RELOAD_ASKED,    /* by an administrator, who is told what is left for a restart */
	RELOAD_AT_LOGIN, /* nobody chose a mix of two policies, so it is all or nothing */
};

/* Fills ERR as transition_reload does. *BLOCKED tells whether the account's files are in the way.
 */
static enum reload_result reload(struct helper *helper, const struct account *account,
				 enum reload_cause cause, bool *blocked, struct error *err)
{
	unsigned long long stamp = root_files_stamp(account);
	enum reload_result result = RELOAD_REFUSED;
	helper->stale = false;
	update_firewall(helper, err);
	if (planner_start(helper, account, err) < 0 || planner_await(helper, err) < 0)
		*blocked = helper->planner && (helper->planner->outcome == OUTCOME_BLOCKED ||
					       helper->next->ceiling_file >= 0);
	else if (helper->next->one_shot)
		(void)fail(err, "run \"warden stop\"", "backend changes only at a restart");
	else
		result = transition_reload(helper, cause == RELOAD_AT_LOGIN, err);
	planner_abandon(helper);
	bool applied = result == RELOAD_DONE || result == RELOAD_PARTLY;
	if (applied)
		helper->applied = result == RELOAD_DONE ? stamp : 0;
	record(helper, cause == RELOAD_ASKED ? "admin" : "sandbox",
	       applied ? VERDICT_ALLOW : VERDICT_DENY, "reload", err->cause);
	if (result == RELOAD_BROKEN)
		standing_break(helper, err);
	if (helper->doomed && !applied)
		(void)fail_context(err, "the sandbox was ended in the midst of the reload");
	return result;
}

/* A policy that is not in force is tried again at each login: its fault may be in the host's files,
 * and each login is to be told. If they are the account's, it must not keep a revoked grant by
 * that, and is refused. */
static int catch_up(struct helper *helper, const struct account *account, struct error *notice)
{
	bool blocked = false;
	enum reload_result result = reload(helper, account, RELOAD_AT_LOGIN, &blocked, notice);
	if (blocked)
		return fail_context(notice, "the changed policy cannot be applied");
	if (helper->doomed || !notice->cause[0])
		return 0;
	(void)fail_context(notice, result == RELOAD_REFUSED ? "the old policy stays in force"
							    : "reloaded the policy");
	syslog_send(LOG_WARNING, "%s: %s", helper->name, error_line(notice).text);
	/* What is left to say is about the processes that were already there. */
	if (result == RELOAD_DONE)
		*notice = (struct error){ 0 };
	return 0;
}

bool standing_is_outdated(void)
{
	char path[PATH_MAX] = "";
	return readlink("/proc/self/exe", path, sizeof(path) - 1) > 0 && path_cut_deleted(path);
}

static bool is_idle(const struct helper *helper)
{
	return helper->plan && LIST_EMPTY(&helper->logins) &&
	       sandbox_count_processes(helper->sandbox) == 0;
}

void standing_refresh(struct helper *helper)
{
	const struct account account = helper->plan->flat.account;
	struct error notice;
	/* If this fails, the next login tries again, and is told. */
	helper->applied = 0;
	if (catch_up(helper, &account, &notice) < 0)
		syslog_error(helper->name, &notice);
}

int standing_ensure(struct helper *helper, uid_t uid, struct error *err)
{
	struct account account;
	if (account_by_name(helper->name, &account, err) < 0)
		return -1;
	if (account.uid != uid || uid == 0)
		return fail(err, NO_REMEDY, "%s does not have the uid %u, or is root", account.name,
			    uid);
	if (account_lock_check(helper->name, err) < 0)
		return -1;
	*err = (struct error){ 0 };
	if (helper->plan && helper->plan->flat.account.uid != uid)
		standing_doom(helper, VERDICT_ALLOW, "the account's uid changed");
	/* The login then finds no helper, and starts the new one. */
	if (!helper->busy && standing_is_outdated() && is_idle(helper)) {
		standing_doom(helper, VERDICT_ALLOW, "it was idle, and Warden has been upgraded");
		helper->terminated = true;
	}
	if (helper->plan && !helper->doomed && !helper->stale &&
	    root_files_stamp(&account) == helper->applied)
		return 1;
	if (helper->busy || helper->doomed)
		return REQUEST_LATER;
	if (!helper->plan)
		return start(helper, &account, err);
	if (catch_up(helper, &account, err) < 0)
		return -1;
	return helper->doomed ? REQUEST_LATER : 1;
}

/* It also cuts short a start or a reload that is under way. */
int handle_stop(struct request *request, struct error *err)
{
	(void)err;
	standing_doom(request->helper, VERDICT_ALLOW, "an administrator stopped it");
	if (request->helper->busy)
		return REQUEST_LATER;
	standing_end(request->helper);
	return 0;
}

int handle_retire(struct request *request, struct error *err)
{
	(void)err;
	struct helper *helper = request->helper;
	if (is_idle(helper)) {
		standing_doom(helper, VERDICT_ALLOW, "it was idle, and no longer needed");
		standing_end(helper);
	}
	return 0;
}

int handle_reload(struct request *request, struct error *err)
{
	struct helper *helper = request->helper;
	if (!helper->plan && !LIST_EMPTY(&helper->logins))
		(void)fail(err, "\"warden stop\" ends them",
			   "open logins have one-shot sandboxes, and keep their policy");
	if (!helper->plan)
		return 0;
	/* The sandbox's own record serves if the account has gone, or is another by now. */
	const struct account was = helper->plan->flat.account;
	struct account now;
	bool same = account_by_name(helper->name, &now, err) == 0 && now.uid == was.uid;
	bool blocked = false;
	enum reload_result result = reload(helper, same ? &now : &was, RELOAD_ASKED, &blocked, err);
	if (result == RELOAD_REFUSED && !helper->doomed)
		return fail_context(err, "the old policy stays in force");
	return result == RELOAD_DONE || result == RELOAD_PARTLY ? 0 : -1;
}

int handle_freezer(struct request *request, struct error *err)
{
	const struct helper *helper = request->helper;
	bool freezes = request->control->kind == CONTROL_FREEZE;
	/* The login that waits for this start has been let in already. */
	if (helper->busy && (!helper->plan || !helper->sandbox))
		return REQUEST_LATER;
	if (!helper->plan && freezes && !LIST_EMPTY(&helper->logins))
		return fail(err, "use \"warden lock\", which ends its processes",
			    "open logins have one-shot sandboxes, which cannot be frozen");
	return helper->plan ? cgroup_freeze(helper->cgroup, freezes, err) : 0;
}

int handle_grants(struct request *request, struct error *err)
{
	return request->helper->plan ? broker_ask(request->helper, BROKER_GRANTS, -1, err) : 0;
}
