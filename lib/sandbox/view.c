#include "sandbox/attach.h"

#include "base/child.h"
#include "base/path.h"
#include "base/places.h"
#include "os/mounts.h"
#include "os/system_paths.h"
#include "sandbox/bwrap.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

static int blame(const struct plan_path *entry, struct error *err)
{
	if (errno == ENOSPC)
		(void)fail_remedy(err, "there are more mounts than fs.mount-max; narrow the rule");
	else if (errno == EACCES && geteuid() == 0)
		(void)fail_remedy(err,
				  "on NFS, export it without root_squash, or let others search it");
	/* Not even a restart clears what the agent has left in the way there. */
	else if (entry->parent && entry->parent->state && !err->remedy[0])
		(void)fail_remedy(err, "look for a file in its way in %s", entry->parent->source);
	return fail_context(err, "%s: %s: %s", origin_text(&entry->origin).text, entry->rule,
			    entry->path);
}

/* Whether ENTRY of PLAN is not as OLD has it. */
static bool view_differs(const struct flat_plan *plan, const struct plan_path *entry,
			 const struct flat_plan *old)
{
	const struct plan_path *was = rows_lookup(&old->paths, entry->path);
	if (!was || was->implied || strcmp(was->path, entry->path) != 0 ||
	    was->kind != entry->kind || was->access != entry->access || was->size != entry->size ||
	    (entry->content && memcmp(was->content, entry->content, entry->size) != 0) ||
	    (plan_shows_host(entry) && strcmp(was->source, entry->source) != 0))
		return true;
	/* A mask is read-only, so it is made anew when the mount points in it change. */
	for (const struct plan_path *now = entry; entry->kind == PATH_HIDDEN && now;) {
		now = attach_next(plan, now, entry->path);
		was = attach_next(old, was, entry->path);
		if (!now != !was ||
		    (now && (strcmp(now->path, was->path) != 0 ||
			     (now->kind == PATH_LINK && view_differs(plan, now, old)))))
			return true;
	}
	return false;
}

static int attach_one(struct site *site, const struct plan_path *entry, struct error *err)
{
	AUTO_CLOSE int tree = -1;
	AUTO_CLOSE int target = -1;
	int found = attach_prepare(site, entry, &tree, &target, err);
	if (found > 0 && mount_attach(tree, target) < 0)
		found = fail_errno(err, "cannot mount it");
	return found < 0 ? blame(entry, err) : 0;
}

/* A mask with mounts in it stays writable until they have their mount points. */
static int seal_mask(const struct site *site, const struct plan_path *entry, struct error *err)
{
	if (entry->kind != PATH_HIDDEN || entry->implied ||
	    !attach_next(site->job->plan, entry, entry->path))
		return 0;
	AUTO_CLOSE int fd = site_open(site, entry->path, 0);
	if (fd < 0 ? errno != ENOENT : mount_set_writable(fd, false, 0) < 0)
		return fail_errno(err, "cannot make %s read-only", entry->path);
	return 0;
}

/* Attaches all that is beneath TOP, which is in place. */
static int attach_beneath(struct site *site, const struct plan_path *top, struct error *err)
{
	const struct flat_plan *plan = site->job->plan;
	for (const struct plan_path *entry = top; (entry = attach_next(plan, entry, top->path));)
		if (attach_one(site, entry, err) < 0)
			return -1;
	for (const struct plan_path *entry = top; entry;
	     entry = attach_next(plan, entry, top->path))
		if (seal_mask(site, entry, err) < 0)
			return -1;
	return 0;
}

/* Call before ENTRY's path is given another mount. Nobody holds a path that is not there. */
static int disturb(struct site *site, const struct plan_path *entry, struct error *err)
{
	struct stat st;
	AUTO_CLOSE int fd = site->job->task == VIEW_RELOAD ? site_open(site, entry->path, 0) : -1;
	if (fd < 0 ||
	    (fstat(fd, &st) == 0 && !S_ISDIR(st.st_mode) && sensitive_is_system(entry->path)))
		return 0;
	return holders_note(&site->holders, err);
}

