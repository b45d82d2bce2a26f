/* What Linux can tell of a file in a share. */
#include "traps/share_writes.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* The kernel gives no lease for reading on such a file. It gives none at all but to the owner. */
bool share_file_has_writer(int fd)
{
	/* A writer that comes meanwhile raises a signal, and this one is ignored by default. */
	if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
		return fcntl(fd, F_SETLEASE, F_UNLCK) < 0;
	return errno == EAGAIN || faccessat(fd, "", W_OK, AT_EACCESS | AT_EMPTY_PATH) == 0;
}

int share_file_identify(int fd, struct identity *file)
{
	struct statx facts;
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_BTIME | STATX_CTIME,
		  &facts) < 0)
		return -1;
	*file = (struct identity){ makedev(facts.stx_dev_major, facts.stx_dev_minor), facts.stx_ino,
				   TIME_NS(facts.stx_btime), TIME_NS(facts.stx_ctime) };
	return 0;
}

void share_writes_guard_path(const char *path)
{
	struct identity file;
	AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, path, O_PATH);
	if (share_file_identify(fd, &file) == 0)
		share_writes_guard(&file);
}
