#include "os/system_paths.h"

#include "base/path.h"
#include "base/places.h"
#include "base/platform.h"
#include "base/text.h"

/* clang-format off */
/* These, and all that is in them. */
const char *const system_trees[] = {
	"/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/libx32", "/nix", "/proc",
	"/run", "/sbin", "/snap", "/sys", "/usr", "/var/lib/dpkg", "/var/run", "/var/spool/cron",
#if ON_MACOS
	"/Applications", "/Library", "/System", "/opt/homebrew", "/opt/local", "/private/etc",
	"/private/var/at", "/private/var/db", "/private/var/root", "/private/var/run",
#endif
	(STATE_DIR), (LOG_DIR), NULL
};

/* These themselves; an application's directory in one is not the system's. */
const char *const system_dirs[] = {
	"/", "/opt", "/var", "/var/cache", "/var/lib", "/var/log", "/var/spool",
#if ON_MACOS
	"/private", "/private/var", "/private/var/log",
#endif
	NULL
};

/* Where projects live by convention, and nothing is loaded from. */
const char *const project_trees[] = { "/usr/src", "/usr/local/src", "/run/media", NULL };
/* clang-format on */

bool sensitive_is_system(const char *path)
{
	if (text_is_among(path, system_dirs))
		return true;
	const char *projects = path_within_any(path, project_trees);
	return path_within_any(path, system_trees) && !(projects && path_beneath(path, projects));
}