/* Changes only the access to a tree, so that processes can stay in it. That fails while one has a
 * file open for writing. */
static bool change_access(const struct site *site, const struct plan_path *top)
{
	const struct view_job *job = site->job;
	const struct plan_path *was = rows_find(&job->old->paths, top->path);
	bool writable = top->access == ACCESS_WRITE;
	if (!was || was->kind != PATH_HOST || top->kind != PATH_HOST ||
	    strcmp(was->source, top->source) != 0 || (writable && !job->paused) ||
	    !attach_is_in_place(site, top))
		return false;
	for (const struct plan_path *entry = top;
	     !writable && (entry = attach_next(job->plan, entry, top->path));)
		if (entry->access == ACCESS_WRITE)
			return false;
	struct statvfs host;
	AUTO_CLOSE int source = mount_point_open(site->host_root, top->source, 0, 0);
	AUTO_CLOSE int fd = site_open(site, top->path, 0);
	return fstatvfs(source, &host) == 0 && !(host.f_flag & ST_RDONLY) &&
	       mount_set_writable(fd, writable, writable ? 0 : AT_RECURSIVE) == 0;
}

static int unmount_all(const struct site *site, const char *path, struct error *err)
{
	int result = 1;
	while (result > 0)
		result = site_unmount(site, path, err);
	return result;
}

/* Nothing can be mounted on a mount whose own file the host has deleted, so that goes first. */
static int cover(const struct site *site, const char *path, int tree, int *target,
		 struct error *err)
{
	while (mount_attach(tree, *target) < 0) {
		if (errno != ENOENT)
			return fail_errno(err, "cannot mount %s", path);
		drop_fd(target);
		int unmounted = site_unmount(site, path, err);
		/* If it was the mount point that went, the event of its return is still to come. */
		if (unmounted <= 0)
			return unmounted;
		*target = site_open(site, path, 0);
	}
	return 0;
}

/* With its mount point, if that is in the skeleton and nothing else needs it. */
static int take_away(const struct site *site, const struct plan_path *was, struct error *err)
{
	if (unmount_all(site, was->path, err) < 0)
		return -1;
	AUTO_CLOSE int dir = was->parent ? -1 : site_open_above(site, was->path, 0);
	struct stat above;
	struct stat root;
	if (fstat(dir, &above) == 0 && fstat(site->root, &root) == 0 &&
	    above.st_dev == root.st_dev && fchdir(dir) == 0)
		(void)remove(path_name(was->path));
	return 0;
}

/* What a new mount would bury could come to light again, once a later plan removes that. */
static int clear_place(const struct site *site, const struct plan_path *top, struct error *err)
{
	const path_vec *old = &site->job->old->paths;
	for (size_t i = rows_seek(old, top->path);
	     i < old->count && path_within(old->items[i].path, top->path); i++)
		if (old->items[i].kind != PATH_LINK && !bwrap_provides(&old->items[i]) &&
		    take_away(site, &old->items[i], err) < 0)
			return -1;
	return 0;
}

/* In a running sandbox, a tree is put together out of sight and moved into place in one step. */
static int replace_tree(struct site *site, const struct plan_path *top, struct error *err)
{
	AUTO_CLOSE int tree = -1;
	AUTO_CLOSE int target = -1;
	if (disturb(site, top, err) < 0 ||
	    (site->job->old && site->job->paused && clear_place(site, top, err) < 0))
		return -1;
	int found = attach_prepare(site, top, &tree, &target, err);
	if (found <= 0)
		return found < 0 ? blame(top, err) : 0;
	if (attach_next(site->job->plan, top, top->path)) {
		if (mount_attach_at(tree, site->private, STAGE_DIR, 0) < 0)
			return fail_errno(err, "cannot stage %s", top->path);
		site->staged = top->path;
		site->stage = tree;
		if (attach_beneath(site, top, err) < 0)
			return -1;
		site->staged = NULL;
	}
	return cover(site, top->path, tree, &target, err);
}

