#include "os/cgroup.h"

#include "base/arena.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#define FREEZE_POLL_MS 2
#define FREEZE_POLLS 1000
#define REMOVE_POLL_MS 2
#define REMOVE_POLLS 250
#define PROCS_LIMIT ((size_t)1 << 20)

const char *cgroup_dir(const struct cgroup *cgroup, const char *controller)
{
	char word[32];
	text_cut(word, sizeof(word), ",%s,", controller);
	for (size_t i = 0; i < cgroup->dirs.count; i++)
		if (cgroup->unified || strstr(cgroup->dirs.items[i].controllers, word))
			return cgroup->dirs.items[i].dir;
	return "";
}

int cgroup_open(const struct cgroup *cgroup, const char *controller, const char *name, int flags)
{
	return cgroup_open_in(cgroup_dir(cgroup, controller), name, flags);
}

static bool is_frozen(const struct cgroup *cgroup)
{
	char state[256] = "";
	AUTO_CLOSE int fd = cgroup_open(
		cgroup, "freezer", cgroup->unified ? "cgroup.events" : "freezer.state", O_RDONLY);
	return read(fd, state, sizeof(state) - 1) > 0 &&
	       strstr(state, cgroup->unified ? "frozen 1" : "FROZEN");
}

int cgroup_freeze(const struct cgroup *cgroup, bool frozen, struct error *err)
{
	const char *dir = cgroup_dir(cgroup, "freezer");
	if (!*dir)
		return frozen ? fail(err, "use \"warden lock\", which ends its processes",
				     "this host gives the sandbox no cgroup to freeze")
			      : 0;
	if ((cgroup->unified
		     ? cgroup_write(dir, "cgroup.freeze", frozen ? "1" : "0")
		     : cgroup_write(dir, "freezer.state", frozen ? "FROZEN" : "THAWED")) < 0)
		return fail_errno(err, "cannot change the freezer of %s", dir);
	/* What is still in the kernel after this long runs no more of its own code either. */
	for (int i = 0; frozen && i < FREEZE_POLLS && !is_frozen(cgroup); i++)
		poll(NULL, 0, FREEZE_POLL_MS);
	return 0;
}

/* Under systemd, a login must also leave its session's scope, or logind would end what it starts.
 */
static bool is_wanted(const struct cgroup *cgroup, const struct hierarchy *hierarchy)
{
	static const char *const used[] = { ",memory,",  ",pids,",  ",cpu,",
					    ",cpuacct,", ",blkio,", ",freezer," };
	for (size_t i = 0; i < ARRAY_SIZE(used); i++)
		if (strstr(hierarchy->controllers, used[i]))
			return true;
	return (!hierarchy->controllers[0] || strcmp(hierarchy->controllers, ",systemd,") == 0) &&
	       (cgroup->unified || hierarchies_have_systemd());
}

static int make_dir(struct cgroup *cgroup, const struct hierarchy *above, const char *name,
		    struct error *err)
{
	struct hierarchy *own = &cgroup->dirs.items[cgroup->dirs.count];
	*own = *above;
	if (text_format(own->dir, sizeof(own->dir), "%s/%s", above->dir, name) < 0)
		return fail_errno(err, "cannot name a cgroup in %s", above->dir);
	if (mkdir(own->dir, 0755) < 0) {
		if (errno == EROFS || errno == EACCES || errno == EPERM)
			return 0;
		if (errno != EEXIST)
			return fail_errno(err, "cannot create the cgroup %s", own->dir);
		cgroup->limited = true;
	}
	cgroup->dirs.count++;
	/* In version 1, a thread that moves itself need not wait for every fork on the host. */
	const char *list = own->controllers[0] ? "tasks" : "cgroup.procs";
	int fd = cgroup_open_in(own->dir, list, O_WRONLY);
	if (fd < 0)
		return fail_errno(err, "cannot open %s/%s", own->dir, list);
	cgroup->members.fd[cgroup->members.count++] = fd;
	return 0;
}

/* Containers can share a cgroup, and have the same accounts and pids. */
int cgroup_name(const char *tag, char name[CGROUP_NAME_SIZE], struct error *err)
{
	struct stat pids;
	if (stat("/proc/self/ns/pid", &pids) < 0)
		return fail_errno(err, "cannot inspect the pid namespace");
	text_cut(name, CGROUP_NAME_SIZE, "warden-%llx%s", (unsigned long long)pids.st_ino, tag);
	return 0;
}

static int start(struct cgroup *cgroup, const char *name, const struct limits *limits,
		 struct error *err)
{
	AUTO_FREE struct hierarchies *own = allocate(sizeof(*own), err);
	if (!own || hierarchies_own(own, err) < 0)
		return -1;
	cgroup->unified = own->count == 1 && !own->items[0].controllers[0];
	for (const struct hierarchy *above = own->items; above < own->items + own->count; above++)
		if (is_wanted(cgroup, above) && make_dir(cgroup, above, name, err) < 0)
			return -1;
	/* One that a killed helper left may be frozen, with its processes waiting to die. */
	if (cgroup->limited && cgroup_freeze(cgroup, false, err) < 0)
		return -1;
	return cgroup_limit(cgroup, limits, err);
}

struct cgroup *cgroup_new(const char *tag, const struct limits *limits, struct error *err)
{
	char name[CGROUP_NAME_SIZE];
	struct cgroup *cgroup = allocate(sizeof(*cgroup), err);
	if (cgroup && (cgroup_name(tag, name, err) < 0 || start(cgroup, name, limits, err) < 0))
		cgroup_free(take_ptr(&cgroup));
	return cgroup;
}

static void move_out(const char *dir)
{
	char path[PATH_MAX];
	struct error err;
	text_cut(path, sizeof(path), "%s/cgroup.procs", dir);
	AUTO_FREE char *procs = file_read(path, PROCS_LIMIT, NULL, &err);
	char *rest = procs;
	for (const char *pid = NULL; (pid = strsep(&rest, "\n")) && *pid;)
		if (cgroup_write(dir, "../" SUPERVISOR_CGROUP "/cgroup.procs", pid) < 0)
			(void)!cgroup_write(dir, "../cgroup.procs", pid);
}

/* A login may still be coming in, and a dying process cannot be moved. A directory that stays even
 * so is used again by the next sandbox. */
void cgroup_remove_dir(const char *dir)
{
	for (int i = 0; i < REMOVE_POLLS && rmdir(dir) < 0 && errno == EBUSY; i++) {
		move_out(dir);
		poll(NULL, 0, i > 0 ? REMOVE_POLL_MS : 0);
	}
}

void cgroup_free(struct cgroup *cgroup)
{
	if (!cgroup)
		return;
	message_fds_close(&cgroup->members);
	for (size_t i = 0; i < cgroup->dirs.count; i++)
		cgroup_remove_dir(cgroup->dirs.items[i].dir);
	free(cgroup);
}
