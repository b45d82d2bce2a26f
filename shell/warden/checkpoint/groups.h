/* The account acts as a share's owner, but lacks that user's other groups. An undo needs them, to
 * give a file back its group and a directory its set-group-ID bit. On Linux. */
#pragma once

#include "policy/policy.h"

/* As root. Leaves a child that serves groups_give, and ends with the caller. */
MUST_CHECK int groups_start(const struct policy *policy, struct error *err);

/* Does nothing unless GID is a group of one of the owners. MODE is set only on a directory. */
void groups_give(int fd, gid_t gid, mode_t mode);
