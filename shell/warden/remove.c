/* warden remove NAME */
#include "policy/grants.h"
#include "shell/warden/commands.h"
#include "shell/warden/setup.h"
#include "sys/account.h"
#include "sys/hold.h"
#include "sys/text.h"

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

static int release(const struct account *account, struct error *err)
{
	int member = account_in_group(account, WARDEN_GROUP, err);
	if (member < 0 || (member && tool_run(err, NULL, "/usr/bin/gpasswd", "--delete",
					      account->name, WARDEN_GROUP) < 0))
		return -1;
	return tool_run(err, NULL, USERMOD, "--shell", NOLOGIN, account->name);
}

static int remove_account(const char *name, struct error *err)
{
	struct account account;
	if (account_check_name(name, err) < 0 || account_by_name(name, &account, err) < 0)
		return -1;
	int confined = account_is_confined(&account, err);
	if (confined <= 0)
		return confined < 0 ? -1 : fail(err, NO_REMEDY, "%s is not confined", name);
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
	    hold_change(name, HOLD_LOCKED, false, err) < 0 || release(&account, err) < 0)
		return -1;
	printf("Released %s and closed it to logins. Its files remain in %s.\n"
	       "Once you trust those, open it as an ordinary account with:\n"
	       "  usermod --shell /bin/bash --expiredate '' %s\n",
	       name, account.home, name);
	return setup_sshd(err);
}

int command_remove(int argc, char **argv)
{
	if (argc != 2 || argv[1][0] == '-')
		return command_usage(argv[0]);
	struct error err;
	return remove_account(argv[1], &err) < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
