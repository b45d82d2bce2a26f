/* Which files an account's standing sandbox has made, for as long as the host does not write them.
 * The owner does not tell: an administrator gives the account the secrets that it is not to read.
 * A file is the sandbox's if the account owned it, and it was new and empty, when the sandbox first
 * opened it. The record is of one size, and what it forgets is the host's. Threads may share it. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct flat_plan;
struct statx;

/* What each of these needs of a file. */
#define OWN_FILES_STATX \
	(STATX_TYPE | STATX_UID | STATX_SIZE | STATX_NLINK | STATX_INO | STATX_BTIME)

/* FD is a file in memory that lasts as long as the sandbox, and is empty at its start. */
MUST_CHECK int own_files_open(int fd, uid_t uid, struct error *err);

/* CHECKS is the fanotify group that reports the sandbox's opens. Without one, the owner decides.
 * It also starts share_writes.h, for PLAN. */
void own_files_use_checks(int checks, const struct flat_plan *plan);

/* The sandbox has opened FILE, which no rule covers under its present name. Returns whether it
 * seems to have just made it. */
bool own_files_note_open(const struct statx *file);

/* Whether FILE, at the host's PATH, is the sandbox's. If so, the group reports the host's writes to
 * it from now on, and each must be passed to own_files_disown. */
bool own_files_claim(const struct statx *file, const char *path);
bool own_files_claim_path(const char *path);

/* The same, by what has been claimed so far. For a planner, which has no group yet. */
bool own_files_has_path(const char *path);

void own_files_disown(const struct statx *file);

/* Has the group ask again about each open of the host's PATH, though it has allowed them all. */
void own_files_check_again(const char *path);

/* own_sockets.c. NETLINK is a sock_diag socket in the sandbox's own network. Without one, no socket
 * in a share is the sandbox's. For one thread. */
void own_sockets_use(int netlink);
bool own_sockets_have(const char *path);

/* Removes those that it has found, and that nobody is bound to now. The next watcher could not tell
 * them from the owner's, and under a mask they would keep a server from starting again. */
void own_sockets_remove_unbound(void);
