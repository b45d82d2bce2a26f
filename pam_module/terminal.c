#include "pam_module/terminal.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <linux/major.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <syslog.h>

#define COMMAND_LINE_LIMIT ((size_t)4 << 20)
/* After the join /proc does not list this process. A pty on a higher descriptor does not count. */
#define FD_LIMIT 1024
#define OWN_STDIN "/dev/fd/0"

/* What is left to do when the service forks. The handlers of a fork take no argument. */
static bool sudo;
static bool needs_pty; /* one more than it had at the join */
static unsigned ptys_at_join;
static struct error refusal;
static char *terminal_name;

static bool holds_pty_slave(unsigned number)
{
	struct stat st;
	for (int fd = STDERR_FILENO + 1; fd < FD_LIMIT; fd++)
		if (fstat(fd, &st) == 0 && st.st_rdev == makedev(UNIX98_PTY_SLAVE_MAJOR, number))
			return true;
	return false;
}

/* Those of which the service holds both ends. A master alone may be inherited. */
static unsigned count_ptys(void)
{
	unsigned count = 0;
	unsigned number = 0;
	for (int fd = STDERR_FILENO + 1; fd < FD_LIMIT; fd++)
		count += isatty(fd) && ioctl(fd, TIOCGPTN, &number) == 0 && holds_pty_slave(number);
	return count;
}

/* Only spares a plain "su - agent" the join. Whether su makes a pty is seen when it forks. */
static bool may_ask_for_pty(void)
{
	struct error err;
	size_t size = 0;
	AUTO_FREE char *words = file_read("/proc/self/cmdline", COMMAND_LINE_LIMIT, &size, &err);
	for (size_t at = 0; words && at < size; at += strlen(words + at) + 1)
		if (words[at] == '-' && strpbrk(words + at, "Pp"))
			return true;
	return false;
}

/* sudo 1.9.17 and sudo-rs put their pty only in place of a terminal that has them in its
 * foreground. They pass any other on as it is. */
static bool is_in_foreground(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (isatty(fd) && tcgetpgrp(fd) != getpgrp())
			return false;
	return true;
}

static bool keeps_terminal_apart(const char *service)
{
	/* These give every command a new session and streams, even when run from a terminal. */
	static const char *const daemons[] = { "sshd", "cron", "crond", NULL };
	static const char *const logins[] = { "login", "remote", NULL };
	/* login's terminal is its own, and is hung up before the next login on it. */
	bool owns = text_is_among(service, logins) && getsid(0) == getpid();
	terminal_name = owns ? ttyname(STDIN_FILENO) : NULL;
	return owns || text_is_among(service, daemons);
}

int terminal_withhold(const struct login *login, struct error *err)
{
	static const char *const sudos[] = { "sudo", "sudo-i", NULL };
	static const char *const sus[] = { "su", "su-l", "runuser", "runuser-l", NULL };
	AUTO_CLOSE int controlling = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (controlling < 0 && errno != ENXIO && errno != ENOENT)
		return fail_errno(err, "cannot inspect the caller's terminal");
	bool inherited = isatty(STDIN_FILENO) || isatty(STDOUT_FILENO) || isatty(STDERR_FILENO);
	if ((controlling < 0 && !inherited) || keeps_terminal_apart(login->service))
		return 0;
	sudo = text_is_among(login->service, sudos) && is_in_foreground();
	/* sudo with use_pty has made the command's pty by now, and sudo-rs has not. */
	ptys_at_join = sudo ? 0 : count_ptys();
	if (!inherited && !(sudo && count_ptys() > 0))
		return ioctl(controlling, TIOCNOTTY) < 0
			       ? fail_errno(err, "cannot give up the caller's terminal")
			       : 0;
	(void)fail(&refusal, NO_REMEDY,
		   "the PAM service %s would lend the sandbox this terminal, and what you type",
		   login->service);
	(void)fail_remedy(&refusal,
			  "run \"warden enter %s\" as root, or give it a pty of its own: su --pty, "
			  "or sudo with use_pty and in the foreground",
			  login->account.name);
	/* su, runuser and sudo-rs make theirs between the join and the fork. */
	needs_pty = sudo || (text_is_among(login->service, sus) && may_ask_for_pty());
	return needs_pty ? 0 : fail_as(err, &refusal);
}

/* PAM has no way left to refuse, so this ends the service before it has a child. sudo may have lost
 * the foreground during the join. */
static void require_pty(void)
{
	if (needs_pty && (count_ptys() <= ptys_at_join || (sudo && !is_in_foreground()))) {
		syslog(LOG_AUTHPRIV | LOG_ERR, "refused: %s", error_line(&refusal).text);
		dprintf(STDERR_FILENO, "warden: refused: %s\n", error_line(&refusal).text);
		_exit(EXIT_FAILURE);
	}
	needs_pty = false;
}

/* In its child, util-linux's login opens its terminal again, by the name in ttyname's buffer. In
 * the sandbox that name is missing, or is a pty of the agent's. The parent keeps the real name,
 * for its records. */
static void rename_terminal(void)
{
	if (terminal_name && strlen(terminal_name) >= strlen(OWN_STDIN))
		memcpy(terminal_name, OWN_STDIN, sizeof(OWN_STDIN));
}

int terminal_await_fork(struct error *err)
{
	return pthread_atfork(require_pty, NULL, rename_terminal) != 0 ? fail_memory(err) : 0;
}
