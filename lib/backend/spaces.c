#include "backend/spaces.h"

#include <sched.h>
#include <sys/stat.h>

int spaces_gain_rights(const struct spaces *spaces, struct error *err)
{
	if (spaces->user >= 0 && setns(spaces->user, CLONE_NEWUSER) < 0)
		return fail_errno(err, "cannot enter the sandbox's user namespace");
	return 0;
}

int spaces_enter(const struct spaces *spaces, enum join_fd which, struct error *err)
{
	/* Only the network can be the host's, and only root may enter that even from within it. */
	struct stat own;
	struct stat wanted;
	if (which == JOIN_NET && stat("/proc/self/ns/net", &own) == 0 &&
	    fstat(spaces->ns[which], &wanted) == 0 && own.st_ino == wanted.st_ino)
		return 0;
	if (setns(spaces->ns[which], 0) < 0)
		return fail_errno(err, "cannot enter the sandbox");
	return 0;
}
