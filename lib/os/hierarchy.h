/* The host's cgroup hierarchies, of either version, and a place in them that Warden may manage. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>

#define HIERARCHY_LIMIT 16

struct hierarchy {
	char controllers[64]; /* as ",cpu,cpuacct,"; empty for version 2 */
	char dir[PATH_MAX];   /* of one cgroup */
};

struct hierarchies {
	struct hierarchy items[HIERARCHY_LIMIT];
	size_t count;
};

/* The cgroups under which the caller may make others: its own, or the scope around that. */
MUST_CHECK int hierarchies_own(struct hierarchies *own, struct error *err);

/* Those that FILE, a /proc/PID/cgroup, lists and that are mounted. */
MUST_CHECK int hierarchies_read(const char *file, struct hierarchies *out, struct error *err);

/* Without systemd, standing sandboxes have their cgroups in those of pid 1. */
#define INIT_CGROUPS "/proc/1/cgroup"

/* Whether systemd manages the host's cgroups. */
bool hierarchies_have_systemd(void);

/* Has the caller moved into UNIT, where it lacks the right to move itself. */
typedef int hierarchy_mover(const char *unit, struct error *err);

/* Moves the caller into a new systemd scope, named after NAME, that is delegated to it: the system
 * manager's for root, and otherwise the user's. Blocks until systemd answers. MOVER may be NULL. */
MUST_CHECK int hierarchies_enter_scope(const char *name, hierarchy_mover *mover, struct error *err);

/* Moves the caller into the cgroups of pid 1, where they are mounted and writable. */
MUST_CHECK int hierarchies_enter_inits(struct error *err);

/* Opens the file NAME of the cgroup DIR, close-on-exec. Returns -1 with errno set on failure:
 * ENOENT if DIR is empty. */
MUST_CHECK int cgroup_open_in(const char *dir, const char *name, int flags);

/* Writes TEXT to the file NAME of the cgroup DIR. Returns 0, or -1 with errno set. */
MUST_CHECK int cgroup_write(const char *dir, const char *name, const char *text);

/* In a scope, the supervisor's own cgroup: with version 2, one that has children holds no process.
 */
#define SUPERVISOR_CGROUP "supervisor"
