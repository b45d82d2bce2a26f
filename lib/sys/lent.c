#include "sys/lent.h"

#include "sys/file.h"
#include "sys/mounts.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* Any other socket can be aimed anew, in the network where it was made. */
static bool is_connected_unix_stream(int fd)
{
	struct sockaddr_storage peer = { 0 };
	socklen_t peer_size = sizeof(peer);
	int type = 0;
	socklen_t type_size = sizeof(type);
	return getpeername(fd, (struct sockaddr *)&peer, &peer_size) == 0 &&
	       peer.ss_family == AF_UNIX &&
	       getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 && type == SOCK_STREAM;
}

int lent_check(int fd, struct error *err)
{
	int flags = fcntl(fd, F_GETFL);
	if (flags < 0 && errno == EBADF)
		return 0;
	struct stat st;
	if (flags < 0 || fstat(fd, &st) < 0)
		return fail_errno(err, "cannot inspect descriptor %d", fd);
	bool stream = S_ISREG(st.st_mode) || S_ISFIFO(st.st_mode) || S_ISCHR(st.st_mode) ||
		      (S_ISSOCK(st.st_mode) && is_connected_unix_stream(fd));
	if (stream && !(flags & O_PATH))
		return 0;
	return fail(err, "redirect it to a file, a pipe or a terminal",
		    "descriptor %d is %s, which would lead out of the sandbox", fd,
		    S_ISDIR(st.st_mode)    ? "a directory"
		    : S_ISSOCK(st.st_mode) ? "a socket of the host's network"
					   : "not a stream");
}

bool lent_is_changeable(int fd, uid_t uid)
{
	struct stat st;
	return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY && fstat(fd, &st) == 0 &&
	       S_ISREG(st.st_mode) && st.st_nlink > 0 &&
	       (st.st_uid == uid || (st.st_mode & (S_IWGRP | S_IWOTH)));
}

int lent_make_read_only(int fd, struct error *err)
{
	char path[PATH_MAX] = "";
	AUTO_CLOSE int named = readlink(fd_path(fd).text, path, sizeof(path) - 1) < 0
				       ? -1
				       : file_open_direct(AT_FDCWD, path, O_PATH);
	struct stat lent;
	struct stat found;
	if (named < 0 || fstat(fd, &lent) < 0 || fstat(named, &found) < 0 ||
	    lent.st_dev != found.st_dev || lent.st_ino != found.st_ino)
		return fail(err, "pipe it in instead",
			    "cannot find the file of descriptor %d, to protect it", fd);
	AUTO_CLOSE int tree = mount_copy(named, MOUNT_ATTR_RDONLY);
	AUTO_CLOSE int copy = tree < 0 ? -1 : open(fd_path(tree).text, O_RDONLY | O_CLOEXEC);
	if (copy < 0 || lseek(copy, lseek(fd, 0, SEEK_CUR), SEEK_SET) < 0 || dup2(copy, fd) < 0) {
		(void)fail_errno(err, "cannot protect the file of descriptor %d", fd);
		return fail_remedy(err, "pipe it in instead");
	}
	return 0;
}
