#include "checkpoint/restore.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "checkpoint/scan.h"
#include "traps/unlock.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

struct restore {
	struct objects *objects;
	const struct scope *scope;
	struct unlocked unlocked;
	char draft[32]; /* a file is made under this name, and renamed once it has been checked */
	int dir;        /* the last that was opened */
	char dir_path[PATH_MAX];
	bool lacks_ids; /* of the last that set_mode had */
};

typedef enum restore_miss restore_step(struct restore *work, int dir, const char *name,
				       const struct change_entry *change);

static enum restore_miss from_errno(void)
{
	return errno == EBADMSG ? MISS_DAMAGED : MISS_FAILED;
}

static int open_above(struct restore *work, const char *path, bool write)
{
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", path);
	path_cut_name(above);
	return unlock_open(&work->unlocked, above, write);
}

static bool holds_content(int dir, const char *name, const struct node *node)
{
	struct stat st;
	struct digest found;
	AUTO_CLOSE int fd = scan_open_file(dir, name, &st);
	return fd >= 0 && st.st_mode == node->mode &&
	       (scan_is_unchanged(node, &st) ||
		(content_of_file(fd, (uint64_t)st.st_size, -1, UINT64_MAX, &found) == 0 &&
		 memcmp(found.hash, node->digest.hash, HASH_SIZE) == 0));
}

/* Whether NAME is still as NOW, which is no directory, has it. NULL stands for nothing. */
static bool is_as(int dir, const char *name, const struct node *now)
{
	struct stat st;
	char text[PATH_MAX] = "";
	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return !now && errno == ENOENT;
	if (!now || st.st_mode != now->mode)
		return false;
	if (S_ISLNK(st.st_mode))
		return readlinkat(dir, name, text, sizeof(text) - 1) >= 0 &&
		       strcmp(text, now->target) == 0;
	return !S_ISREG(st.st_mode) || holds_content(dir, name, now);
}

/* Such a name takes no content with it. The file is read once, for the last of them. */
static bool is_further_name(int dir, const char *name, const struct node *now)
{
	struct stat st;
	return now && S_ISREG(now->mode) && now->target[0] &&
	       fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) == 0 && st.st_nlink > 1 &&
	       st.st_mode == now->mode && (uint64_t)st.st_size == now->digest.size;
}

/* Whether NAME, which the list has as NOW, may go. The look at it comes last. */
static enum restore_miss may_go(struct restore *work, int dir, const char *name,
				const struct node *now)
{
	if (is_further_name(dir, name, now))
		return MISS_NONE;
	if (now && S_ISREG(now->mode) && objects_get_file(work->objects, &now->digest, -1) < 0)
		return from_errno();
	return is_as(dir, name, now) ? MISS_NONE : MISS_MEANWHILE;
}

static bool can_be_made(const struct node *then)
{
	return then && !S_ISSOCK(then->mode) && !S_ISCHR(then->mode);
}

/* A rename replaces anything else in one step. */
static bool needs_removal(const struct change_entry *change)
{
	return change->now && (!can_be_made(change->then) ||
			       node_is_dir(change->then) != node_is_dir(change->now));
}

