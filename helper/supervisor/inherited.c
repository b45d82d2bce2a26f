/* The helper outlives the login that started it, and serves all the others. */
#include "helper/supervisor/helper.h"

#include "base/child.h"
#include "os/hierarchy.h"
#include "os/privileges.h"

#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* What the helper, and whatever it runs, can still do. */
static const uint64_t capabilities =
	CAPABILITY(CAP_SYS_ADMIN) |    /* namespaces and mounts */
	CAPABILITY(CAP_SYS_CHROOT) |   /* entering a mount namespace */
	CAPABILITY(CAP_DAC_OVERRIDE) | /* reaching a mount point in the account's directories */
	CAPABILITY(CAP_CHOWN) |        /* giving the account the directories that are made for it */
	CAPABILITY(CAP_FOWNER) |       /* and setting their modes */
	CAPABILITY(CAP_SETUID) |       /* leaving root in each child: its uid, */
	CAPABILITY(CAP_SETGID) |       /* its groups, */
	CAPABILITY(CAP_SETPCAP) |      /* and its capabilities */
	CAPABILITY(CAP_KILL) |         /* ending those children */
	CAPABILITY(CAP_NET_ADMIN) |    /* the sandbox's addresses and its redirect */
	CAPABILITY(CAP_NET_BIND_SERVICE) | /* its DNS, and low ports that policy forwards */
	CAPABILITY(CAP_SYS_PTRACE); /* a directory's chmod for sshd's sftp, which is not dumpable */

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

int inherited_shed(const char *name, struct error *err)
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
	if (reset_limits(err) < 0)
		return -1;
	/* Or the end of the first login's session would end the sandbox. */
	if ((hierarchies_have_systemd() ? hierarchies_enter_scope(name, NULL, err)
					: hierarchies_enter_inits(err)) < 0)
		return -1;
	return privileges_keep(capabilities, err);
}
