/* The backend podman. */
#include "backend/container.h"
#include "plan/container.h"

#include <sys/stat.h>

static void add_tmpfs(struct engine_job *job, const struct layout_mount *mount)
{
	long long megabytes = job->plan->limits[LIMIT_TMP_MB];
	engine_add(job, "--mount",
		   engine_text(job, "type=tmpfs,%s,exec,notmpcopyup,tmpfs-mode=%o%s%s",
			       container_field(job, "target", mount->path), mount->mode & ALLPERMS,
			       mount->mode & S_ISVTX ? "" : ",U=true",
			       megabytes ? engine_text(job, ",tmpfs-size=%lldm", megabytes) : ""),
		   NULL);
}

static int render_command(struct engine_job *job, struct error *err)
{
	const struct plan *plan = job->plan;
	if (plan->policy.use == POLICY_ACCOUNT)
		engine_set_variable(job, "XDG_DATA_HOME",
				    engine_text(job, "%s/.local/share", plan->home));
	if (container_add_run(job, add_tmpfs, err) < 0)
		return -1;
	/* Without root, Podman only warns of a limit that it cannot apply; with root, it leaves its
	 * cgroups behind. So the cgroup is Warden's. */
	engine_add(job, "--cgroups=disabled", "--cgroupns=host", "--pid=private",
		   "--http-proxy=false", "--env-host=false", "--no-hosts",
		   "--read-only-tmpfs=false", "--image-volume=ignore", "--systemd=false",
		   "--sdnotify=ignore", "--init=false", NULL);
	if (plan->policy.account.uid != 0)
		engine_add(job, "--userns=keep-id", "--group-add=keep-groups", NULL);
	if (container_image(plan))
		engine_add(job, "--", container_image(plan), NULL);
	else
		engine_add(job, "--passwd=false", "--rootfs", job->layout.root, NULL);
	container_add_guest(job);
	return 0;
}

static const struct engine podman = {
	.backend = &podman_backend,
	.program = "podman",
	.how_to_get = "install the packages podman and uidmap",
	.variables = (const char *const[]){ "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
					    "DBUS_SESSION_BUS_ADDRESS", NULL },
	.limits = LIMITS_ON_COMMAND,
	.dials = true,
	.render = render_command,
};

ENGINE_BACKEND(podman);
