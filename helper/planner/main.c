/* warden-planner VERSION: makes an account's plan for warden-helper, which starts it. It has the
 * account's rights over files, and no others. If the plan has a project to protect, it stays on as
 * warden-watcher. See proto/monitor.h. */
#include "base/text.h"
#include "checkpoint/coverage.h"
#include "helper/planner/open_check.h"
#include "helper/planner/planner.h"
#include "os/privileges.h"
#include "plan/build.h"
#include "plan/directory_names.h"
#include "plan/shares.h"
#include "plan/standing.h"
#include "proto/codec.h"
#include "syscalls/confine.h"
#include "traps/link_watch.h"
#include "traps/own_files.h"
#include "traps/recovery.h"

#include <err.h>
#include <string.h>

static int send_file(enum monitor_kind kind, bool flag, codec_fields *fields,
		     const struct flat_plan *plan, struct error *err)
{
	AUTO_CLOSE int file = codec_write(fields, plan, err);
	return file < 0
		       ? -1
		       : monitor_tell(&(struct monitor_request){ kind, .number = flag }, file, err);
}

static int send_ceiling(const struct flat_plan *ceiling, struct error *err)
{
	return send_file(MONITOR_CEILING, false, codec_ceiling, ceiling, err);
}

static int follow_on(struct plan **plan, bool reloads, struct traps_owner *owner, struct error *err)
{
	struct monitor_request request = { .kind = MONITOR_OPEN_JOURNALS };
	if ((*plan)->traps.roots.count == 0)
		return 0;
	if ((owner->journals = monitor_open(&monitor_helper, &request, -1, err)) < 0)
		return -1;
	return reloads ? recovery_postpone(owner->journals, err) : traps_recover(plan, owner, err);
}

static int mount_share(void *arg, const char *path, size_t closed, struct error *err)
{
	(void)arg;
	struct monitor_request request = { MONITOR_SHARE, (uint32_t)closed, { "" } };
	text_cut(request.text, sizeof(request.text), "%s", path);
	return monitor_helper.ask(monitor_helper.arg, &request, -1, NULL, err);
}

static bool has_any(const struct policy *policy, const char *key)
{
	return settings_list(&policy->values, key)->count > 0;
}

/* Presets aside. */
static bool has_written(const struct policy *policy, const char *key)
{
	VEC_EACH (value, settings_list(&policy->values, key))
		if (value->origin.source != SOURCE_PRESET)
			return true;
	return false;
}

static bool may_check_opens(const struct policy *policy)
{
	return has_written(policy, "filesystem.read") || has_any(policy, "filesystem.hide") ||
	       has_any(policy, "filesystem.share");
}

static bool may_write_trees(const struct policy *policy)
{
	return has_written(policy, "filesystem.write") || has_any(policy, "filesystem.mounts") ||
	       has_any(policy, "filesystem.share");
}

/* Leaves *CHECKS as it is on a host that has no such thing, as in most containers. */
static int open_checks(const struct plan *plan, int *checks, struct error *err)
{
	*checks = monitor_open(&monitor_helper,
			       &(struct monitor_request){ .kind = MONITOR_OPEN_CHECKS }, -1, err);
	if (*checks >= 0)
		return 0;
	if (errno != EPERM && errno != ENOSYS && errno != EINVAL)
		return fail_remedy(err, "raise fs.fanotify.max_user_groups");
	if (plan->flat.shares.count > 0)
		return fail(err, "grant the directory with filesystem.write instead",
			    "cannot share %s: without fanotify, the account's files cannot be told "
			    "from the owner's",
			    plan->flat.shares.items[0]);
	planner_warn("this host has no fanotify, so a file that appears later is bare for a moment "
		     "before it is hidden");
	return 0;
}

static int run(struct plan_stages *stages, struct error *err)
{
	struct planner_order order;
	AUTO_FDS struct message_fds own = { { -1 }, 0 };
	if (message_receive(WORKER_FD, &order, sizeof(order), &own, -1) < 0)
		return fail_errno(err, "cannot hear from warden-helper");
	struct policy_request request = { &order.account, POLICY_ACCOUNT,
					  .monitor = &monitor_helper };
	AUTO_POLICY struct policy policy = { 0 };
	if (privileges_take_file_rights(&order.account, err) < 0 ||
	    policy_load(&policy, &request, err) < 0 || directory_names_look_up(&policy, err) < 0 ||
	    own_files_open(own.fd[0], order.account.uid, err) < 0 ||
	    ((order.checked || may_check_opens(&policy)) && open_check_prepare(err) < 0) ||
	    (may_write_trees(&policy) && link_watch_prepare(syscalls_confine_planner, err) < 0) ||
	    syscalls_confine_planner(err) < 0)
		return -1;
	if (backend_logins_are_one_shot(&policy))
		return monitor_tell(&(struct monitor_request){ .kind = MONITOR_ONE_SHOT }, -1, err);
	if (backend_check_standing(&policy, err) < 0 ||
	    shares_mount(&policy, mount_share, NULL, err) < 0)
		return -1;

	struct traps_owner owner = watcher_owner();
	stages->var_tmp = order.var_tmp;
	stages->is_own = order.reloads ? own_files_has_path : NULL;
	/* Never freed, since a thread uses it to the last. */
	struct plan *plan = plan_in_stages(&policy, stages, err);
	if (!plan || follow_on(&plan, order.reloads, &owner, err) < 0 ||
	    shares_make_placeholders(plan, err) < 0)
		return -1;
	int checks = -1;
	if ((order.checked || plan->late.checks || plan->flat.shares.count > 0) &&
	    open_checks(plan, &checks, err) < 0)
		return -1;
	own_files_use_checks(checks, &plan->flat);
	if (open_check_leases(plan, err) < 0 || link_watch_start(plan, err) < 0)
		return -1;
	VEC_EACH (warning, &plan->warnings)
		planner_warn(*warning);
	bool watches = plan->traps.roots.count > 0 || plan->late.roots.count > 0 || checks >= 0 ||
		       coverage_is_wanted(&plan->policy);
	if (send_file(MONITOR_REFINEMENT, watches, codec_rows, &plan->flat, err) < 0)
		return -1;
	return watches ? watcher_run(plan, &owner, checks, err) : 0;
}

int main(int argc, char **argv)
{
	if (argc != 2 || strcmp(argv[1], MONITOR_VERSION) != 0)
		errx(2, "only a warden-helper of the same version starts this program");
	struct plan_stages stages = { .ceiling = send_ceiling };
	struct monitor_request done = { MONITOR_DONE, .number = OUTCOME_DONE };
	struct error ignored;
	if (run(&stages, &done.done.error) < 0)
		done.number = stages.blocked ? OUTCOME_BLOCKED : OUTCOME_FAILED;
	/* Exit handlers may need calls that the filter refuses. */
	_exit(monitor_tell(&done, -1, &ignored) < 0);
}
