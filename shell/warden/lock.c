/* warden stop, lock, unlock, freeze and thaw. A lock is set before the sandbox is told, so that no
 * login slips in between. */
#include "shell/warden/commands.h"

#include "audit/audit.h"
#include "base/child.h"
#include "base/places.h"
#include "base/text.h"
#include "login/account_lock.h"
#include "login/sandbox_lock.h"
#include "os/cgroup.h"
#include "os/privileges.h"
#include "proto/control.h"
#include "shell/warden/subject.h"
#include "traps/journal.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

typedef int account_action(const struct account *account, struct error *err);

static int kill_all(void *arg, struct error *err)
{
	const struct account *account = arg;
	if (privileges_become(account->uid, account->gid, err) < 0)
		return -1;
	return kill(-1, SIGKILL) < 0 && errno != ESRCH ? fail_errno(err, "cannot end its processes")
						       : 0;
}

/* One-shot logins, and what the account ran before it was confined, are in no standing sandbox. And
 * the rest must end even if its helper does not answer. */
int account_stop(const struct account *account, struct error *err)
{
	struct error second;
	bool stopped = control_stop(account->name, err) >= 0 &&
		       account_lock_change(account->name, ACCOUNT_FROZEN, false, err) == 0;
	if (child_run(kill_all, (void *)account, stopped ? err : &second) < 0 || !stopped)
		return -1;
	/* What a killed helper has left, unless a new sandbox stands. */
	AUTO_CLOSE int lock = sandbox_lock_take(account->name, 0, &second);
	if (lock >= 0)
		cgroup_sweep(account->name);
	return 0;
}

static int lock(const struct account *account, struct error *err)
{
	if (account_lock_change(account->name, ACCOUNT_LOCKED, true, err) == 0)
		return account_stop(account, err);
	/* The agent may have filled the disk. */
	struct error second;
	if (account_stop(account, &second) == 0 &&
	    account_lock_change(account->name, ACCOUNT_FROZEN, true, &second) == 0)
		return fail_context(err, "it is stopped and frozen, but only until a reboot");
	return -1;
}

static int unlock(const struct account *account, struct error *err)
{
	return account_lock_change(account->name, ACCOUNT_LOCKED, false, err);
}

/* Fails if a sandbox holds its lock and is not just ending, or if that cannot be told. */
static int check_no_sandbox(const char *name, struct error *err)
{
	AUTO_CLOSE int lock = sandbox_lock_take(name, SANDBOX_LOCK_TIMEOUT_MS, err);
	/* Where the state cannot be made there is none to lock, and so nobody has locked it. */
	return lock >= 0 || errno == ENOSPC || errno == EDQUOT || errno == EROFS ? 0 : -1;
}

int account_freeze(const struct account *account, struct error *err)
{
	AUTO_POLICY struct policy policy = { 0 };
	struct policy_request request = { .account = account, .use = POLICY_ACCOUNT };
	if (policy_load(&policy, &request, err) == 0 &&
	    !settings_number(&policy.values, "require_pam"))
		return fail(err, "use \"warden lock\", which ends its processes",
			    "with require_pam = false, a login may be in no sandbox that can be "
			    "frozen");
	if (account_lock_change(account->name, ACCOUNT_FROZEN, true, err) < 0)
		return -1;
	int told = control_tell(account->name, CONTROL_FREEZE, NULL, err);
	/* With no helper to tell, the lock shows whether there really is no sandbox. */
	if (told > 0 || (told == 0 && check_no_sandbox(account->name, err) == 0))
		return 0;
	struct error second;
	if (account_lock_change(account->name, ACCOUNT_FROZEN, false, &second) < 0)
		(void)command_fail(&second);
	return -1;
}

int account_thaw(const struct account *account, struct error *err)
{
	if (control_tell(account->name, CONTROL_THAW, NULL, err) < 0)
		return -1;
	return account_lock_change(account->name, ACCOUNT_FROZEN, false, err);
}

static int record(const struct account *account, const char *action, struct error *err)
{
	struct audit *audit = audit_new(account, false, err);
	int result = audit ? audit_record(audit, err, "admin", VERDICT_ALLOW, NULL, "action",
					  action, NULL)
			   : -1;
	audit_free(audit);
	return result;
}

/* A watcher leaves its journal unless its last look is complete. */
static int count_left_journals(const char *name, struct error *err)
{
	char path[PATH_MAX];
	text_cut(path, sizeof(path), STATE_DIR "/%s/" JOURNALS_DIR, name);
	AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot open %s", path);
	return run_journal_each_left(dir, NULL, NULL, NULL, err);
}

/* After a stop. BEFORE is how many journals were left before it, or -1. */
static int check_last_look(const char *name, int before, struct error *err)
{
	int left = count_left_journals(name, err);
	if (left <= 0)
		return left < 0 ? fail_context(err,
					       "it is stopped, but its projects may not be clean")
				: 0;
	(void)fail(err,
		   "before you open one, log in to the account while it has that project, which "
		   "cleans up",
		   "it is stopped, but its watcher did not finish, so a project may still hold a "
		   "file that would run outside");
	if (left > before)
		return -1;
	/* An earlier journal may wait for a project that never comes back. */
	(void)fail_context(err, "%s", name);
	warnx("warning: %s", error_line(err).text);
	return 0;
}

static int act_on(const char *name, const char *word, account_action *action, struct error *err)
{
	struct error second;
	struct account account;
	/* A sandbox can outlive its account's confinement, or the account itself. */
	if (subject_confined(name, &account, err) < 0)
		return action == account_stop && control_stop(name, &second) > 0 ? 0 : -1;
	bool stops = action == account_stop || action == lock;
	int before = stops ? count_left_journals(account.name, &second) : 0;
	if (action(&account, err) < 0 || record(&account, word, err) < 0)
		return -1;
	return stops ? check_last_look(account.name, before, err) : 0;
}

/* In an emergency, a fault with one account must not spare the others. */
static int act(int argc, char **argv, account_action *action)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct error err;
	bool all = argc == 2 && strcmp(argv[1], "--all") == 0;
	string_vec names = { all ? NULL : (const char **)argv + 1, all ? 0 : (size_t)argc - 1, 0 };
	bool wrong = argc < 2;
	VEC_EACH (name, &names)
		wrong |= **name == '-';
	if (wrong)
		return command_usage(argv[0]);
	int code = all && subject_all_confined(&arena, &names, &err) < 0 ? command_fail(&err)
									 : EXIT_SUCCESS;
	VEC_EACH (name, &names) {
		if (act_on(*name, argv[0], action, &err) == 0)
			continue;
		if (names.count > 1)
			(void)fail_context(&err, "%s", *name);
		code = command_fail(&err);
	}
	return code;
}

int command_stop(int argc, char **argv)
{
	return act(argc, argv, account_stop);
}

int command_lock(int argc, char **argv)
{
	return act(argc, argv, lock);
}

int command_unlock(int argc, char **argv)
{
	return act(argc, argv, unlock);
}

int command_freeze(int argc, char **argv)
{
	return act(argc, argv, account_freeze);
}

int command_thaw(int argc, char **argv)
{
	return act(argc, argv, account_thaw);
}
