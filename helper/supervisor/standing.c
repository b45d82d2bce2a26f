/* The life of the sandbox: when it is built, reloaded and ended. */
#include "helper/supervisor/helper.h"

#include "sys/hold.h"

#include <string.h>
#include <syslog.h>

void standing_record(struct helper *helper, const char *event, enum verdict verdict,
		     const char *action, const char *reason)
{
	struct error err;
	if (helper->audit && audit_record(helper->audit, &err, event, verdict, NULL, "action",
					  action, "reason", reason, NULL) < 0)
		syslog(LOG_ERR, "%s: %s", helper->name, error_line(&err).text);
}

bool standing_is_idle(const struct helper *helper)
{
	return helper->sandbox && LIST_EMPTY(&helper->logins) &&
	       !sandbox_is_occupied(helper->sandbox);
}

void standing_end(struct helper *helper, const char *why)
{
	logins_continue(helper);
	if (!helper->sandbox) {
		logins_clear(helper);
		return;
	}
	sandbox_hang_up(helper->sandbox);
	logins_continue(helper);
	sandbox_free(take_ptr(&helper->sandbox));
	logins_clear(helper);
	standing_record(helper, "sandbox", VERDICT_ALLOW, "stop", why);
}

static void on_broken(void *arg, const struct error *why)
{
	struct helper *helper = arg;
	syslog(LOG_ERR, "%s: ending the sandbox: %s", helper->name, error_line(why).text);
	sandbox_free(take_ptr(&helper->sandbox));
	logins_clear(helper);
	standing_record(helper, "sandbox", VERDICT_DENY, "stop", why->cause);
}

enum outcome {
	POLICY_FAULTY,   /* in its text */
	POLICY_SOUND,    /* though there may still be no plan */
	POLICY_ONE_SHOT, /* wsh makes the plan */
};

static struct plan *make_plan(const struct account *account, enum outcome *outcome,
			      struct error *err)
{
	struct policy_request request = { .account = account, .use = POLICY_ACCOUNT };
	AUTO_POLICY struct policy policy = { 0 };
	*outcome = policy_load(&policy, &request, err) == 0 ? POLICY_SOUND : POLICY_FAULTY;
	if (*outcome == POLICY_SOUND && backend_logins_are_one_shot(&policy)) {
		*outcome = POLICY_ONE_SHOT;
		(void)fail(err, "run \"warden stop\"", "backend changes only at a restart");
		return NULL;
	}
	struct plan *plan = *outcome == POLICY_SOUND ? backend_plan_login(&policy, err) : NULL;
	if (!plan && !err->remedy[0])
		(void)fail_remedy(err,
				  "an administrator can see every fault with \"warden check\"");
	for (size_t i = 0; plan && i < plan->warnings.count; i++)
		syslog(LOG_WARNING, "%s: %s", account->name, plan->warnings.items[i]);
	return plan;
}

/* Returns as standing_ensure does. */
static int start(struct helper *helper, const struct account *account, struct error *err)
{
	struct supervisor supervisor = { helper->base, helper->audit, on_broken, helper, NULL };
	enum outcome outcome = POLICY_FAULTY;
	struct plan *plan = make_plan(account, &outcome, err);
	if (outcome == POLICY_ONE_SHOT)
		return 0;
	helper->sandbox = plan ? sandbox_new(plan, &supervisor, err) : NULL;
	if (!helper->sandbox)
		return -1;
	helper->generation++;
	helper->started = time(NULL);
	standing_record(helper, "sandbox", VERDICT_ALLOW, "start", NULL);
	return 1;
}

int standing_ensure(struct helper *helper, uid_t uid, struct error *err)
{
	struct account account;
	if (account_by_name(helper->name, &account, err) < 0)
		return -1;
	if (account.uid != uid || uid == 0)
		return fail(err, NO_REMEDY, "%s does not have the uid %u, or is root", account.name,
			    uid);
	if ((!helper->audit && !(helper->audit = audit_new(&account, false, err))) ||
	    hold_check(helper->name, err) < 0)
		return -1;

	unsigned long long stamp = policy_stamp();
	if (helper->sandbox) {
		const struct account *was = &sandbox_plan(helper->sandbox)->policy.account;
		bool changed = stamp != helper->stamp || was->gid != account.gid ||
			       strcmp(was->home, account.home) != 0;
		if (was->uid != uid)
			standing_end(helper, "the account's uid changed");
		else if (changed && standing_is_idle(helper))
			standing_end(helper, "it was idle, and its policy changed");
	}
	if (helper->sandbox)
		return 1;
	helper->applied = helper->stamp = stamp;
	return start(helper, &account, err);
}

int standing_reload(struct helper *helper, struct error *err)
{
	*err = (struct error){ 0 };
	if (!helper->sandbox && !LIST_EMPTY(&helper->logins))
		(void)fail(err, "\"warden stop\" ends them",
			   "open logins have one-shot sandboxes, and keep their policy");
	if (!helper->sandbox)
		return 0;
	unsigned long long stamp = policy_stamp();
	struct account account = sandbox_plan(helper->sandbox)->policy.account;
	enum outcome outcome = POLICY_FAULTY;
	struct plan *plan = make_plan(&account, &outcome, err);
	enum reload_result result =
		plan ? sandbox_reload(helper->sandbox, plan, err) : RELOAD_REFUSED;
	/* The administrator now knows of a bad policy, and was promised that the old one stays. A
	 * sound one that is not all in force is tried again when the sandbox is next idle. */
	if (outcome == POLICY_FAULTY || result == RELOAD_DONE)
		helper->stamp = stamp;
	if (result == RELOAD_DONE)
		helper->applied = stamp;
	bool applied = result == RELOAD_DONE || result == RELOAD_PARTLY;
	standing_record(helper, "admin", applied ? VERDICT_ALLOW : VERDICT_DENY, "reload",
			err->cause[0] ? err->cause : NULL);
	if (result == RELOAD_REFUSED)
		return fail_context(err, "the old policy stays in force");
	if (result != RELOAD_BROKEN)
		return 0;
	on_broken(helper, err);
	return fail_context(err, "the sandbox was ended, because the reload failed half-way");
}
