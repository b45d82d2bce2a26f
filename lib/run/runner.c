#include "run/runner.h"

#include "os/apparmor.h"
#include "os/inherited_fds.h"
#include "os/privileges.h"
#include "proto/filter_load.h"
#include "proto/handles.h"
#include "proto/launch.h"
#include "run/keeper.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

static int become_account(const struct venue *venue, int tty, int proc, struct error *err)
{
	const struct account *account = venue->account;
	if (venue->user_space < 0) {
		if (tty >= 0 && fchown(tty, account->uid, account->gid) < 0)
			return fail_errno(err, "cannot give the pty to %s", account->name);
		return privileges_become_account(account, err);
	}
	/* It is a default, and so no reason to refuse the command. */
	rlim_t processes = (rlim_t)venue->process_rlimit;
	if (processes > 0)
		(void)setrlimit(RLIMIT_NPROC, &(struct rlimit){ processes, processes });
	/* The namespace that owns the mounts knows the caller as root. One within it gives the real
	 * ids back, and no right over those mounts. */
	if (account->uid != 0 && privileges_new_namespace(account->uid, account->gid, 0, err) < 0)
		return -1;
	return apparmor_leave_at(proc, err) < 0 ? -1 : privileges_drop_capabilities(err);
}

static int set_directory_and_environment(const struct command *command, struct error *err)
{
	AUTO_SESSION struct session session = { 0 };
	int inside = session_load(&session, err);
	if (inside <= 0)
		return inside < 0 ? -1 : fail(err, NO_REMEDY, "the sandbox has no session file");
	const char *dir = command->working_dir ? command->working_dir
					       : session_value(&session, SESSION_WORKING_DIR, NULL);
	/* A login goes on from "/", as it would without its home. */
	if (dir && chdir(dir) < 0 && command->environment == ENVIRONMENT_EXEC) {
		(void)fail_errno(err, "the sandbox has no working directory %s", dir);
		return fail_remedy(err, "grant it, or start from another directory");
	}
	const char *temporary = getenv("TMPDIR");
	if ((temporary && access(temporary, W_OK) < 0 && unsetenv("TMPDIR") < 0) ||
	    (dir && setenv("PWD", dir, 1) < 0))
		return fail_errno(err, "cannot set the environment");
	return session_apply_environment(&session, command->environment, err);
}

static int prepare_command(const struct runner *runner, int tty, int proc, struct error *err)
{
	/* A group of its own under the runner's session, or the kernel would not let it stop. */
	if (setpgid(0, 0) < 0 || (tty >= 0 && tcsetpgrp(tty, getpid()) < 0))
		return fail_errno(err, "cannot start a process group");
	if (become_account(runner->venue, tty, proc, err) < 0)
		return -1;
	/* Before any path is followed: /proc/self/fd would lead to the host through it. */
	drop_fd(&proc);
	if (set_directory_and_environment(runner->command, err) < 0)
		return -1;
	if (sigprocmask(SIG_SETMASK, &runner->mask, NULL) < 0)
		return fail_errno(err, "cannot unblock signals");
	return filter_load_reporting(runner->venue->handles->fd[JOIN_FILTER], runner->reports, err);
}

static _Noreturn void exec_command(const struct runner *runner, int tty, int proc)
{
	struct error err;
	if (runner->venue->keeper)
		keeper_fork(runner->venue->keeper, runner->reports);
	if (prepare_command(runner, tty, proc, &err) < 0)
		runner_give_up(runner->reports, &err);
	launch_exec(runner->command->program, runner->command->argv);
}

static int enter(const struct venue *venue, struct error *err)
{
	bool changeable = inherited_fd_is_changeable(STDIN_FILENO, venue->account->uid);
	if (handles_join_cgroups(venue->handles, JOIN_FD_COUNT, err) < 0)
		return -1;
	/* Without root, a mount can be made only from a namespace of one's own. */
	if (venue->user_space >= 0 && (setns(venue->user_space, CLONE_NEWUSER) < 0 ||
				       (changeable && unshare(CLONE_NEWNS) < 0)))
		return fail_errno(err, "cannot enter the sandbox's user namespace");
	if (changeable && inherited_fd_make_read_only(STDIN_FILENO, err) < 0)
		return -1;
	return handles_enter_namespaces(venue->handles, err);
}

/* Returns the command's pid. */
static pid_t start_command(const struct runner *runner, struct error *err)
{
	int tty = -1;
	if (runner_detach(runner, &tty, err) < 0)
		return -1;
	bool one_shot = runner->venue->user_space >= 0;
	AUTO_CLOSE int proc = one_shot ? open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (one_shot && proc < 0)
		return fail_errno(err, "cannot open /proc");
	if (enter(runner->venue, err) < 0)
		return -1;
	pid_t pid = fork();
	if (pid == 0)
		exec_command(runner, tty, proc);
	if (pid < 0)
		return fail_errno(err, "cannot start the command");
	return one_shot && apparmor_leave_at(proc, err) < 0 ? -1 : pid;
}

void runner_main(const struct runner *runner)
{
	struct error err;
	pid_t pid = start_command(runner, &err);
	if (pid < 0)
		runner_give_up(runner->reports, &err);
	/* Among them is init's socket, which must close when the supervisor dies. */
	if (dup2(runner->reports, STDIN_FILENO) < 0 || close_range(STDOUT_FILENO, ~0U, 0) < 0)
		_exit(EXIT_REFUSED);

	sigset_t all;
	sigfillset(&all);
	for (;;) {
		int number = sigwaitinfo(&all, NULL);
		if (number > 0 && number != SIGCHLD)
			runner_pass_on(pid, number);
		struct runner_report report = { .kind = REPORT_STATUS };
		if (waitpid(pid, &report.status, WNOHANG | WUNTRACED) != pid)
			continue;
		(void)!message_send(STDIN_FILENO, &report, sizeof(report), NULL, 0);
		if (!WIFSTOPPED(report.status))
			_exit(EXIT_SUCCESS);
	}
}
