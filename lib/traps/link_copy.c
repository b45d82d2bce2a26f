#include "traps/link_copy.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/late.h"
#include "traps/share_history.h"
#include "traps/share_writes.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#define ACL_NAME "system.posix_acl_access"
#define ATTRIBUTE_LIMIT 4096
#define SPARE_BYTES (1UL << 30)
#define CHUNK_SIZE (16 << 20)

static bool is_overdue(const struct link_pass *pass)
{
	return clock_now_ms() > pass->search.until_ms;
}

/* The kernel clones where the file system can. Holes stay holes. */
static int copy_data(const struct link_pass *pass, int from, int to, off_t size)
{
	for (off_t at = 0; (at = lseek(from, at, SEEK_DATA)) >= 0;) {
		off_t out = at;
		off_t length = lseek(from, at, SEEK_HOLE) - at;
		if (length <= 0 || is_overdue(pass) ||
		    copy_file_range(from, &at, to, &out,
				    (size_t)(length < CHUNK_SIZE ? length : CHUNK_SIZE), 0) <= 0)
			return -1;
	}
	return errno == ENXIO ? ftruncate(to, size) : -1;
}

static int copy_attributes(int from, int to)
{
	char names[ATTRIBUTE_LIMIT];
	char value[ATTRIBUTE_LIMIT];
	/* It has its directory's default ACL. */
	if (fremovexattr(to, ACL_NAME) < 0 && errno != ENODATA && errno != ENOTSUP)
		return -1;
	ssize_t size = flistxattr(from, names, sizeof(names));
	for (const char *name = names; name - names < size; name += strlen(name) + 1) {
		ssize_t length = fgetxattr(from, name, value, sizeof(value));
		if (length < 0 || fsetxattr(to, name, value, (size_t)length, 0) < 0)
			return -1;
	}
	return size < 0 && errno != ENOTSUP ? -1 : 0;
}

/* Copies must not be what fills the disk. */
static bool has_room(int dir, const struct stat *file)
{
	struct statvfs disk;
	return fstatvfs(dir, &disk) == 0 &&
	       (disk.f_blocks == 0 ||
		(uint64_t)disk.f_bavail * disk.f_frsize >
			(uint64_t)file->st_blocks * 512 +
				MIN(disk.f_blocks / 20 * disk.f_frsize, SPARE_BYTES));
}

/* `chown -R agent` leaves files in a group that the account cannot give to a copy. */
static bool group_matters(int file, const struct stat *st)
{
	return (st->st_mode & S_IRWXG) >> 3 != (st->st_mode & S_IRWXO) ||
	       fgetxattr(file, ACL_NAME, NULL, 0) > 0;
}

/* Returns a copy with no name of FILE, and fills WAS; or -1. */
static int make_copy(const struct link_pass *pass, int dir, int file, struct stat *was)
{
	struct identity identity;
	if (fstat(file, was) < 0 || !S_ISREG(was->st_mode) ||
	    share_file_identify(file, &identity) < 0 || share_writes_is_guarded(&identity) ||
	    share_file_has_writer(file) || !has_room(dir, was) ||
	    was->st_uid != pass->plan->policy.account.uid || was->st_mode & (S_ISUID | S_ISGID))
		return -1;
	AUTO_CLOSE int copy = openat(dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (copy < 0 || copy_data(pass, file, copy, was->st_size) < 0 ||
	    (fchown(copy, (uid_t)-1, was->st_gid) < 0 && group_matters(file, was)) ||
	    copy_attributes(file, copy) < 0 || fchmod(copy, was->st_mode & ALLPERMS) < 0 ||
	    futimens(copy, (const struct timespec[]){ was->st_atim, was->st_mtim }) < 0 ||
	    share_file_identify(copy, &identity) < 0)
		return -1;
	/* Or the sandbox could have a file of its own pass for a new one of the owner's. */
	share_writes_note(&identity);
	share_history_add(&identity);
	return take_fd(&copy);
}

/* Whether NAME is FILE, and nobody has written that since WAS, or is about to. */
static bool is_unchanged(int dir, const char *name, int file, const struct stat *was)
{
	struct stat st;
	return fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) == 0 && st.st_dev == was->st_dev &&
	       st.st_ino == was->st_ino && st.st_size == was->st_size &&
	       st.st_mode == was->st_mode && st.st_mtim.tv_sec == was->st_mtim.tv_sec &&
	       st.st_mtim.tv_nsec == was->st_mtim.tv_nsec && !share_file_has_writer(file);
}

