#include "helper/guard/git_explain.h"

#include "helper/guard/launch.h"
#include "sys/path.h"
#include "sys/text.h"

#include <err.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* Every change starts with a lock file beside the configuration. Watching for that is exact, where
 * the arguments would not tell: a plain `git checkout NAME` may record an upstream. */
static int watch_for_locks(const char *config)
{
	char dir[PATH_MAX];
	AUTO_CLOSE int watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (watch < 0 || text_format(dir, sizeof(dir), "%s", config) < 0 || !path_cut_name(dir) ||
	    inotify_add_watch(watch, dir, IN_CREATE) < 0)
		return -1;
	return take_fd(&watch);
}

static bool saw_lock(int watch)
{
	_Alignas(struct inotify_event) char events[4096];
	for (ssize_t size; (size = read(watch, events, sizeof(events))) > 0;) {
		for (char *at = events; at < events + size;) {
			const struct inotify_event *event = (const struct inotify_event *)at;
			if (event->len > 0 && strcmp(event->name, "config.lock") == 0)
				return true;
			at += sizeof(*event) + event->len;
		}
	}
	return false;
}

static void explain(const char *config)
{
	struct error note;
	error_set(&note, 0,
		  "name the remote and the branch each time, as in `git push origin BRANCH`, or "
		  "give a setting to one command with `git -c KEY=VALUE`",
		  "git did not save the upstream, remote or setting: %s is read-only in this "
		  "sandbox, because git obeys it outside too",
		  config);
	warnx("%s", error_line(&note).text);
}

/* Passes on the SIGNALS that a process sends. The terminal's reach the child by themselves. */
static int wait_for(pid_t child, const sigset_t *signals)
{
	for (;;) {
		int status = 0;
		pid_t ended = waitpid(child, &status, WNOHANG);
		if (ended < 0)
			err(EXIT_REFUSED, "cannot wait for git");
		if (ended == child)
			return status;
		siginfo_t info;
		if (sigwaitinfo(signals, &info) > 0 && info.si_code == SI_USER)
			kill(child, info.si_signo);
	}
}

static int end_like(int status, const sigset_t *mask)
{
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	(void)setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	(void)signal(WTERMSIG(status), SIG_DFL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}

int git_run_explained(const char *program, char *const *argv, const char *config)
{
	static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	AUTO_CLOSE int watch = watch_for_locks(config);
	if (watch < 0) {
		warn("cannot watch %s, which is read-only here; git will save no setting", config);
		return launch_exec(program, argv);
	}
	sigset_t signals;
	sigset_t mask;
	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
		sigaddset(&signals, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals, &mask);

	pid_t parent = getpid();
	pid_t child = fork();
	if (child < 0)
		err(EXIT_REFUSED, "cannot start git");
	if (child == 0) {
		sigprocmask(SIG_SETMASK, &mask, NULL);
		bool tied = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
		_exit(tied ? launch_exec(program, argv) : EXIT_REFUSED);
	}
	int status = wait_for(child, &signals);
	if (saw_lock(watch))
		explain(config);
	return end_like(status, &mask);
}
