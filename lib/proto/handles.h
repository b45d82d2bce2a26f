/* Entering a sandbox by its handles: the descriptors of enum join_fd, then its cgroups' member
 * lists. */
#pragma once

#include "proto/control.h"

/* Enters the cgroups whose member lists HANDLES has from FIRST on; fails if it has fewer than
 * FIRST descriptors. The caller must have one thread. Comes before the namespaces, while the host's
 * view is still there. */
MUST_CHECK int handles_join_cgroups(const struct message_fds *handles, size_t first,
				    struct error *err);

/* Moves the caller to the sandbox's "/". Only its children are in the pid namespace. */
MUST_CHECK int handles_enter_namespaces(const struct message_fds *handles, struct error *err);

/* Enters one namespace, unless it is the caller's own network. */
MUST_CHECK int handle_enter(int handle, enum join_fd which, struct error *err);
