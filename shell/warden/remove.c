/* warden remove NAME */
#include "base/text.h"
#include "login/account_lock.h"
#include "os/account.h"
#include "shell/warden/commands.h"
#include "shell/warden/firewall.h"
#include "shell/warden/grants_file.h"
#include "shell/warden/policy_edit.h"
#include "shell/warden/setup.h"
#include "shell/warden/state.h"
#include "shell/warden/subject.h"
#include "shell/warden/tokens.h"

#include <grp.h>
#include <stdio.h>

/* The agent may still hold a key or a password, and it wrote the account's start-up files. An
 * expired account is refused by sshd and cron, which another shell alone would not stop. */
static int close_account(const char *name, struct error *err)
{
	char day[16];
	text_cut(day, sizeof(day), "%d", RELEASED_DAY);
	return tool_run(err, NULL, USERMOD, "--expiredate", day, name);
}

/* Released but not closed, it would be the agent's, unconfined. */
static int check_closable(const char *name, struct error *err)
{
	int local = subject_is_local(name, err);
	if (local != 0)
		return local < 0 ? -1 : 0;
	(void)fail(err, NO_REMEDY, "%s is from a directory service, where Warden cannot close it",
		   name);
	return fail_remedy(err,
			   "run \"warden lock %s\"; to release it too, then disable it in the "
			   "directory, with a shell other than wsh, and run \"gpasswd --delete "
			   "%s " WARDEN_GROUP "\"",
			   name, name);
}

static int release(const struct account *account, struct error *err)
{
	int member = account_in_group(account, WARDEN_GROUP, err);
	if (member < 0 ||
	    (member && tool_run(err, NULL, GPASSWD, "--delete", account->name, WARDEN_GROUP) < 0))
		return -1;
	return tool_run(err, NULL, USERMOD, "--shell", NOLOGIN, account->name);
}

static int hand_over(const struct account *account, const char *aside, struct error *err)
{
	char saved[PATH_MAX];
	int kept = state_keep_checkpoints(account->name, aside, saved, err);
	if (kept > 0)
		printf("Its checkpoints are kept in %s, until you delete that.\n"
		       "To undo its work, add the account and share the directory again.\n",
		       saved);
	if (kept < 0 || state_hand_over(account, aside, saved, err) < 0) {
		(void)fail_context(err, "cannot move the agent's own files to its home");
		return fail_remedy(err, "they are kept in %s, which only root can enter", aside);
	}
	printf("What it had in its own ~/.ssh, ~/.gnupg and /var/tmp is now in %s.\n", saved);
	return 0;
}

/* Returns 0, or 1 if it has reported that some files are not in the home, or -1. */
static int remove_account(const char *name, struct error *err)
{
	struct account account;
	if (account_check_name(name, err) < 0 || account_by_name(name, &account, err) < 0)
		return -1;
	int confined = account_is_confined(&account, err);
	if (confined <= 0)
		return confined < 0 ? -1 : fail(err, NO_REMEDY, "%s is not confined", name);
	if (check_closable(name, err) < 0)
		return -1;
	const struct group *group = getgrnam(WARDEN_GROUP);
	if (group && group->gr_gid == account.gid) {
		(void)fail(err, NO_REMEDY, WARDEN_GROUP " is the primary group of %s", name);
		return fail_remedy(err,
				   "first give it another, and keep it confined, with \"usermod -g "
				   "GROUP -aG " WARDEN_GROUP " %s\"",
				   name);
	}

	/* In this order, the account is confined or closed whichever step fails. */
	if (close_account(name, err) < 0 || keys_remove(&account, NULL, err) < 0 ||
	    account_stop(&account, err) < 0 || grants_forget(name, err) < 0 ||
	    policy_edit_forget(&account, err) < 0 || tokens_forget(&account, NULL, err) < 0 ||
	    account_lock_change(name, ACCOUNT_LOCKED, false, err) < 0)
		return -1;
	char aside[PATH_MAX];
	int has_files = state_set_aside(name, aside, err);
	if (has_files < 0)
		return -1;
	/* Files that cannot be moved are no reason to leave the account half removed. */
	struct error unmoved;
	bool moved = !has_files || hand_over(&account, aside, &unmoved) == 0;
	if (!moved)
		(void)command_fail(&unmoved);
	if (release(&account, err) < 0)
		return -1;
	firewall_update_or_warn();
	printf("Released %s and closed it to logins. Its files remain in %s.\n"
	       "Once you trust those, open it as an ordinary account with:\n"
	       "  usermod --shell /bin/bash --expiredate '' %s\n",
	       name, account.home, name);
	return setup_sshd(err) < 0 ? -1 : !moved;
}

int command_remove(int argc, char **argv)
{
	if (argc != 2 || argv[1][0] == '-')
		return command_usage(argv[0]);
	struct error err;
	int result = remove_account(argv[1], &err);
	if (result < 0)
		return command_fail(&err);
	return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
