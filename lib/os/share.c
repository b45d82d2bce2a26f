#include "os/share.h"

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "os/mounts.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>

/* The two ids change places, and all others stay. The kernel would let nobody write or delete a
 * file whose owner or group was left out. It takes a map in one write. */
static int write_map(pid_t pid, const char *name, long long owner, long long account)
{
	char path[64];
	long long low = MIN(owner, account);
	long long high = MAX(owner, account);
	const long long ranges[][3] = {
		{ 0, SHARE_ROOT_ID, 1 },   { 1, 1, low - 1 },
		{ low, high, 1 },          { low + 1, low + 1, high - low - 1 },
		{ high, low, high > low }, { high + 1, high + 1, SHARE_ROOT_ID - high - 1 }
	};
	text_cut(path, sizeof(path), "/proc/%d/%s", pid, name);
	FILE *map = fopen(path, "we");
	for (size_t i = 0; map && i < ARRAY_SIZE(ranges); i++)
		if (ranges[i][2] > 0)
			fprintf(map, "%lld %lld %lld\n", ranges[i][0], ranges[i][1], ranges[i][2]);
	return map ? fclose(map) : -1;
}

/* Only a process can make a user namespace. It lasts until that process is reaped. */
static int open_mapping(const struct account *owner, const struct account *account)
{
	char path[64];
	__attribute__((cleanup(child_kill))) pid_t pid =
		(pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
	if (pid == 0)
		_exit(0);
	text_cut(path, sizeof(path), "/proc/%d/ns/user", pid);
	return pid < 0 || write_map(pid, "uid_map", owner->uid, account->uid) < 0 ||
			       write_map(pid, "gid_map", owner->gid, account->gid) < 0
		       ? -1
		       : open(path, O_RDONLY | O_CLOEXEC);
}

int share_map(int tree, const char *share, const struct account *account, struct error *err)
{
	static struct account owner;
	static int mapping = -1;
	struct stat st;
	AUTO_CLOSE int top = file_open_direct(AT_FDCWD, share, O_PATH | O_DIRECTORY);
	if (top < 0 || fstat(top, &st) < 0)
		return fail_errno(err, "cannot open %s", share);
	if (owner.uid != st.st_uid)
		drop_fd(&mapping);
	if ((mapping < 0 && account_by_uid(st.st_uid, &owner, err) < 0) || !owner.uid || !owner.gid)
		return fail(err, "give it to the person who works in it, with chown -R",
			    "it belongs to root, or to no account outside root's group");
	AUTO_FREE char *home = realpath(owner.home, NULL);
	if (home && path_within(home, share))
		return fail(err, "share a project in it", "it holds the whole home of %s",
			    owner.name);
	if (mapping < 0 && (mapping = open_mapping(&owner, account)) < 0)
		return fail_errno(err, "cannot make a user namespace to map its owner");
	struct mount_attr change = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)mapping };
	if (mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof(change)) < 0)
		return fail(err, "move it to ext4, XFS or Btrfs, or grant it with filesystem.write",
			    "its file system, or one that is mounted in it, cannot map owners");
	return 0;
}

int share_view_enter(struct error *err)
{
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return fail_errno(err, "cannot create a mount namespace");
	return 0;
}

int share_view_add(void *share_mount, struct error *err)
{
	const struct share_mount *share = share_mount;
	char closed[PATH_MAX];
	text_cut(closed, sizeof(closed), "%.*s", (int)share->closed, share->path);
	AUTO_CLOSE int top = file_open_direct(AT_FDCWD, share->path, O_PATH | O_DIRECTORY);
	AUTO_CLOSE int tree = top < 0 ? -1 : mount_copy(top, MOUNT_ATTR_NODEV);
	if (top < 0 && (errno == ELOOP || errno == ENOTDIR))
		return fail(err, "name the real path",
			    "it is not a directory, or its path has a symlink");
	if (tree < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot open it");
	if (share_map(tree, share->path, share->account, err) < 0)
		return -1;
	umask(0);
	AUTO_CLOSE int cover = mount_memory(SHARE_COVER_MODE, 0, 0, 0, 0);
	/* setns makes "/" the working directory. */
	if (setns(share->view, CLONE_NEWNS) < 0 ||
	    (*closed && mount_attach_at(cover, AT_FDCWD, closed, S_IFDIR | 0755) < 0) ||
	    mount_attach_at(tree, AT_FDCWD, share->path, S_IFDIR | 0755) < 0)
		return fail_errno(err, "cannot mount it");
	return 0;
}
