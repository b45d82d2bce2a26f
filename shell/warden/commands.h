/* The commands of `warden`, a file each. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

#define EXIT_USAGE 2

/* ARGV[0] is the command's name. Returns the exit code. main has already answered --help, and
 * refused a command that needs root to anyone else. */
typedef int command_main(int argc, char **argv);

command_main command_add, command_allow, command_check, command_deny, command_doctor, command_enter,
	command_exec, command_explain, command_freeze, command_home, command_import, command_inside,
	command_expire, command_key, command_lock, command_log, command_login_shell, command_plan,
	command_reload, command_remove, command_setup, command_status, command_stop,
	command_suggest, command_thaw, command_unlock, command_watch, command_share,
	command_unshare, command_report, command_checkpoint, command_diff, command_undo,
	command_timed_checkpoint, command_notifier, command_secret, command_use, command_firewall,
	command_git_settings;

/* Prints ERR, and is EXIT_FAILURE. */
int command_fail(const struct error *err);

/* Prints the usage of the command NAME, and is EXIT_USAGE. */
int command_usage(const char *name);

/* Prints the faults and warnings of FILE, or if that is NULL of the system's policy, for every
 * confined account. Returns whether there were no faults. */
bool check_policy(const char *file);

struct account;

/* Ends everything that ACCOUNT runs, and lifts a freeze. */
MUST_CHECK int account_stop(const struct account *account, struct error *err);

/* Pauses all that it runs, and refuses logins, until the second is called. */
MUST_CHECK int account_freeze(const struct account *account, struct error *err);
MUST_CHECK int account_thaw(const struct account *account, struct error *err);
