/* warden add NAME [--key FILE] [--kill] */
#include "proto/control.h"
#include "shell/warden/commands.h"
#include "shell/warden/doctor/doctor.h"
#include "shell/warden/firewall.h"
#include "shell/warden/grants_file.h"
#include "shell/warden/setup.h"
#include "shell/warden/state.h"
#include "shell/warden/subject.h"

#include <err.h>
#include <getopt.h>
#include <poll.h>
#include <shadow.h>
#include <stdio.h>
#include <string.h>

#define KILL_POLL_MS 20
#define KILL_POLLS 250

static const char wsh[] = WSH_PROGRAM;

struct request {
	const char *name;
	const char *key_file; /* or NULL */
	bool kills;
};

/* An account that was deleted without `warden remove` has left its files, and perhaps a sandbox. */
static int disinherit(const char *name, struct error *err)
{
	char aside[PATH_MAX];
	if (control_stop(name, err) < 0)
		return -1;
	int found = state_set_aside(name, aside, err);
	if (found > 0)
		printf("An earlier sandbox of %s left files; they are now in %s\n", name, aside);
	return found < 0 ? -1 : 0;
}

static int create(const char *name, struct error *err)
{
	/* A key left by a deleted account of this name must not open the new one. */
	if (keys_forget(name, err) < 0 || grants_forget(name, err) < 0 ||
	    disinherit(name, err) < 0 ||
	    tool_run(err, NULL, USERADD, "--create-home", "--shell", wsh, "--groups", WARDEN_GROUP,
		     name) < 0)
		return -1;
	firewall_update_or_warn();
	printf("Created the confined account %s\n", name);
	return 0;
}

static int check_adoptable(const struct account *account, struct error *err)
{
	const char *caller = getenv("SUDO_USER");
	const char *remedy = "give the agent an account of its own";
	if (account->uid == 0 || strcmp(account->name, PROXY_USER) == 0)
		return fail(err, remedy, "%s cannot be confined", account->name);
	if (caller && strcmp(caller, account->name) == 0)
		return fail(err, remedy, "%s is your own account, and would lose sudo", caller);
	return 0;
}

/* An expiry that an administrator set stays. */
static bool was_released(const struct account *account)
{
	const struct spwd *entry = getspnam(account->name);
	return entry && entry->sp_expire == RELEASED_DAY && strcmp(account->shell, NOLOGIN) == 0;
}

/* Each of those has processes outside, which make its sandbox. */
static bool has_one_shot_logins(const struct account *account)
{
	struct error ignored;
	AUTO_POLICY struct policy policy = { 0 };
	struct policy_request request = { .account = account, .use = POLICY_ACCOUNT };
	return policy_load(&policy, &request, &ignored) == 0 &&
	       !settings_number(&policy.values, "require_pam");
}

/* One that stays outside could act for the agent, by running any file that the agent writes. */
static int refuse_processes(const struct account *account, struct error *err)
{
	long count = processes_find_outside(account->uid, err);
	if (count <= 0)
		return count < 0 ? -1 : 0;
	(void)fail_context(err, "%s", account->name);
	return fail_remedy(err, "end them, or have \"warden add %s --kill\" end all that it runs",
			   account->name);
}

static int end_processes(const struct account *account, struct error *err)
{
	long count = processes_find_outside(account->uid, err);
	if (count <= 0)
		return count < 0 ? -1 : 0;
	if (account_stop(account, err) < 0)
		return -1;
	for (int i = 0; i < KILL_POLLS; i++) {
		count = processes_find_outside(account->uid, err);
		if (count == 0)
			printf("Ended the processes of %s\n", account->name);
		if (count <= 0)
			return count < 0 ? -1 : 0;
		poll(NULL, 0, KILL_POLL_MS);
	}
	return fail_remedy(err, "stop whatever starts them again, such as a systemd unit");
}

static int confine(const struct account *account, bool reopen, struct error *err)
{
	const char *name = account->name;
	int local = subject_is_local(name, err);
	if (local < 0)
		return -1;
	if (local) {
		if (tool_run(err, NULL, USERMOD, "--shell", wsh, "--append", "--groups",
			     WARDEN_GROUP, name) < 0)
			return -1;
		return reopen ? tool_run(err, NULL, USERMOD, "--expiredate", "", name) : 0;
	}
	if (tool_run(err, NULL, GPASSWD, "--add", name, WARDEN_GROUP) < 0)
		return -1;
	if (!shell_is_wsh(account->shell))
		warnx("warning: %s is from a directory service, so its shell stays %s, which also "
		      "runs for a login that skips PAM; set it to %s in the directory",
		      name, account->shell, wsh);
	return 0;
}

static int adopt(const struct account *account, bool kills, struct error *err)
{
	const char *name = account->name;
	bool reopen = was_released(account);
	int confined = account_is_confined(account, err);
	if (confined < 0 || check_adoptable(account, err) < 0)
		return -1;
	bool refuses = !kills && !(confined && has_one_shot_logins(account));
	if ((refuses && refuse_processes(account, err) < 0) ||
	    (!confined && !reopen && disinherit(name, err) < 0) ||
	    confine(account, reopen, err) < 0)
		return -1;
	firewall_update_or_warn();
	/* Only from here on can no login start another. */
	if ((refuses && refuse_processes(account, err) < 0) ||
	    (kills && end_processes(account, err) < 0))
		return fail_context(err, "only new logins are confined");
	printf("%s is confined\n", name);
	return 0;
}

static int warn_of_groups(const struct account *account, struct error *err)
{
	for (const struct dangerous_group *group = dangerous_groups; group->name; group++) {
		int member = account_in_group(account, group->name, err);
		if (member < 0)
			return -1;
		if (member)
			warnx("warning: %s is in the group %s, which %s; take it out with "
			      "\"gpasswd "
			      "--delete %s %s\" (\"usermod --gid\" for a primary group)",
			      account->name, group->name, group->power, account->name, group->name);
	}
	return 0;
}

static int add(const struct request *request, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *name = request->name;
	if (account_check_name(name, err) < 0 || setup_pam_check(err) < 0)
		return -1;
	key_vec keys = { 0 };
	if (request->key_file && keys_read(&arena, request->key_file, name, &keys, err) < 0)
		return -1;

	struct account account;
	bool exists = account_by_name(name, &account, err) == 0;
	if ((!exists && errno != ENOENT) ||
	    (exists ? adopt(&account, request->kills, err) : create(name, err)) < 0 ||
	    account_by_name(name, &account, err) < 0 || warn_of_groups(&account, err) < 0 ||
	    (request->key_file && keys_add(&account, &keys, err) < 0))
		return -1;
	if (request->key_file)
		printf("Log in with: ssh %s@HOST\n", name);
	else if (!exists)
		printf("Let a key log in with: warden key add %s FILE\n", name);
	return setup_sshd(err);
}

int command_add(int argc, char **argv)
{
	static const struct option options[] = { { "key", required_argument, NULL, 'k' },
						 { "kill", no_argument, NULL, 'K' },
						 { 0 } };
	struct request request = { 0 };
	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option == 'K')
			request.kills = true;
		else if (option == 'k' && !request.key_file)
			request.key_file = optarg;
		else
			return command_usage(argv[0]);
	}
	if (optind != argc - 1)
		return command_usage(argv[0]);
	request.name = argv[optind];
	struct error err;
	return add(&request, &err) < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
