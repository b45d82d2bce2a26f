/* Preloaded under a gVisor that refuses AT_NO_AUTOMOUNT, as Debian 12's does. `ls` and `stat` pass
 * that flag, and gVisor has nothing to automount. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int statx(int dirfd, const char *restrict path, int flags, unsigned int mask,
	  struct statx *restrict buf)
{
	return (int)syscall(SYS_statx, dirfd, path, flags & ~AT_NO_AUTOMOUNT, mask, buf);
}
