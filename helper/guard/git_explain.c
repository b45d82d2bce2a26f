#include "helper/guard/git_explain.h"

#include "base/path.h"
#include "helper/guard/launch.h"

#include <err.h>
#include <mntent.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct watched {
	int id;
	const char *dir;
};

struct watcher {
	struct arena *arena;
	int fd;
	VEC(struct watched) dirs;
};

static int watch_beside(struct watcher *watcher, const char *config, struct error *err)
{
	if (watcher->fd < 0 && (watcher->fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) < 0)
		return fail_errno(err, "cannot watch for changes to %s", config);
	char *dir = arena_copy(watcher->arena, config, err);
	if (!dir)
		return -1;
	path_cut_name(dir);
	/* One that cannot be watched, and so gets -1, is not a directory that git can use. */
	struct watched entry = { inotify_add_watch(watcher->fd, dir, IN_DELETE), dir };
	return vec_add(watcher->arena, &watcher->dirs, err, entry);
}

/* A change that fails deletes its lock file beside the configuration; the host's, which succeed,
 * rename it. Watching for that is exact, where the arguments would not tell: a plain checkout may
 * record an upstream, and `git submodule update` writes to other repositories. Each protected
 * file is a mount. */
static int watch_configs(struct watcher *watcher, struct error *err)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return fail_errno(err, "cannot list the mounts");
	int result = 0;
	for (const struct mntent *mount; result == 0 && (mount = getmntent(mounts));)
		if (strcmp(path_name(mount->mnt_dir), "config") == 0 && hasmntopt(mount, MNTOPT_RO))
			result = watch_beside(watcher, mount->mnt_dir, err);
	endmntent(mounts);
	return result;
}

/* The directory in which such a lock was deleted, or NULL. */
static const char *find_lock(const struct watcher *watcher)
{
	_Alignas(struct inotify_event) char events[4096];
	for (ssize_t size; (size = read(watcher->fd, events, sizeof(events))) > 0;) {
		for (char *at = events; at < events + size;) {
			const struct inotify_event *event = (const struct inotify_event *)at;
			VEC_EACH (entry, &watcher->dirs)
				if (entry->id == event->wd && event->len > 0 &&
				    strcmp(event->name, "config.lock") == 0)
					return entry->dir;
			at += sizeof(*event) + event->len;
		}
	}
	return NULL;
}

static void explain(const char *dir)
{
	struct error note;
	error_set(
		&note, 0,
		"name the remote and the branch each time, as in `git push origin BRANCH`, or "
		"give a setting to one command with `git -c KEY=VALUE`",
		"git did not save the upstream, remote or setting: %s/config is read-only in this "
		"sandbox, because git obeys it outside too",
		dir);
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

static int run_watched(const char *program, char *const *argv, const struct watcher *watcher,
		       bool only_on_failure)
{
	static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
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
		_exit(tied ? launch_program(program, argv) : EXIT_REFUSED);
	}
	int status = wait_for(child, &signals);
	const char *dir = find_lock(watcher);
	if (dir && (status != 0 || !only_on_failure))
		explain(dir);
	return end_like(status, &mask);
}

int git_run_explained(const char *program, char *const *argv, bool only_on_failure)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct watcher watcher = { .arena = &arena, .fd = -1 };
	struct error fault;
	if (watch_configs(&watcher, &fault) < 0)
		warnx("git may fail to save a setting, and not say why: %s", fault.cause);
	return watcher.dirs.count > 0 ? run_watched(program, argv, &watcher, only_on_failure)
				      : launch_program(program, argv);
}
