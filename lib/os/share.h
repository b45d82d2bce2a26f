/* Shares: trees whose owner is, through an idmapped mount, the account. All of this needs root. */
#pragma once

#include "os/account.h"

#include <sys/stat.h>

/* To show a file as root's would take CAP_SETFCAP, so root's have the last id instead. */
#define SHARE_ROOT_ID 4294967294LL

/* The mode by which a planner knows a directory that share_view_add has covered. */
#define SHARE_COVER_MODE (S_ISVTX | 0555)

/* Maps the owner of the host's directory SHARE to ACCOUNT in TREE, a detached copy of SHARE or of a
 * path in it. Refuses what must not be shared. Follows no symlink, and keeps a descriptor for the
 * next call, so call it in a child. */
MUST_CHECK int share_map(int tree, const char *share, const struct account *account,
			 struct error *err);

/* Gives the caller a view: a mount namespace that follows the host's, and is shown to nobody. */
MUST_CHECK int share_view_enter(struct error *err);

struct share_mount {
	int view; /* a view's namespace, or a pidfd of a process in it */
	const char *path;
	size_t closed; /* the length of the first directory above that keeps ACCOUNT out; or 0 */
	const struct account *account;
};

/* A child_step, to be run from the host's namespace. Mounts a share at its own path in the view,
 * after covering the closed directory with an empty one. Does nothing if the path is missing. */
MUST_CHECK int share_view_add(void *share_mount, struct error *err);