static int build(struct site *site, struct error *err)
{
	VEC_EACH (entry, &site->job->plan->paths) {
		if (entry->parent || entry->implied)
			continue;
		if ((!bwrap_provides(entry) && attach_one(site, entry, err) < 0) ||
		    attach_beneath(site, entry, err) < 0)
			return -1;
	}
	return 0;
}

/* A tree that the host has replaced needs a new plan, which knows what is in it. */
static bool is_landmark(const struct flat_plan *plan, const struct plan_path *entry)
{
	VEC_EACH (landmark, &plan->landmarks)
		if (plan_shows_host(entry) && strcmp(*landmark, entry->source) == 0)
			return true;
	return false;
}

/* A mount goes with a directory that the host renames, and needs no second one on top. */
static bool has_come_along(const struct site *site, const struct plan_path *entry)
{
	struct statvfs mounted;
	struct stat st;
	struct stat blank;
	AUTO_CLOSE int fd = site_open(site, entry->path, 0);
	if (site->job->task != VIEW_AMEND || attach_next(site->job->plan, entry, entry->path) ||
	    fstat(fd, &st) < 0 || fstatvfs(fd, &mounted) < 0 || !(mounted.f_flag & ST_RDONLY))
		return false;
	if (entry->kind != PATH_HIDDEN)
		return entry->kind == PATH_HOST && entry->access == ACCESS_READ &&
		       attach_is_in_place(site, entry);
	return fstatat(site->private, S_ISDIR(st.st_mode) ? BLANK_DIR : BLANK_FILE, &blank, 0) ==
		       0 &&
	       blank.st_dev == st.st_dev && blank.st_ino == st.st_ino;
}

static int update(struct site *site, struct error *err)
{
	const struct view_job *job = site->job;
	const char *replaced = NULL;
	VEC_EACH (entry, &job->plan->paths) {
		if (entry->implied || (replaced && path_within(entry->path, replaced)) ||
		    (job->within &&
		     (!path_within(entry->path, job->within) || is_landmark(job->plan, entry))))
			continue;
		if (job->old && view_differs(job->plan, entry, job->old)
			    ? change_access(site, entry) || has_come_along(site, entry)
			    : job->task == VIEW_AMEND || attach_is_in_place(site, entry))
			continue;
		if (replace_tree(site, entry, err) < 0)
			return -1;
		replaced = entry->path;
	}
	return 0;
}

/* One in a mask cannot be removed, but that mask is made anew. */
static int remove_old_links(const struct site *site, struct error *err)
{
	const struct view_job *job = site->job;
	VEC_EACH (link, &job->old->paths) {
		if (link->kind != PATH_LINK || !view_differs(job->old, link, job->plan))
			continue;
		AUTO_CLOSE int dir = site_open_above(site, link->path, 0);
		if ((dir < 0 || unlinkat(dir, path_name(link->path), 0) < 0) && !link->parent &&
		    errno != ENOENT && errno != EISDIR)
			return fail_errno(err, "cannot remove the link %s", link->path);
	}
	return 0;
}

/* A mount in a tree of the host goes with its directory when the host renames that, and then no
 * path names it. If it grants more than that tree, the whole tree must be made anew. */
static int remove_strays(struct site *site, struct error *err)
{
	VEC_EACH (was, &site->job->old->paths) {
		if (was->kind != PATH_HOST || !plan_shows_host(was->parent) ||
		    was->access <= was->parent->access ||
		    attach_is_in_place(site,
				       &(struct plan_path){ was->path, .kind = PATH_PRIVATE }))
			continue;
		if (!site->job->paused)
			return fail(err, "log in again", "the host has moved %s", was->path);
		if (disturb(site, was->parent, err) < 0 ||
		    unmount_all(site, was->parent->path, err) < 0)
			return -1;
	}
	return 0;
}

