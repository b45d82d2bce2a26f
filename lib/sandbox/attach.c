#include "sandbox/attach.h"

#include "base/file.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "os/mounts.h"
#include "os/share.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#define LOCKED (MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV)

int site_enter(struct site *site, bool host, struct error *err)
{
	if (setns(host ? site->host_space : site->job->spaces->ns[JOIN_MOUNT], CLONE_NEWNS) < 0)
		return fail_errno(err, "cannot change mount namespace");
	return 0;
}

int site_open(const struct site *site, const char *path, mode_t makes)
{
	if (site->staged && path_within(path, site->staged))
		return mount_point_open(site->stage, path + strlen(site->staged), makes, 0755);
	return mount_point_open(site->root, path, makes, 0755);
}

int site_open_above(const struct site *site, const char *path, mode_t makes)
{
	char above[PATH_MAX];
	if (text_format(above, sizeof(above), "%s", path) < 0)
		return -1;
	path_cut_name(above);
	return site_open(site, above, makes);
}

const struct plan_path *attach_next(const struct flat_plan *plan, const struct plan_path *entry,
				    const char *within)
{
	const struct plan_path *end = plan->paths.items + plan->paths.count;
	while (++entry < end && path_within(entry->path, within))
		if (!entry->implied)
			return entry;
	return NULL;
}

int attach_blank(const struct site *site, int target)
{
	struct stat st;
	if (fstat(target, &st) < 0)
		return -1;
	AUTO_CLOSE int blank =
		mount_point_open(site->private, S_ISDIR(st.st_mode) ? BLANK_DIR : BLANK_FILE, 0, 0);
	return blank < 0 ? -1 : mount_copy(blank, LOCKED);
}

int attach_copy_host(struct site *site, const char *source, uid_t uid, unsigned attributes,
		     struct error *err)
{
	if (site_enter(site, true, err) < 0)
		return -1;
	/* The way to a share need not be open to the account. */
	const char *share = flat_plan_share(site->job->plan, source);
	setfsgid(share || !uid ? 0 : site->job->plan->account.gid);
	setfsuid(share ? 0 : uid);
	AUTO_CLOSE int fd = mount_point_open(site->host_root, source, 0, 0);
	setfsuid(0);
	setfsgid(0);
	AUTO_CLOSE int tree = fd < 0 ? -1 : mount_copy(fd, attributes);
	int cause = errno;
	bool mapped =
		tree < 0 || !share || share_map(tree, share, &site->job->plan->account, err) == 0;
	/* Callers go on after some failures, and must not do so in the host's namespace. */
	if (site_enter(site, false, err) < 0)
		return -1;
	errno = mapped ? cause : EPERM;
	if (!mapped)
		return -1;
	return tree < 0 ? fail_errno(err, "cannot open the host's %s", source) : take_fd(&tree);
}

/* Returns 1 if the file NAME holds ENTRY's content, as it does if it was missing; or 0; or -1. */
static int store_content(int dir, const char *name, const struct plan_path *entry)
{
	AUTO_CLOSE int fd = file_open_direct(dir, name, O_RDONLY);
	if (fd >= 0) {
		struct error ignored;
		size_t size = 0;
		AUTO_FREE char *held = file_read_fd(fd, name, entry->size, &size, &ignored);
		return held && size == entry->size && memcmp(held, entry->content, size) == 0;
	}
	if (errno != ENOENT)
		return -1;
	fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->mode & ALLPERMS);
	return fd < 0 || file_write_all(fd, entry->content, entry->size) < 0 ? -1 : 1;
}

/* A file that is mounted can be neither replaced nor removed, so each content is kept once. It is
 * found by comparing: a digest of the trusted certificates would take milliseconds. */
static int copy_content(const struct site *site, const struct plan_path *entry)
{
	char name[64];
	int stored = 0;
	for (unsigned i = 0; stored == 0; i++) {
		text_cut(name, sizeof(name), "%zu-%o-%u", entry->size, entry->mode, i);
		stored = store_content(site->private, name, entry);
	}
	AUTO_CLOSE int fd = stored < 0 ? -1 : mount_point_open(site->private, name, 0, 0);
	return fd < 0 ? -1 : mount_copy(fd, LOCKED);
}

static int make_private(const struct flat_plan *plan, const struct plan_path *entry)
{
	const struct account *account = &plan->account;
	/* In a one-shot sandbox's user namespace, the account is root. */
	bool owned = !plan->one_shot && !(entry->mode & S_ISVTX);
	return mount_memory(entry->mode, owned ? account->uid : 0, owned ? account->gid : 0,
			    entry->megabytes, limits_inodes(entry->megabytes));
}

static int make_tree(struct site *site, const struct plan_path *entry, int target,
		     struct error *err)
{
	const struct flat_plan *plan = site->job->plan;
	if (plan_shows_host(entry)) {
		unsigned attributes = entry->access == ACCESS_WRITE ? MOUNT_ATTR_NODEV : LOCKED;
		/* A device is written through a read-only mount too, but its node is not changed.
		 */
		if (entry->kind == PATH_DEVICE)
			attributes = MOUNT_ATTR_RDONLY;
		/* Away from its own directories, nothing else would hold a file to their
		 * permissions. */
		uid_t uid = plan->one_shot || entry->state || plan_shows_host(entry->parent) ||
					    path_beneath(entry->path, PRIVATE_DIR)
				    ? 0
				    : plan->account.uid;
		return attach_copy_host(site, entry->source, uid, attributes, err);
	}
	int tree = -1;
	if (entry->kind == PATH_PRIVATE)
		tree = make_private(plan, entry);
	else if (entry->kind == PATH_FILE)
		tree = copy_content(site, entry);
	else if (attach_next(plan, entry, entry->path))
		tree = mount_memory(0755, 0, 0, 0, 0);
	else
		tree = attach_blank(site, target);
	return tree < 0 ? fail_errno(err, "cannot make its mount") : tree;
}