static enum restore_miss take_away(struct restore *work, int dir, const char *name,
				   const struct change_entry *change)
{
	if (node_is_dir(change->now)) {
		if (unlinkat(dir, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
			return MISS_NONE;
		if (errno == ENOTDIR)
			return MISS_MEANWHILE;
		return errno == ENOTEMPTY || errno == EEXIST ? MISS_NOT_EMPTY : MISS_FAILED;
	}
	if (is_as(dir, name, NULL))
		return MISS_NONE;
	enum restore_miss miss = may_go(work, dir, name, change->now);
	return miss || unlinkat(dir, name, 0) == 0 ? miss : MISS_FAILED;
}

/* A program that was someone else's must not become one that runs as the caller. */
static int set_mode(struct restore *work, int fd, const struct node *then)
{
	struct stat st;
	(void)!fchown(fd, (uid_t)-1, then->gid);
	(void)!fchown(fd, then->uid, (gid_t)-1);
	if (fstat(fd, &st) < 0)
		return -1;
	bool same_ids = st.st_uid == then->uid && st.st_gid == then->gid;
	mode_t kept = same_ids || node_is_dir(then) ? ALLPERMS : ALLPERMS & ~(S_ISUID | S_ISGID);
	if (fchmod(fd, (mode_t)then->mode & kept) < 0 || fstat(fd, &st) < 0)
		return -1;
	/* The kernel takes that bit from whoever is not in the group. */
	if (work->scope->give_group && (st.st_gid != then->gid || st.st_mode != then->mode)) {
		work->scope->give_group(fd, then->gid, (mode_t)then->mode);
		if (fstat(fd, &st) < 0)
			return -1;
	}
	work->lacks_ids =
		st.st_uid != then->uid || st.st_gid != then->gid || st.st_mode != then->mode;
	return 0;
}

/* The first name comes earlier in the list, so it is back by now, unless it is kept. A link to
 * one that is hidden or read-only now would open that to the sandbox. */
static bool link_draft(struct restore *work, int dir, const struct node *then)
{
	const char *first = path_name(then->target);
	if (!then->target[0] ||
	    work->scope->cover(work->scope->arg, then->target, true) != COVER_WRITABLE)
		return false;
	AUTO_CLOSE int from = open_above(work, then->target, false);
	return from >= 0 && holds_content(from, first, then) &&
	       linkat(from, first, dir, work->draft, 0) == 0;
}

static int make_fifo(int dir, const char *name, mode_t mode)
{
#if ON_MACOS
	(void)dir, (void)name, (void)mode;
	errno = ENOTSUP;
	return -1;
#else
	return mkfifoat(dir, name, 0) < 0 ? -1 : fchmodat(dir, name, mode, AT_SYMLINK_NOFOLLOW);
#endif
}

static int make_draft(struct restore *work, int dir, const struct node *then)
{
	if (S_ISLNK(then->mode))
		return symlinkat(then->target, dir, work->draft);
	if (S_ISFIFO(then->mode))
		return make_fifo(dir, work->draft, then->mode & (ACCESSPERMS | S_ISVTX));
	if (link_draft(work, dir, then))
		return 0;
	AUTO_CLOSE int fd = openat(dir, work->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || objects_get_file(work->objects, &then->digest, fd) < 0 ||
	    set_mode(work, fd, then) < 0)
		return -1;
	return close(take_fd(&fd));
}

static enum restore_miss put_back(struct restore *work, int dir, const char *name,
				  const struct change_entry *change)
{
	if (node_is_dir(change->then))
		return mkdirat(dir, name, 0700) == 0 ? MISS_NONE
		       : errno == EEXIST             ? MISS_MEANWHILE
						     : MISS_FAILED;
	enum restore_miss miss =
		make_draft(work, dir, change->then) < 0
			? from_errno()
			: may_go(work, dir, name, needs_removal(change) ? NULL : change->now);
	if (!miss && renameat(dir, work->draft, dir, name) < 0)
		miss = MISS_FAILED;
	/* A rename between two names of one file leaves both. */
	int cause = errno;
	if (miss || change->then->target[0])
		(void)unlinkat(dir, work->draft, 0);
	errno = cause;
	return miss;
}

static void perform(struct restore *work, restore_step *step, const struct change_entry *change,
		    struct restore_result *result)
{
	const char *name = path_name(change->path);
	size_t length = (size_t)(name - change->path);
	if (work->dir < 0 || strncmp(work->dir_path, change->path, length) != 0 ||
	    work->dir_path[length]) {
		drop_fd(&work->dir);
		text_cut(work->dir_path, sizeof(work->dir_path), "%.*s", (int)length, change->path);
		work->dir = open_above(work, change->path, true);
	}
	work->lacks_ids = false;
	if (work->dir >= 0)
		result->miss = step(work, work->dir, name, change);
	else
		result->miss = errno == ENOENT || errno == ENOTDIR || errno == ELOOP
				       ? MISS_MEANWHILE
				       : MISS_FAILED;
	result->error = errno;
	result->lacks_ids = work->lacks_ids;
}

static void set_dir_mode(struct restore *work, const struct change_entry *change,
			 struct restore_result *result)
{
	AUTO_CLOSE int dir = unlock_open(&work->unlocked, change->path, false);
	int cause = errno;
	unlock_restore(&work->unlocked);
	if (dir < 0 || set_mode(work, dir, change->then) < 0)
		*result = (struct restore_result){ MISS_FAILED, .error = dir < 0 ? cause : errno };
	else
		result->lacks_ids = work->lacks_ids;
}

void restore_changes(struct objects *objects, const struct scope *scope, const change_vec *changes,
		     struct restore_result *results)
{
	struct restore work = { objects, scope, .unlocked.owner = scope->owner, .dir = -1 };
	const struct change_entry *all = changes->items;
	uint32_t number = arc4random();
	for (size_t i = changes->count; i-- > 0;)
		if (all[i].cover != COVER_WRITABLE)
			results[i].miss = MISS_COVER;
		else if (needs_removal(&all[i]))
			perform(&work, take_away, &all[i], &results[i]);
	drop_fd(&work.dir);
	for (size_t i = 0; i < changes->count; i++) {
		/* Under one name, the watcher could take a draft for the one before. */
		text_cut(work.draft, sizeof(work.draft), ".warden-undo-%08x", number++);
		if (!results[i].miss && can_be_made(all[i].then) &&
		    !(node_is_dir(all[i].then) && node_is_dir(all[i].now)))
			perform(&work, put_back, &all[i], &results[i]);
	}
	drop_fd(&work.dir);
	unlock_restore(&work.unlocked);
	for (size_t i = changes->count; i-- > 0;)
		if (!results[i].miss && node_is_dir(all[i].then))
			set_dir_mode(&work, &all[i], &results[i]);
}
