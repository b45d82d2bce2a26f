#include "backend/filter_hint.h"

#include "policy/syscalls.h"
#include "sys/child.h"
#include "sys/privileges.h"
#include "sys/text.h"

#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#define PATIENCE_S 1

struct hint {
	const struct account *account;
	int listener;
	int stream;
	const struct seccomp_notif_resp *reply;
	char text[256];
};

static int borrow_stderr(int listener, const struct seccomp_notif *call)
{
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, call->pid, 0);
	/* While the call still waits, its pid cannot have gone to another process. */
	if (process < 0 || ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) < 0)
		return -1;
	return (int)syscall(SYS_pidfd_getfd, process, STDERR_FILENO, 0);
}

static void interrupt(int number)
{
	(void)number;
}

/* The stream is the agent's, so a write may block, and must not carry root's rights: it gets a
 * process of its own, and a deadline. */
static int write_detached(void *arg, struct error *err)
{
	const struct hint *hint = arg;
	const struct account *account = hint->account;
	if (geteuid() == 0 && account->uid != 0 &&
	    privileges_become(account->uid, account->gid, err) < 0)
		return -1;
	pid_t pid = fork();
	if (pid != 0)
		return pid < 0 ? fail_errno(err, "cannot start a process") : 0;

	child_reset_signals();
	struct sigaction wake = { .sa_handler = interrupt };
	if (setsid() >= 0 && dup2(hint->listener, STDIN_FILENO) >= 0 &&
	    dup2(hint->stream, STDERR_FILENO) >= 0 && close_range(STDERR_FILENO + 1, ~0U, 0) == 0 &&
	    sigaction(SIGALRM, &wake, NULL) == 0 && sigaction(SIGPIPE, &wake, NULL) == 0) {
		alarm(PATIENCE_S);
		(void)!write(STDERR_FILENO, hint->text, strlen(hint->text));
		_exit(ioctl(STDIN_FILENO, SECCOMP_IOCTL_NOTIF_SEND, hint->reply) < 0);
	}
	_exit(ioctl(hint->listener, SECCOMP_IOCTL_NOTIF_SEND, hint->reply) < 0);
}

bool filter_hint(const struct account *account, int listener, const struct seccomp_notif *call,
		 const struct seccomp_notif_resp *reply)
{
	AUTO_CLOSE int stream = borrow_stderr(listener, call);
	struct hint hint = {
		.account = account, .listener = listener, .stream = stream, .reply = reply
	};
	text_cut(hint.text, sizeof(hint.text),
		 "warden: %s was refused: namespaces and mounts need syscalls.nested = true\n",
		 syscall_name(call->data.nr).text);
	struct error ignored;
	return stream >= 0 && child_run(write_detached, &hint, &ignored) == 0;
}
