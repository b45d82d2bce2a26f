#include "base/platform.h"
#include "os/apparmor.h"
#include "shell/warden/commands.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define ON_LINUX(run) (ON_MACOS ? NULL : (run))

static const struct command {
	const char *name;
	command_main *run;
	bool needs_root;
	const char *arguments;
	const char *summary; /* NULL: for Warden's own use */
} commands[] = {
	{ "setup", ON_LINUX(command_setup), true, "[--undo]", "Prepare this host, or undo that" },
	{ "add", ON_LINUX(command_add), true, "NAME [--key FILE] [--kill]",
	  "Create or adopt a confined account" },
	{ "remove", ON_LINUX(command_remove), true, "NAME",
	  "Release an account, keeping its files" },
	{ "check", command_check, false, "[FILE]", "Validate policy" },
	{ "plan", command_plan, false, "[--account NAME] [--backend NAME] [--json]",
	  "Print what a sandbox would be" },
	{ "explain", command_explain, false,
	  "[--account NAME] [--method METHOD] PATH|HOST[:PORT]|URL",
	  "Say what access something gets, and why" },
	{ "exec", command_exec, false,
	  "[-C DIR] [--config FILE] [--write|--read|--hide PATH]\n"
	  "       [--mount HOST:SANDBOX[:ro]] [--allow HOST] [--network MODE]\n"
	  "       [--command NAME=RULE] [--backend NAME] [--use PROFILE] [--repo OWNER/NAME]\n"
	  "       [--checkpoint] [--quiet] [--dry-run] [--debug] -- COMMAND...",
	  "Run one command in a sandbox of its own" },
	{ "home", command_home, false, "[--list|--remove] [--json] [DIR]",
	  "Show or delete a project's home under exec" },
	{ "secret", command_secret, false, "set|list|remove [ID] [--json]",
	  "Keep a key that sandboxes use but cannot read" },
	{ "use", ON_LINUX(command_use), false,
	  "[NAME] [PROFILE] [--secret ID] [--subscription] [--repo OWNER/NAME] [--remove] [--json]",
	  "Give an account a tool's profile, or list the profiles" },
	{ "share", ON_LINUX(command_share), true, "NAME DIR [--read-only]",
	  "Lend a directory to an account" },
	{ "unshare", ON_LINUX(command_unshare), true, "NAME DIR", "Take it back" },
	{ "checkpoint", command_checkpoint, false,
	  "[NAME] [--label TEXT] [--list] [--remove ID] [--json]",
	  "Save the state of an agent's trees, or list what is saved" },
	{ "diff", command_diff, false, "[NAME] [--since ID|TIME] [--patch] [--json] [-- PATH...]",
	  "Show what has changed since a checkpoint" },
	{ "undo", command_undo, false, "[NAME] [--to ID|TIME] [--yes] [-- PATH...]",
	  "Put a checkpoint back" },
	{ "report", command_report, false, "[NAME] [--since TIME] [--json]",
	  "Sum up what an agent has done" },
	{ "inside", command_inside, false, "", "Exit 0 inside a sandbox and 1 outside" },
	{ "log", command_log, false,
	  "[NAME] [--denied] [--programs] [--since TIME] [--follow] [--json]",
	  "Show the audit log" },
	{ "suggest", command_suggest, false, "[NAME]",
	  "Print rules that would allow what was denied" },
	{ "import", command_import, false,
	  "[--format srt|claude-code|agent-sandbox] [--relative] FILE",
	  "Print another sandbox's settings as policy" },
	{ "reload", ON_LINUX(command_reload), true, "[NAME]", "Apply policy to running sandboxes" },
	{ "stop", ON_LINUX(command_stop), true, "[NAME...] [--all]",
	  "End everything that an account runs" },
	{ "key", ON_LINUX(command_key), true, "list|add|remove NAME [FILE|FINGERPRINT]",
	  "Manage the keys that may log in" },
	{ "doctor", ON_LINUX(command_doctor), true, "[--json]",
	  "Audit every way into each account" },
	{ "status", ON_LINUX(command_status), true, "[NAME] [--json]",
	  "Show what each sandbox is doing" },
	{ "enter", ON_LINUX(command_enter), true, "NAME [-- COMMAND...]",
	  "Run a shell or a command in a sandbox" },
	{ "watch", ON_LINUX(command_watch), true, "[NAME]",
	  "Follow the agents, and answer held requests" },
	{ "allow", ON_LINUX(command_allow), true,
	  "NAME HOST|@GROUP [--for DURATION] [--always] [--remove]",
	  "Allow a host for a while, or for good" },
	{ "deny", ON_LINUX(command_deny), true, "NAME HOST [--for DURATION]",
	  "Block a host for a while" },
	{ "freeze", ON_LINUX(command_freeze), true, "[NAME...] [--all]",
	  "Pause everything that an account runs" },
	{ "thaw", ON_LINUX(command_thaw), true, "[NAME...] [--all]", "Resume it" },
	{ "lock", ON_LINUX(command_lock), true, "[NAME...] [--all]",
	  "Stop an account, and refuse its logins" },
	{ "unlock", ON_LINUX(command_unlock), true, "[NAME...] [--all]", "Let it in again" },
	{ "expire", ON_LINUX(command_expire), true, "NAME", NULL },
	{ "timed-checkpoint", ON_LINUX(command_timed_checkpoint), true, "NAME", NULL },
	{ "notifier", command_notifier, false, "NAME COMMAND", NULL },
	{ "firewall", ON_LINUX(command_firewall), true, "[NAME]", NULL },
	{ "git-settings", ON_LINUX(command_git_settings), true, "QUESTION", NULL },
	{ "login-shell", command_login_shell, false, "ARG0 [ARGUMENT...]", NULL },
};