static int remove_old_mounts(struct site *site, struct error *err)
{
	VEC_EACH (was, &site->job->old->paths) {
		if (was->kind == PATH_LINK || was->implied ||
		    rows_find(&site->job->plan->paths, was->path))
			continue;
		if (disturb(site, was, err) < 0 || take_away(site, was, err) < 0)
			return -1;
	}
	return 0;
}

static int resize_private_dirs(const struct site *site, struct error *err)
{
	const struct view_job *job = site->job;
	VEC_EACH (entry, &job->old->paths) {
		const struct plan_path *now = rows_find(&job->plan->paths, entry->path);
		if (entry->kind != PATH_PRIVATE || !now || now->kind != PATH_PRIVATE ||
		    !attach_is_in_place(site, entry))
			continue;
		long long inodes = limits_inodes(now->megabytes);
		AUTO_CLOSE int fd = site_open(site, entry->path, 0);
		if (fd >= 0 && mount_resize(fd, now->megabytes, inodes) == 0)
			continue;
		const long long *given = job->plan->limits.given;
		bool for_memory =
			given[LIMIT_MEMORY_MB] > 0 && now->megabytes != given[LIMIT_TMP_MB];
		(void)fail_errno(err, "cannot apply %s to %s",
				 limit_keys[for_memory ? LIMIT_MEMORY_MB : LIMIT_TMP_MB],
				 entry->path);
		return fail_remedy(err, "it may hold more than %lld MB or %lld files already",
				   now->megabytes, inodes);
	}
	return 0;
}

static int set_skeleton_writable(const struct site *site, bool writable, struct error *err)
{
	AUTO_CLOSE int dev = site_open(site, "/dev", 0);
	if (dev < 0 || mount_set_writable(dev, writable, 0) < 0 ||
	    mount_set_writable(site->root, writable, 0) < 0)
		return fail_errno(err, "cannot change the sandbox's root");
	return 0;
}

/* uid 0 needs no capability to write the kernel's settings, or to change its device nodes. Anyone
 * else needs none of bwrap's covers in /proc, and they would keep a nested sandbox from mounting
 * its own. */
static int adjust_kernel_trees(const struct site *site, struct error *err)
{
	static const char *const owned[] = { "/proc", "/dev" };
	static const char *const covers[] = { "/proc/sys", "/proc/sysrq-trigger", "/proc/irq",
					      "/proc/bus" };
	const struct flat_plan *plan = site->job->plan;
	for (size_t i = 0; plan->account.uid == 0 && i < ARRAY_SIZE(owned); i++) {
		AUTO_CLOSE int fd = site_open(site, owned[i], 0);
		if (fd < 0 || mount_set_writable(fd, false, AT_RECURSIVE) < 0)
			return fail_errno(err, "cannot make %s read-only", owned[i]);
	}
	bool nested = plan->account.uid != 0 && plan->nested;
	for (size_t i = 0; nested && i < ARRAY_SIZE(covers); i++)
		if (unmount_all(site, covers[i], err) < 0)
			return -1;
	return 0;
}

/* A new network lets no group make a ping socket. The file is about its writer's network. Where
 * /proc/sys is read-only, as in a container, ping fails and nothing else does. */
static void allow_ping(const struct site *site, const struct flat_plan *plan)
{
	static const char setting[] = "proc/sys/net/ipv4/ping_group_range";
	gid_t gid = plan->one_shot ? 0 : plan->account.gid;
	if (!plan->shares_network && setns(site->job->spaces->ns[JOIN_NET], CLONE_NEWNET) == 0) {
		AUTO_CLOSE int fd = openat(site->host_root, setting, O_WRONLY | O_CLOEXEC);
		(void)dprintf(fd, "%u %u", gid, gid);
	}
}

