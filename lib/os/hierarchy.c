#include "os/hierarchy.h"

#include "base/arena.h"
#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define LISTING_LIMIT 65536
#define SYSTEMD_TIMEOUT_MS 30000

int cgroup_open_in(const char *dir, const char *name, int flags)
{
	char path[PATH_MAX];
	errno = ENOENT;
	if (!*dir || text_format(path, sizeof(path), "%s/%s", dir, name) < 0)
		return -1;
	return open(path, flags | O_CLOEXEC);
}

int cgroup_write(const char *dir, const char *name, const char *text)
{
	AUTO_CLOSE int fd = cgroup_open_in(dir, name, O_WRONLY);
	return fd < 0 ? -1 : file_write_all(fd, text, strlen(text));
}

/* A fault is not taken for a hierarchy that is not mounted, or the sandbox would go without it. */
static bool may_exist(const char *path)
{
	return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR && errno != EACCES);
}

/* LISTING has lines of "NUMBER:CONTROLLERS:PATH". Those that are not mounted are left out. */
static void parse(char *listing, struct hierarchies *out)
{
	out->count = 0;
	for (char *line = NULL; out->count < HIERARCHY_LIMIT && (line = strsep(&listing, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (!line)
			continue;
		if (text_starts_with(controllers, "name="))
			controllers += strlen("name=");
		const char *mount = controllers;
		if (!*controllers && access(CGROUP_ROOT "/unified", F_OK) == 0)
			mount = "unified";
		struct hierarchy *item = &out->items[out->count];
		char procs[PATH_MAX];
		text_cut(item->controllers, sizeof(item->controllers), *controllers ? ",%s," : "%s",
			 controllers);
		if (text_format(item->dir, sizeof(item->dir), CGROUP_ROOT "/%s%s", mount, line) ==
			    0 &&
		    path_clean(item->dir) &&
		    text_format(procs, sizeof(procs), "%s/cgroup.procs", item->dir) == 0 &&
		    may_exist(procs))
			out->count++;
	}
}

int hierarchies_read(const char *file, struct hierarchies *out, struct error *err)
{
	AUTO_FREE char *listing = file_read(file, LISTING_LIMIT, NULL, err);
	if (!listing)
		return -1;
	parse(listing, out);
	return 0;
}

int hierarchies_own(struct hierarchies *own, struct error *err)
{
	if (hierarchies_read("/proc/self/cgroup", own, err) < 0)
		return -1;
	for (size_t i = 0; i < own->count; i++)
		if (strcmp(path_name(own->items[i].dir), SUPERVISOR_CGROUP) == 0)
			path_cut_name(own->items[i].dir);
	return 0;
}

/* UNIT, or NULL, is the delegated scope that LISTING names. Moving a process makes every fork on
 * the host wait, so it is done only where it must be. */
static int enter(char *listing, const char *unit, hierarchy_mover *mover, struct error *err)
{
	AUTO_FREE struct hierarchies *own = allocate(sizeof(*own), err);
	AUTO_FREE struct hierarchies *wanted = allocate(sizeof(*wanted), err);
	if (!own || !wanted || hierarchies_read("/proc/self/cgroup", own, err) < 0)
		return -1;
	parse(listing, wanted);
	for (struct hierarchy *item = wanted->items; item < wanted->items + wanted->count; item++) {
		bool there = false;
		for (size_t i = 0; i < own->count; i++)
			there |= strcmp(own->items[i].dir, item->dir) == 0;
		size_t used = strlen(item->dir);
		if (!there && unit && !item->controllers[0] &&
		    (text_format(item->dir + used, sizeof(item->dir) - used,
				 "/" SUPERVISOR_CGROUP) < 0 ||
		     mkdir(item->dir, 0755) < 0))
			return fail_errno(err, "cannot create %s", item->dir);
		/* A container's are read-only, and there is nothing to leave. */
		if (there || cgroup_write(item->dir, "cgroup.procs", "0") == 0 || errno == EROFS)
			continue;
		if (errno != EACCES || !mover || item->controllers[0])
			return fail_errno(err, "cannot move to the cgroup %s", item->dir);
		if (mover(unit, err) < 0)
			return -1;
	}
	return 0;
}

int hierarchies_enter_inits(struct error *err)
{
	AUTO_FREE char *listing = file_read(INIT_CGROUPS, LISTING_LIMIT, NULL, err);
	return listing ? enter(listing, NULL, NULL, err) : -1;
}

bool hierarchies_have_systemd(void)
{
	return access("/run/systemd/system", F_OK) == 0;
}

static int enter_answered_scope(int socket, const char *unit, hierarchy_mover *mover,
				struct error *err)
{
	char answer[8192] = "";
	struct pollfd readable = { .fd = socket, .events = POLLIN };
	if (TEMP_FAILURE_RETRY(poll(&readable, 1, SYSTEMD_TIMEOUT_MS)) <= 0 ||
	    read(socket, answer, sizeof(answer) - 1) < 0 || !isdigit((unsigned char)answer[0]))
		return fail(err, "see systemctl status", "systemd gave no scope: %.*s",
			    (int)strcspn(answer, "\n"), answer);
	return enter(answer, unit, mover, err);
}

/* systemd-run puts only its own command in the scope. That is cat, which says where it is, and then
 * holds the scope open until the caller has followed. */
int hierarchies_enter_scope(const char *name, hierarchy_mover *mover, struct error *err)
{
	char unit[128];
	text_cut(unit, sizeof(unit), "warden-%s-%d.scope", name, getpid());
	for (char *at = strpbrk(unit, "@$"); at; at = strpbrk(at, "@$"))
		*at = '_';
	const char *const argv[] = { "/usr/bin/systemd-run",
				     geteuid() == 0 ? "--system" : "--user",
				     "--scope",
				     "--quiet",
				     "--collect",
				     "--slice=warden.slice",
				     "--description=Warden sandbox",
				     "--property=Delegate=yes",
				     "--property=TasksMax=infinity",
				     "--unit",
				     unit,
				     "/bin/cat",
				     "/proc/self/cgroup",
				     "-",
				     NULL };
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot create a socket");
	AUTO_CLOSE int outer = ends[0];
	AUTO_CLOSE int inner = ends[1];
	const int fds[] = { inner, inner, inner };
	struct child_program program = { .argv = argv,
					 .envp = (const char *const *)environ,
					 .fds = fds,
					 .fd_count = ARRAY_SIZE(fds) };
	pid_t pid = child_spawn(&program, err);
	if (pid < 0)
		return -1;
	drop_fd(&inner);
	int result = enter_answered_scope(outer, unit, mover, err);
	child_kill(&pid);
	return result;
}
