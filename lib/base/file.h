/* Whole files, and opening paths that the account may have tampered with. */
#pragma once

#include "base/error.h"

#include <fcntl.h>
#include <sys/types.h>

/* Opens PATH, relative to DIR_FD, following no link in any component and never waiting on a
 * FIFO. With O_PATH | O_NOFOLLOW, a final link is itself opened. Returns a close-on-exec
 * descriptor, or -1 with errno set. */
MUST_CHECK int file_open_direct(int dir_fd, const char *path, int flags);

/* The same for the directory that holds the absolute PATH. */
MUST_CHECK int file_open_parent(const char *path, int flags);

/* Reads the regular file FD, which NAME names in messages, to its end. Returns its bytes and a
 * NUL after them, which the caller frees, or NULL with ERR filled. SIZE may be NULL. */
MUST_CHECK char *file_read_fd(int fd, const char *name, size_t limit, size_t *size,
			      struct error *err);

/* The same for PATH, whose links are followed. Leaves errno ENOENT only if it is missing. */
MUST_CHECK char *file_read(const char *path, size_t limit, size_t *size, struct error *err);

/* Writes all of DATA. Returns 0, or -1 with errno set. */
MUST_CHECK int file_write_all(int fd, const void *data, size_t size);

/* A file in memory that holds DATA and that nobody can change, which the caller owns; or -1. */
MUST_CHECK int file_seal(const void *data, size_t size, struct error *err);

/* Replaces PATH in one step with a file of MODE. The account must not control PATH's directory,
 * unless the caller is that account. A failure leaves the old file. */
MUST_CHECK int file_replace(const char *path, const void *data, size_t size, mode_t mode,
			    struct error *err);

/* The name under /proc by which a call that takes no descriptor reaches FD's own file. */
struct fd_path {
	char text[32];
};
struct fd_path fd_path(int fd);

/* As access(2), which goes by the real uid. A planner's is not the one that it opens files with. */
static inline int file_access(const char *path, int mode)
{
	return faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}