static const struct command *find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strcmp(commands[i].name, name) == 0)
			return &commands[i];
	return NULL;
}

int command_fail(const struct error *err)
{
	warnx("%s", error_line(err).text);
	return EXIT_FAILURE;
}

static void print_usage(FILE *out, const struct command *command)
{
	fprintf(out, "usage: warden %s%s%s\n", command->name, *command->arguments ? " " : "",
		command->arguments);
}

int command_usage(const char *name)
{
	print_usage(stderr, find(name));
	return EXIT_USAGE;
}

static void print_commands(FILE *out)
{
	fputs("usage: warden COMMAND [ARGUMENT...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].summary && commands[i].run)
			fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
	fputs("\nSee \"warden COMMAND --help\", warden(1) and warden.conf(5).\n", out);
}

static bool asks_help(const char *argument)
{
	return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int dispatch(int argc, char **argv)
{
	if (argc > 0 && (asks_help(argv[0]) || strcmp(argv[0], "help") == 0)) {
		print_commands(stdout);
		return EXIT_SUCCESS;
	}
	if (argc > 0 && strcmp(argv[0], "--version") == 0) {
		puts(PACKAGE_STRING);
		return EXIT_SUCCESS;
	}
	const struct command *command = argc > 0 ? find(argv[0]) : NULL;
	if (!command) {
		if (argc > 0)
			warnx("there is no command \"%s\"", argv[0]);
		print_commands(stderr);
		return EXIT_USAGE;
	}
	if (argc > 1 && command->summary && asks_help(argv[1])) {
		print_usage(stdout, command);
		printf("%s.\n", command->summary);
		return EXIT_SUCCESS;
	}
	if (!command->run) {
		warnx("\"warden %s\" needs Linux; see macOS in reference.md", command->name);
		return EXIT_FAILURE;
	}
	if (command->needs_root && geteuid() != 0) {
		warnx("\"warden %s\" needs root; run it with sudo", command->name);
		return EXIT_FAILURE;
	}
	struct error err;
	bool makes_sandbox = command->run == command_exec || command->run == command_login_shell;
	/* In a sandbox of root's, /proc is read-only. */
	if (!makes_sandbox && apparmor_leave(&err) < 0 && errno != EROFS) {
		warnx("%s", error_line(&err).text);
		return EXIT_FAILURE;
	}
	return command->run(argc, argv);
}

int main(int argc, char **argv)
{
	int code = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		warnx("cannot write to standard output");
		return code == EXIT_SUCCESS ? EXIT_FAILURE : code;
	}
	return code;
}