/* By an exchange, so that what someone has put at PATH meanwhile is not lost. The temporary name
 * would show a hidden file, and a rename would take its mount off. */
static bool put_in_place(const struct plan *plan, const char *path, int file,
			 const struct stat *was, int copy)
{
	char spare[32];
	const char *name = path_name(path);
	text_cut(spare, sizeof(spare), LINK_COPY_PREFIX "%08x", arc4random());
	AUTO_CLOSE int dir = late_is_writable(plan, path) ? file_open_parent(path, O_PATH) : -1;
	if (dir < 0 || !is_unchanged(dir, name, file, was) ||
	    linkat(AT_FDCWD, fd_path(copy).text, dir, spare, AT_SYMLINK_FOLLOW) < 0)
		return false;
	/* In this order the temporary name is reported first: see calls_see_name. */
	bool exchanged = renameat2(dir, name, dir, spare, RENAME_EXCHANGE) == 0;
	bool done = exchanged && is_unchanged(dir, spare, file, was);
	if (done || !exchanged || renameat2(dir, name, dir, spare, RENAME_EXCHANGE) == 0)
		(void)unlinkat(dir, spare, 0);
	return done;
}

/* The names from FIRST to END stay those of one file. Returns whether any has changed. */
static bool separate(const struct link_pass *pass, const struct hard_link *first,
		     const struct hard_link *end)
{
	struct stat was;
	bool done = false;
	while (first < end && !late_is_writable(pass->plan, first->path))
		first++;
	AUTO_CLOSE int dir = first < end ? file_open_parent(first->path, O_PATH) : -1;
	AUTO_CLOSE int file =
		dir < 0 ? -1 : file_open_direct(dir, path_name(first->path), O_RDONLY);
	AUTO_CLOSE int copy = file < 0 ? -1 : make_copy(pass, dir, file, &was);
	for (; copy >= 0 && first < end; first++)
		done |= put_in_place(pass->plan, first->path, file, &was, copy);
	return done;
}

/* Whether the sandbox could still change the file outside by LINK. */
static bool is_exposed(const struct plan *plan, const struct hard_link *link)
{
	struct stat st;
	return lstat(link->path, &st) == 0 && st.st_ino == link->inode && st.st_nlink > 1 &&
	       late_is_writable(plan, link->path) &&
	       (st.st_uid == plan->policy.account.uid || file_access(link->path, W_OK) == 0);
}

long link_copy_tree(struct link_pass *pass, const char *tree, struct error *err)
{
	AUTO_HARD_LINKS struct hard_links links = { 0 };
	long long began_ms = clock_now_ms();
	if (hard_links_find(tree, &pass->search, &links, err) < 0)
		return -1;
	int dropped = pass->whole ? 0 : hard_links_confirm(tree, &pass->search, &links, err);
	if (dropped < 0)
		return -1;
	pass->unsettled |= dropped;
	pass->search_ms += clock_now_ms() - began_ms;
	const struct hard_link *all = links.all.items;
	long copied = 0;
	for (size_t first = 0, end = 0; first < links.all.count; first = end) {
		while (end < links.all.count && hard_link_is_same_file(&all[first], &all[end]))
			end++;
		if (!all[first].outside || is_overdue(pass))
			continue;
		pass->before_copy(all[first].path);
		copied += separate(pass, all + first, all + end);
	}
	VEC_EACH (link, &links.all)
		if (pass->whole && link->outside && is_exposed(pass->plan, link))
			return fail(err, "make it a copy, or name its directory with --read",
				    "%s is a hard link to a file outside the project, and cannot "
				    "be replaced by a copy",
				    link->path);
	return copied;
}
