/* The helper outlives the login that started it, and serves all the others. */
#include "helper/supervisor/helper.h"

#include "sys/child.h"
#include "sys/file.h"
#include "sys/text.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Those of pid 1, as far as they can be raised: some containers deny that even to root. */
static int reset_limits(struct error *err)
{
	for (unsigned resource = 0; resource < RLIMIT_NLIMITS; resource++) {
		struct rlimit own;
		struct rlimit wanted;
		if (getrlimit(resource, &own) < 0)
			return fail_errno(err, "cannot read a resource limit");
		if (prlimit(1, resource, NULL, &wanted) < 0)
			wanted = own;
		if (resource == RLIMIT_NOFILE)
			wanted.rlim_cur = wanted.rlim_max;
		if (resource == RLIMIT_CORE)
			wanted.rlim_cur = 0;
		if (setrlimit(resource, &wanted) == 0)
			continue;
		own.rlim_cur = wanted.rlim_cur < own.rlim_max ? wanted.rlim_cur : own.rlim_max;
		if (setrlimit(resource, &own) < 0)
			return fail_errno(err, "cannot reset a resource limit");
	}
	return 0;
}

/* LINE is "NUMBER:CONTROLLERS:PATH". A hierarchy that is not mounted, or is read-only as in a
 * container, is left as it is. */
static int join_cgroup(char *line, struct error *err)
{
	strsep(&line, ":");
	const char *controllers = strsep(&line, ":");
	if (!line)
		return 0;
	if (text_starts_with(controllers, "name="))
		controllers += strlen("name=");
	else if (!*controllers && access(CGROUP_ROOT "/unified", F_OK) == 0)
		controllers = "unified";
	char path[PATH_MAX];
	text_cut(path, sizeof(path), CGROUP_ROOT "/%s%s/cgroup.procs", controllers, line);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 ? errno != ENOENT && errno != EROFS : file_write_all(fd, "0", 1) < 0)
		return fail_errno(err, "cannot move to %s", path);
	return 0;
}

/* Or the end of the first login's session would end the sandbox. */
static int leave_cgroups(struct error *err)
{
	AUTO_FREE char *own = file_read("/proc/self/cgroup", 65536, NULL, err);
	AUTO_FREE char *wanted = own ? file_read("/proc/1/cgroup", 65536, NULL, err) : NULL;
	if (!wanted)
		return -1;
	char *own_rest = own;
	char *wanted_rest = wanted;
	for (char *line = NULL; own_rest && (line = strsep(&wanted_rest, "\n"));)
		if (strcmp(line, strsep(&own_rest, "\n")) != 0 && join_cgroup(line, err) < 0)
			return -1;
	return 0;
}

int inherited_shed(struct error *err)
{
	/* su and sudo start it with their caller's real uid, who could then signal it. */
	if (setgroups(0, NULL) < 0 || setresgid(0, 0, 0) < 0 || setresuid(0, 0, 0) < 0)
		return fail_errno(err, "cannot become root");
	umask(022);
	child_reset_signals();
	if (clearenv() != 0 || chdir("/") < 0 || signal(SIGPIPE, SIG_IGN) == SIG_ERR ||
	    (getsid(0) != getpid() && setsid() < 0) ||
	    close_range(CONTROL_LISTENER_FD + 1, ~0U, 0) < 0)
		return fail_errno(err, "cannot leave the login behind");
	/* Speed alone depends on these, and a container may forbid them. */
	cpu_set_t processors;
	(void)setpriority(PRIO_PROCESS, 0, 0);
	if (sched_getaffinity(1, sizeof(processors), &processors) == 0)
		(void)sched_setaffinity(0, sizeof(processors), &processors);
	return reset_limits(err) < 0 ? -1 : leave_cgroups(err);
}
