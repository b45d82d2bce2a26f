#include "os/mounts.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

int mount_copy(int fd, uint64_t attributes)
{
	AUTO_CLOSE int tree = open_tree(
		fd, "", AT_EMPTY_PATH | AT_RECURSIVE | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	struct mount_attr change = { .attr_set = attributes | MOUNT_ATTR_NOSUID,
				     .propagation = MS_PRIVATE };
	if (tree < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof(change)) < 0)
		return -1;
	return take_fd(&tree);
}

static int set_size(int context, long long megabytes, long long inodes)
{
	char size[32];
	char count[32];
	text_cut(size, sizeof(size), "%lldm", megabytes);
	text_cut(count, sizeof(count), "%lld", inodes);
	if (fsconfig(context, FSCONFIG_SET_STRING, "size", size, 0) < 0)
		return -1;
	return fsconfig(context, FSCONFIG_SET_STRING, "nr_inodes", count, 0);
}

int mount_memory(mode_t mode, uid_t uid, gid_t gid, long long megabytes, long long inodes)
{
	AUTO_CLOSE int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
	char permissions[16];
	text_cut(permissions, sizeof(permissions), "%o", mode & ALLPERMS);
	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "source", "tmpfs", 0) < 0 ||
	    fsconfig(context, FSCONFIG_SET_STRING, "mode", permissions, 0) < 0 ||
	    (megabytes > 0 && set_size(context, megabytes, inodes) < 0) ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	AUTO_CLOSE int tree =
		fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
	if (tree < 0 || fchownat(tree, "", uid, gid, AT_EMPTY_PATH) < 0)
		return -1;
	return take_fd(&tree);
}

int mount_resize(int fd, long long megabytes, long long inodes)
{
	AUTO_CLOSE int context = fspick(fd, "", FSPICK_EMPTY_PATH | FSPICK_CLOEXEC);
	if (context < 0 || set_size(context, megabytes, inodes) < 0)
		return -1;
	return fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
}

int mount_attach(int tree, int target)
{
	return move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int mount_attach_at(int tree, int dir_fd, const char *path, mode_t makes)
{
	AUTO_CLOSE int target = mount_point_open(dir_fd, path, makes, 0755);
	return target < 0 ? -1 : mount_attach(tree, target);
}

int mount_set_writable(int fd, bool writable, unsigned flags)
{
	struct mount_attr change = { .attr_set = writable ? 0 : MOUNT_ATTR_RDONLY,
				     .attr_clr = writable ? MOUNT_ATTR_RDONLY : 0 };
	return mount_setattr(fd, "", AT_EMPTY_PATH | flags, &change, sizeof(change));
}

int mount_point_bind(int root, const char *dir, const char *name, int type, mode_t mode)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int above = mount_point_open(root, dir, S_IFDIR, 0755);
	AUTO_CLOSE int fd =
		above < 0 ? -1 : socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	text_cut(address.sun_path, sizeof(address.sun_path), "%s/%s", fd_path(above).text, name);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    chmod(address.sun_path, mode) < 0)
		return -1;
	return take_fd(&fd);
}
