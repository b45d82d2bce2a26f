/* The kernel's mount calls, on descriptors. Each returns -1 with errno set on failure. */
#pragma once

#include "base/scope.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/mount.h>
#include <sys/types.h>

/* A detached copy of the tree at FD, with the MOUNT_ATTR_ flags ATTRIBUTES, nosuid, and private, so
 * that a later mount on the host does not arrive writable. FD is in the caller's namespace. */
MUST_CHECK int mount_copy(int fd, uint64_t attributes);

/* A detached tmpfs: of the kernel's default size if MEGABYTES is 0. */
MUST_CHECK int mount_memory(mode_t mode, uid_t uid, gid_t gid, long long megabytes,
			    long long inodes);

/* Changes the size of the tmpfs whose root is FD. Fails if it holds more than that. */
MUST_CHECK int mount_resize(int fd, long long megabytes, long long inodes);

/* Puts TREE, attached or not, on top of TARGET. */
MUST_CHECK int mount_attach(int tree, int target);

/* Puts TREE on top of PATH, which is opened or made as by mount_point_open with a DIR_MODE of 755.
 */
MUST_CHECK int mount_attach_at(int tree, int dir_fd, const char *path, mode_t makes);

/* Changes the mount whose root is FD; with AT_RECURSIVE in FLAGS, those beneath it too. */
MUST_CHECK int mount_set_writable(int fd, bool writable, unsigned flags);

/* Opens PATH beneath DIR_FD as O_PATH, following no link; a final link is itself opened. Unless
 * MAKES is 0, first creates what is missing: directories of DIR_MODE, and last an empty file or
 * directory of the mode MAKES. */
MUST_CHECK int mount_point_open(int dir_fd, const char *path, mode_t makes, mode_t dir_mode);

/* A socket of TYPE, which the caller owns, bound to NAME in DIR beneath ROOT. Nobody else must be
 * able to write DIR, which is made if need be. -1 with errno set on failure. */
MUST_CHECK int mount_point_bind(int root, const char *dir, const char *name, int type, mode_t mode);
