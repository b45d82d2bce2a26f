#include "plan/inner_podman.h"

#include "base/places.h"

#include <string.h>
#include <sys/stat.h>

#define WHY "Podman in the sandbox"
/* Not the usual store: Podman keeps to the driver that it first chose there, even in a run that
 * failed for want of syscalls.nested. */
#define STORE "$HOME/.local/share/containers/sandbox"

/* The sandbox can make no key ring, cgroup or network device, and has no systemd. */
static const char settings[] = "[containers]\n"
			       "keyring = false\n"
			       "cgroups = \"disabled\"\n"
			       "netns = \"host\"\n"
			       "default_sysctls = []\n"
			       "log_driver = \"k8s-file\"\n"
			       "[engine]\n"
			       "cgroup_manager = \"cgroupfs\"\n"
			       "events_logger = \"file\"\n";

/* With one id, all the files of an image are its root's. */
static const char storage[] = "[storage]\n"
			      "driver = \"vfs\"\n"
			      "runroot = \"/run/user/$UID/containers\"\n"
			      "graphroot = \"" STORE "\"\n"
			      "rootless_storage_path = \"" STORE "\"\n"
			      "[storage.options]\n"
			      "ignore_chown_errors = \"true\"\n";

static int configure(struct plan *plan, const char *variable, const char *path, const char *text,
		     struct error *err)
{
	return plan_add_file(plan, path, text, strlen(text), 0444, WHY, err) < 0
		       ? -1
		       : plan_add_variable(plan, variable, path, err);
}

/* Podman then maps the one id, and does not try newuidmap, which is set-user-ID. */
static int empty(struct plan *plan, const char *path, struct error *err)
{
	struct stat st;
	return lstat(path, &st) == 0 && S_ISREG(st.st_mode)
		       ? plan_add_file(plan, path, "", 0, 0444, WHY, err)
		       : 0;
}

int inner_podman_plan(struct plan *plan, struct error *err)
{
	if (strcmp(policy_backend(&plan->policy), "bubblewrap") != 0 ||
	    access("/usr/bin/podman", X_OK) < 0)
		return 0;
	/* It gives up at once if that directory is missing. */
	if (plan->limits[LIMIT_MEMORY_MB] == 0 && plan->limits[LIMIT_CPU_THOUSANDTHS] == 0 &&
	    !plan_lookup(plan, "/sys/fs/cgroup") &&
	    plan_add_file(plan, "/sys/fs/cgroup/none", "", 0, 0444, WHY, err) < 0)
		return -1;
	if (!settings_number(&plan->policy.values, "syscalls.nested"))
		return 0;
	if (empty(plan, "/etc/subuid", err) < 0 || empty(plan, "/etc/subgid", err) < 0)
		return -1;
	return configure(plan, "CONTAINERS_CONF", RUN_DIR "/containers.conf", settings, err) < 0
		       ? -1
		       : configure(plan, "CONTAINERS_STORAGE_CONF", RUN_DIR "/storage.conf",
				   storage, err);
}
