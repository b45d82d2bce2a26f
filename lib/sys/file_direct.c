#include "sys/file.h"

#include "sys/text.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

int file_open_direct(int dir_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC |
				    (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY)),
		.resolve = RESOLVE_NO_SYMLINKS,
	};
	return (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof(how));
}

struct fd_path fd_path(int fd)
{
	struct fd_path path;
	text_cut(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}