static int furnish(struct site *site, struct error *err)
{
	static const struct {
		const char *name;
		mode_t mode;
	} things[] = { { BLANK_DIR, S_IFDIR | 0555 },
		       { BLANK_FILE, S_IFREG | 0444 },
		       { STAGE_DIR, S_IFDIR },
		       { PINS_DIR, S_IFDIR },
		       { OTHER_PINS_DIR, S_IFDIR } };
	/* bwrap leaves its mounts following the host's. */
	struct mount_attr alone = { .propagation = MS_PRIVATE };
	if (mount_setattr(site->root, "", AT_EMPTY_PATH | AT_RECURSIVE, &alone, sizeof(alone)) < 0)
		return fail(err, "Warden needs Linux 5.12 or later",
			    "cannot make the mounts private: %s", strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(things); i++) {
		AUTO_CLOSE int fd =
			mount_point_open(site->private, things[i].name, things[i].mode, 0);
		if (fd < 0)
			return fail_errno(err, "cannot furnish " PRIVATE_DIR);
	}
	allow_ping(site, site->job->plan);
	return adjust_kernel_trees(site, err);
}

static int open_site(struct site *site, struct error *err)
{
	const struct spaces *spaces = site->job->spaces;
	const struct flat_plan *plan = site->job->plan;
	if (spaces_gain_rights(spaces, err) < 0)
		return -1;
	if (!plan->one_shot && initgroups(plan->account.name, plan->account.gid) < 0)
		return fail_errno(err, "cannot take on the groups of %s", plan->account.name);
	/* Without root, mounts can be copied only from a namespace of one's own. */
	if (spaces->user >= 0 && unshare(CLONE_NEWNS) < 0)
		return fail_errno(err, "cannot create a mount namespace");
	site->host_space = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	site->host_root = open("/", O_PATH | O_CLOEXEC);
	umask(0);
	site->private = mount_point_open(site->root, PRIVATE_DIR, S_IFDIR, 0755);
	if (site->host_space < 0 || site->host_root < 0 || site->private < 0)
		return fail_errno(err, "cannot open the sandbox's mounts");
	return site_enter(site, false, err);
}

/* The child's exit closes the site's descriptors. */
static int work(void *arg, struct error *err)
{
	const struct view_job *job = arg;
	struct site site = { .job = job,
			     .root = job->spaces->root,
			     .holders = { job->spaces->root, job->thawed, job->ended,
					  .noted = false } };
	if (open_site(&site, err) < 0)
		return -1;
	if (job->task == VIEW_RESIZE)
		return resize_private_dirs(&site, err);
	if ((job->task == VIEW_BUILD && furnish(&site, err) < 0) || pins_attach(&site, err) < 0)
		return -1;
	if (job->task == VIEW_REPAIR)
		return update(&site, err);
	if (job->task == VIEW_AMEND)
		return update(&site, err) < 0 ? -1 : remove_old_mounts(&site, err);
	/* Only root's own sandboxes are reloaded, and there the skeleton is root's. */
	if (set_skeleton_writable(&site, true, err) < 0 ||
	    (job->old && (remove_strays(&site, err) < 0 || remove_old_links(&site, err) < 0 ||
			  remove_old_mounts(&site, err) < 0)) ||
	    (job->old ? update(&site, err) : build(&site, err)) < 0)
		return -1;
	/* Those that bwrap has made, or an earlier plan. */
	VEC_EACH (entry, &job->plan->paths) {
		AUTO_CLOSE int tree = entry->checked ? site_open(&site, entry->path, 0) : -1;
		if (tree >= 0 && attach_mark(&site, entry, tree, err) < 0)
			return -1;
	}
	/* Every mask of a file is this one, so the watcher hears of each open. */
	if (job->spaces->checks >= 0 && fanotify_mark(job->spaces->checks, FAN_MARK_ADD, FAN_OPEN,
						      site.private, BLANK_FILE) < 0)
		return fail_errno(err, "cannot have the opens of hidden files reported");
	if (holders_end(&site.holders, job->spaces, err) < 0)
		return -1;
	return set_skeleton_writable(&site, false, err);
}

int view_apply(const struct view_job *job, struct error *err)
{
	return child_run(work, (void *)job, err);
}
