/* warden add NAME [--key FILE] */
#include "shell/warden/commands.h"
#include "shell/warden/setup.h"

#include <getopt.h>
#include <shadow.h>
#include <stdio.h>
#include <string.h>

static const char wsh[] = WSH_PROGRAM;

static int create(const char *name, struct error *err)
{
	/* A key left by a deleted account of this name must not open the new one. */
	if (keys_forget(name, err) < 0 || tool_run(err, NULL, USERADD, "--create-home", "--shell",
						   wsh, "--groups", WARDEN_GROUP, name) < 0)
		return -1;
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

static int adopt(const struct account *account, struct error *err)
{
	const char *name = account->name;
	bool reopen = was_released(account);
	int confined = account_is_confined(account, err);
	if (confined < 0 || check_adoptable(account, err) < 0 ||
	    tool_run(err, NULL, USERMOD, "--shell", wsh, "--append", "--groups", WARDEN_GROUP,
		     name) < 0 ||
	    (reopen && tool_run(err, NULL, USERMOD, "--expiredate", "", name) < 0))
		return -1;
	printf("%s is confined%s\n", name,
	       confined || reopen ? "" : " from its next login; what it runs now stays outside");
	return 0;
}

static int add(const char *name, const char *key_file, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	if (account_check_name(name, err) < 0 || setup_pam_check(err) < 0)
		return -1;
	key_vec keys = { 0 };
	if (key_file && keys_read(&arena, key_file, &keys, err) < 0)
		return -1;

	struct account account;
	bool exists = account_by_name(name, &account, err) == 0;
	if ((!exists && errno != ENOENT) ||
	    (exists ? adopt(&account, err) : create(name, err)) < 0 ||
	    (key_file &&
	     (account_by_name(name, &account, err) < 0 || keys_add(&account, &keys, err) < 0)))
		return -1;
	if (key_file)
		printf("Log in with: ssh %s@HOST\n", name);
	else if (!exists)
		printf("Let a key log in with: warden key add %s FILE\n", name);
	return setup_sshd(err);
}

int command_add(int argc, char **argv)
{
	static const struct option options[] = { { "key", required_argument, NULL, 'k' }, { 0 } };
	const char *key_file = NULL;
	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option != 'k' || key_file)
			return command_usage(argv[0]);
		key_file = optarg;
	}
	if (optind != argc - 1)
		return command_usage(argv[0]);
	struct error err;
	return add(argv[optind], key_file, &err) < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