static int make_link(const struct site *site, const struct plan_path *entry, struct error *err)
{
	AUTO_CLOSE int dir = site_open_above(site, entry->path, S_IFDIR | 0755);
	if (dir < 0 ||
	    (symlinkat(entry->content, dir, path_name(entry->path)) < 0 && errno != EEXIST))
		return fail_errno(err, "cannot make the link");
	return 0;
}

/* A path that has gone has nothing to hide, and in a repair nothing to show. */
static int tolerate(const struct site *site, const struct plan_path *entry)
{
	bool repairing = site->job->task == VIEW_REPAIR || site->job->task == VIEW_AMEND;
	if (errno == ENOENT && (entry->optional || entry->kind == PATH_HIDDEN || repairing))
		return 0;
	return (errno == ENOTDIR || errno == ELOOP) && (entry->optional || repairing) ? 0 : -1;
}

/* Writes through this mount raise no event, so those that do are the host's. The host may have put
 * a symlink in the place of a directory, and that needs no mark. */
int attach_mark(const struct site *site, const struct plan_path *entry, int tree, struct error *err)
{
	const unsigned add = FAN_MARK_ADD | FAN_MARK_MOUNT;
	int checks = site->job->spaces->checks;
	/* In a share the owner does not tell whose a file is: see traps/share_writes.h. */
	bool shared = entry->kind == PATH_HOST && S_ISDIR(entry->mode) &&
		      flat_plan_share(site->job->plan, entry->source);
	uint64_t events = shared ? FAN_OPEN_PERM | FAN_CLOSE_WRITE : FAN_OPEN_PERM;
	if ((entry->checked || shared) && checks >= 0 &&
	    (fanotify_mark(checks, add, events, tree, ".") < 0 ||
	     fanotify_mark(checks, add | FAN_MARK_IGNORED_MASK | FAN_MARK_IGNORED_SURV_MODIFY,
			   FAN_MODIFY, tree, ".") < 0) &&
	    errno != ENOTDIR)
		return fail_errno(err, "cannot have the opens in %s checked", entry->path);
	return 0;
}

int attach_prepare(struct site *site, const struct plan_path *entry, int *tree, int *target,
		   struct error *err)
{
	/* Without the mask above it, its mount point would be made in the host's tree. */
	if (entry->kind == PATH_KERNEL || entry->kind == PATH_SAVED ||
	    (entry->parent && entry->parent->kind == PATH_HIDDEN &&
	     !attach_is_in_place(site, entry->parent)))
		return 0;
	if (entry->kind == PATH_LINK)
		return make_link(site, entry, err);

	struct stat st = { .st_mode = entry->mode };
	if (entry->kind != PATH_HIDDEN) {
		*tree = make_tree(site, entry, -1, err);
		if (*tree < 0)
			return tolerate(site, entry);
		if (fstat(*tree, &st) < 0)
			return fail_errno(err, "cannot inspect it");
		if (attach_mark(site, entry, *tree, err) < 0)
			return -1;
	}
	/* No mount point is ever made in the host's own trees. */
	mode_t makes = 0;
	if (!entry->parent || !plan_shows_host(entry->parent) || entry->parent->state)
		makes = S_ISDIR(st.st_mode) ? S_IFDIR | 0755 : S_IFREG | 0444;
	*target = site_open(site, entry->path, makes);
	if (*target < 0) {
		(void)fail_errno(err, "cannot open its place in the sandbox");
		return tolerate(site, entry);
	}
	if (entry->kind == PATH_HIDDEN)
		*tree = make_tree(site, entry, *target, err);
	return *tree < 0 ? -1 : 1;
}

bool attach_is_in_place(const struct site *site, const struct plan_path *entry)
{
	AUTO_CLOSE int fd = site_open(site, entry->path, 0);
	if (entry->kind == PATH_LINK)
		return fd >= 0 || site->job->task == VIEW_REPAIR;
	struct statx mounted;
	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_INO, &mounted) < 0 ||
	    !(mounted.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return false;
	if (!plan_shows_host(entry))
		return true;
	AUTO_CLOSE int source = mount_point_open(site->host_root, entry->source, 0, 0);
	struct stat inside;
	struct stat host;
	/* A tree that has become a share, or has ceased to be one, has the wrong owner inside. */
	const char *share = flat_plan_share(site->job->plan, entry->source);
	uid_t owner = site->job->plan->account.uid;
	return source >= 0 && fstat(source, &host) == 0 && fstat(fd, &inside) == 0 &&
	       host.st_dev == inside.st_dev && host.st_ino == inside.st_ino &&
	       (inside.st_uid == (share ? owner : host.st_uid) ||
		(share && strcmp(share, entry->source) != 0));
}

int site_unmount(const struct site *site, const char *path, struct error *err)
{
	AUTO_CLOSE int dir = site_open_above(site, path, 0);
	if (dir >= 0 && fchdir(dir) == 0 &&
	    umount2(path_name(path), MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
		return 1;
	if (errno != EINVAL && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
		return fail_errno(err, "cannot uncover %s", path);
	return 0;
}
