/* The backend docker. */
#include "backends/engine/container.h"

#include "base/path.h"
#include "plan/container.h"
#include "plan/limits.h"

#include <sha2.h>
#include <string.h>
#include <sys/stat.h>

#define GROUPS_MAX 256

static void add_tmpfs(struct engine_job *job, const struct layout_mount *mount)
{
	const struct account *account = &job->plan->policy.account;
	long long megabytes = limits_tmpfs_mb(job->plan, mount->path);
	/* Not --mount, which has no way to say exec. These paths are Warden's, and plain. */
	engine_add(
		job, "--tmpfs",
		engine_text(
			job,
			"%s:rw,exec,nosuid,nodev,mode=%o,uid=%u,gid=%u,size=%lldm,nr_inodes=%lld",
			mount->path, mount->mode & ALLPERMS, account->uid, account->gid, megabytes,
			limits_inodes(megabytes)),
		NULL);
}

static int add_limits(struct engine_job *job, struct error *err)
{
	const long long *limits = job->plan->limits;
	if (engine_refuse(job, DEMAND_LIMIT + LIMIT_IO_MB_PER_S, "limit every disk", err) < 0)
		return -1;
	if (limits[LIMIT_MEMORY_MB] > 0)
		engine_add(job, engine_text(job, "--memory=%lldm", limits[LIMIT_MEMORY_MB]),
			   engine_text(job, "--memory-swap=%lldm", limits[LIMIT_MEMORY_MB]), NULL);
	if (limits[LIMIT_CPU_THOUSANDTHS] > 0)
		engine_add(
			job, "--cpu-period=100000",
			engine_text(job, "--cpu-quota=%lld", limits[LIMIT_CPU_THOUSANDTHS] * 100),
			NULL);
	long long processes = job->plan->flat.limits.processes;
	if (processes > 0)
		engine_add(job, engine_text(job, "--pids-limit=%lld", processes), NULL);
	return 0;
}

static int add_groups(struct engine_job *job, struct error *err)
{
	gid_t groups[GROUPS_MAX];
	int count = getgroups(GROUPS_MAX, groups);
	for (int i = 0; i < count; i++)
		engine_add(job, engine_text(job, "--group-add=%u", groups[i]), NULL);
	return count < 0 ? fail_errno(err, "cannot list the caller's groups") : 0;
}

/* Whether no mount covers LINK, so that the image must hold it. */
static bool is_in_image(const struct layout *layout, const struct layout_link *link)
{
	VEC_EACH (mount, &layout->mounts)
		if (path_within(link->path, mount->path))
			return false;
	return true;
}

/* Docker needs an image. With none named, it is one that holds only links such as /bin. */
static const char *name_image(struct engine_job *job)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];
	SHA2_CTX context;
	SHA256Init(&context);
	VEC_EACH (link, &job->layout.links) {
		if (!is_in_image(&job->layout, link))
			continue;
		SHA256Update(&context, (const uint8_t *)link->path, strlen(link->path) + 1);
		SHA256Update(&context, (const uint8_t *)link->target, strlen(link->target) + 1);
	}
	return engine_text(job, "localhost/warden-links:%.32s", SHA256End(&context, digest));
}

/* The client would add the proxies of its config.json, passwords and all. A bare name keeps one
 * out, since the client's own environment has none of these. */
static void withhold_proxies(struct engine_job *job)
{
	static const char *const names[] = { "HTTP_PROXY",  "http_proxy", "HTTPS_PROXY",
					     "https_proxy", "FTP_PROXY",  "ftp_proxy",
					     "ALL_PROXY",   "all_proxy",  "NO_PROXY",
					     "no_proxy" };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		engine_add(job, engine_text(job, "--env=%s", names[i]), NULL);
}

static int render_command(struct engine_job *job, struct error *err)
{
	if (container_add_run(job, add_tmpfs, err) < 0 || add_limits(job, err) < 0 ||
	    add_groups(job, err) < 0)
		return -1;
	withhold_proxies(job);
	engine_add(job, "--init=false", "--",
		   container_image(job->plan) ? container_image(job->plan) : name_image(job), NULL);
	container_add_guest(job);
	return 0;
}

static int import_image(struct engine_job *job, struct error *err)
{
	const char *name = name_image(job);
	const char *const inspect[] = { job->program, "image", "inspect", name, NULL };
	const char *const import[] = { job->program, "import", "links.tar", name, NULL };
	const char *const pack[] = {
		"/bin/tar",       "-cf", "links.tar",      "--owner=0", "--group=0",
		"--no-recursion", "-C",  job->layout.root, "."
	};
	if (container_image(job->plan) || engine_call(job, inspect, err) == 0)
		return 0;
	string_vec words = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(pack); i++)
		if (vec_add(job->arena, &words, err, pack[i]) < 0)
			return -1;
	/* With the directories above each, which Docker would otherwise make for root alone. */
	VEC_EACH (link, &job->layout.links)
		for (const char *end = link->path; *end && is_in_image(&job->layout, link);) {
			end = strchrnul(end + 1, '/');
			const char *member =
				engine_text(job, ".%.*s", (int)(end - link->path), link->path);
			if (vec_add(job->arena, &words, err, member) < 0)
				return -1;
		}
	if (vec_add(job->arena, &words, err, NULL) < 0 || job->failed ||
	    engine_call(job, words.items, err) < 0)
		return -1;
	return engine_call(job, import, err);
}

static const struct engine docker = {
	.backend = &docker_backend,
	.program = "docker",
	.how_to_get = "install the package docker.io, and from Debian 13 on also docker-cli",
	.variables =
		(const char *const[]){ "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", NULL },
	.limits = LIMITS_BY_ENGINE,
	.dials = true,
	.render = render_command,
	.prepare = import_image,
};

ENGINE_BACKEND(docker);
