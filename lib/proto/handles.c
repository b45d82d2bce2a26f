#include "proto/handles.h"

#include "base/file.h"

#include <sched.h>
#include <sys/stat.h>

int handles_join_cgroups(const struct message_fds *handles, size_t first, struct error *err)
{
	if (handles->count < first)
		return fail(err, "run \"warden stop\" on the account, to get a new one",
			    "warden-helper sent too few descriptors");
	for (size_t i = first; i < handles->count; i++)
		if (file_write_all(handles->fd[i], "0", 1) < 0)
			return errno == ENODEV
				       ? fail(err, "log in again", "the sandbox has just ended")
				       : fail_errno(err, "cannot enter the sandbox's cgroup");
	return 0;
}

int handle_enter(int handle, enum join_fd which, struct error *err)
{
	static const int kinds[] = {
		[JOIN_NET] = CLONE_NEWNET, [JOIN_IPC] = CLONE_NEWIPC,  [JOIN_UTS] = CLONE_NEWUTS,
		[JOIN_PID] = CLONE_NEWPID, [JOIN_MOUNT] = CLONE_NEWNS,
	};
	/* Only the network can be the host's, and only root may enter that even from within it. */
	struct stat own;
	struct stat wanted;
	if (which == JOIN_NET && stat("/proc/self/ns/net", &own) == 0 &&
	    fstat(handle, &wanted) == 0 && own.st_ino == wanted.st_ino)
		return 0;
	return setns(handle, kinds[which]) < 0 ? fail_errno(err, "cannot enter the sandbox") : 0;
}

int handles_enter_namespaces(const struct message_fds *handles, struct error *err)
{
	for (enum join_fd which = 0; which < JOIN_FILTER; which++)
		if (handle_enter(handles->fd[which], which, err) < 0)
			return -1;
	/* The sandbox's cgroup is then the root of those that programs see. */
	if (handles->count > JOIN_FD_COUNT && unshare(CLONE_NEWCGROUP) < 0)
		return fail_errno(err, "cannot create a cgroup namespace");
	return 0;
}
