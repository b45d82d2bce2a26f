#include "checkpoint/scan.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/platform.h"
#include "base/text.h"
#include "traps/unlock.h"

#include <limits.h>
#include <search.h>
#include <string.h>
#include <time.h>
#if !ON_MACOS
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

/* A second change within this time may leave a file's times as they are. Some file systems count
 * only in twos of seconds. */
#define TICK_NS 20000000ULL
#define COARSE_TICK_NS (2 * SECOND_NS)

/* A file with several names. */
struct linked {
	dev_t device;
	ino_t inode;
	const char *path;
	const struct node *node;
};

struct volume {
	dev_t device;
	bool dates_writes;
};

struct walk {
	struct scan *scan;
	struct unlocked unlocked;
	void *linked; /* for tsearch */
	uint64_t start_ns;
	VEC(struct volume) volumes;
	void *hidden; /* for tsearch: the base's hidden nodes */
	size_t hidden_entries;
	int depth;
	char path[PATH_MAX];
};

/* An entry to look at. */
struct step {
	int dir;
	const char *name;
	const struct node *base;
	double part;                /* of the whole work */
	const struct node *uniform; /* its directory, if it is sure to have that one's cover */
};

static uint64_t time_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

/* By ctime, since no program can set that. */
bool scan_is_unchanged(const struct node *node, const struct stat *st)
{
	return node->inode != 0 && node->inode == st->st_ino &&
	       node->changed_ns == time_ns(st->st_ctim) &&
	       node->digest.size == (uint64_t)st->st_size;
}

int scan_open_file(int dir, const char *name, struct stat *st)
{
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	AUTO_CLOSE int fd = openat(dir, name, flags);
	if (fd < 0 && errno == EACCES && fstatat(dir, name, st, AT_SYMLINK_NOFOLLOW) == 0) {
		mode_t mode = st->st_mode & ALLPERMS;
		if (fchmodat(dir, name, mode | S_IRUSR, AT_SYMLINK_NOFOLLOW) < 0)
			return -1;
		fd = openat(dir, name, flags);
		if (fd >= 0 ? fchmod(fd, mode) : fchmodat(dir, name, mode, AT_SYMLINK_NOFOLLOW))
			return -1;
	}
	if (fd >= 0 && fstat(fd, st) < 0)
		return -1;
	if (fd >= 0 && S_ISREG(st->st_mode))
		return take_fd(&fd);
	if (fd >= 0 || errno == ELOOP || errno == ENXIO)
		errno = ENOENT;
	return -1;
}

static int leave_out(struct node *node, enum cover cover)
{
	*node = (struct node){ node->name, "", .cover = cover };
	return 1;
}

/* A mask goes with its file when the host renames that, so a later scan must know it again. */
static int stamp_hidden(struct node *node, const struct stat *st)
{
	*node = (struct node){ node->name,
			       "",
			       .cover = COVER_HIDDEN,
			       .inode = st->st_ino,
			       .changed_ns = time_ns(st->st_mtim),
			       .digest.size = time_ns(st->st_ctim) };
	return 1;
}

/* For a step that has failed with errno. The tree changes meanwhile, and may hold others' files. */
static int explain(const struct walk *walk, struct node *node, struct error *err)
{
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EINVAL)
		return 0;
	if (errno == EACCES || errno == EPERM || errno == EBUSY || errno == EAGAIN ||
	    errno == EROFS)
		return leave_out(node, COVER_UNREADABLE);
	return fail_errno(err, "cannot read %s", walk->path);
}

static void describe(struct node *node, const struct stat *st)
{
	node->mode = st->st_mode;
	node->uid = st->st_uid;
	node->gid = st->st_gid;
}

static int by_inode(const void *left, const void *right)
{
	const struct linked *a = left;
	const struct linked *b = right;
	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return a->device == b->device ? 0 : a->device < b->device ? -1 : 1;
}

static int find_first_name(struct walk *walk, struct node *node, const struct stat *st,
			   struct error *err)
{
	struct linked *file = arena_alloc(walk->scan->arena, sizeof(*file), err);
	if (!file)
		return -1;
	*file = (struct linked){ st->st_dev, st->st_ino, NULL, node };
	struct linked *const *first = tsearch(file, &walk->linked, by_inode);
	if (!first)
		return fail_memory(err);
	if (*first != file)
		node->target = (*first)->path;
	else if (!(file->path = arena_copy(walk->scan->arena, walk->path, err)))
		return -1;
	return 1;
}

/* The file as it was read by an earlier name, if it has not changed since; or NULL. A link costs an
 * agent nothing, so it must not cost a reading. */
static const struct node *find_read(const struct walk *walk, const struct stat *st)
{
	const struct linked file = { .device = st->st_dev, .inode = st->st_ino };
	struct linked *const *first = tfind(&file, &walk->linked, by_inode);
	return first && (*first)->node->changed_ns == time_ns(st->st_ctim) ? (*first)->node : NULL;
}

/* A write through a mapping changes a file's times only if the page is clean. So this has the pages
 * of FD's file system written out. Returns false if they are never clean, as in memory. */
static bool clean_pages(int fd)
{
#if ON_MACOS
	(void)fd;
	return true;
#else
	struct statfs about;
	return fstatfs(fd, &about) == 0 && (uint32_t)about.f_type != TMPFS_MAGIC &&
	       (uint32_t)about.f_type != RAMFS_MAGIC && syncfs(fd) == 0;
#endif
}

/* Whether each write to FD from now on will show in its ctime, or -1. */
static int dates_writes(struct walk *walk, int fd, const struct stat *st, struct error *err)
{
	VEC_EACH (known, &walk->volumes)
		if (known->device == st->st_dev)
			return known->dates_writes;
	struct volume volume = { st->st_dev, clean_pages(fd) };
	return vec_add(walk->scan->arena, &walk->volumes, err, volume) < 0 ? -1
									   : volume.dates_writes;
}

static int read_file(struct walk *walk, const struct step *step, struct node *node, struct stat *st,
		     struct error *err)
{
	struct objects *objects = walk->scan->objects;
	AUTO_CLOSE int fd = scan_open_file(step->dir, step->name, st);
	if (fd < 0)
		return explain(walk, node, err);
	describe(node, st);
	uint64_t size = (uint64_t)st->st_size;
	int dated = objects ? dates_writes(walk, fd, st, err) : 0;
	if (dated < 0)
		return -1;
	if ((objects ? objects_put_file(objects, fd, size, &node->digest)
		     : content_of_file(fd, size, -1, UINT64_MAX, &node->digest)) < 0)
		return fail_errno(err, "cannot %s %s", objects ? "save" : "read", walk->path);
	uint64_t tick_ns = st->st_ctim.tv_nsec ? TICK_NS : COARSE_TICK_NS;
	node->changed_ns = time_ns(st->st_ctim);
	node->inode = dated && node->changed_ns + tick_ns < walk->start_ns ? st->st_ino : 0;
	return 1;
}

static int scan_file(struct walk *walk, const struct step *step, struct node *node, struct stat *st,
		     struct error *err)
{
	const struct scope *scope = walk->scan->scope;
	const struct node *same = step->base;
	if (walk->scan->rereads || !same || !S_ISREG(same->mode) || !scan_is_unchanged(same, st)) {
		enum cover cover = scope->cover(scope->arg, walk->path, true);
		if (cover > COVER_READ_ONLY)
			return cover == COVER_HIDDEN ? stamp_hidden(node, st)
						     : leave_out(node, cover);
		same = find_read(walk, st);
	}
	if (same) {
		node->inode = same->inode;
		node->changed_ns = same->changed_ns;
		node->digest = same->digest;
	} else {
		int read = read_file(walk, step, node, st, err);
		if (read <= 0 || !node_is_known(node))
			return read;
	}
	walk->scan->progress.bytes += node->digest.stored;
	return st->st_nlink > 1 ? find_first_name(walk, node, st, err) : 1;
}

static int scan_symlink(struct walk *walk, const struct step *step, struct node *node,
			struct error *err)
{
	char text[PATH_MAX];
	ssize_t length = readlinkat(step->dir, step->name, text, sizeof(text) - 1);
	if (length < 0)
		return explain(walk, node, err);
	text[length] = '\0';
	return (node->target = arena_copy(walk->scan->arena, text, err)) ? 1 : -1;
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int fail_too_many(const struct walk *walk, struct error *err)
{
	return fail(err, "list some of them in checkpoints.skip",
		    "%s takes a checkpoint past the limit of %d files", walk->path,
		    SCAN_ENTRY_LIMIT);
}

static int list_names(struct walk *walk, DIR *listing, struct arena *scratch, string_vec *names,
		      struct error *err)
{
	for (const struct dirent *entry = NULL; (entry = listing_next(listing));) {
		if (++walk->scan->progress.entries > SCAN_ENTRY_LIMIT)
			return fail_too_many(walk, err);
		const char *name = arena_copy(walk->scan->arena, entry->d_name, err);
		if (!name || vec_add(scratch, names, err, name) < 0)
			return -1;
	}
	if (errno != 0 && errno != ENOENT)
		return fail_errno(err, "cannot list %s", walk->path);
	if (names->count > 0)
		qsort(names->items, names->count, sizeof(*names->items), by_text);
	return 0;
}

static int scan_entry(struct walk *walk, const struct step *step, struct node *node,
		      struct error *err);

static int scan_child(struct walk *walk, const struct step *step, struct node *node,
		      struct error *err)
{
	size_t length = strlen(walk->path);
	size_t size = strlen(step->name) + 1;
	*node = (struct node){ step->name, "", .cover = COVER_UNREADABLE };
	if (length + 1 + size > sizeof(walk->path) || walk->depth == NODE_DEPTH_LIMIT)
		return 1;
	walk->path[length] = '/';
	memcpy(walk->path + length + 1, step->name, size);
	walk->depth++;
	int found = scan_entry(walk, step, node, err);
	walk->depth--;
	walk->path[length] = '\0';
	return found;
}

static void share_with_base(struct node *dir, const struct node *base)
{
	if (!node_is_dir(base) || base->count != dir->count)
		return;
	for (size_t i = 0; i < dir->count; i++)
		if (!node_is_identical(&dir->children[i], &base->children[i]))
			return;
	dir->digest = base->digest;
}

static int open_dir(struct walk *walk, const struct step *step, const struct stat *st)
{
	if ((st->st_mode & (S_IRUSR | S_IXUSR)) != (S_IRUSR | S_IXUSR))
		return unlock_open(&walk->unlocked, walk->path, false);
	return openat(step->dir, step->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int scan_dir(struct walk *walk, const struct step *step, struct node *node,
		    const struct stat *st, struct error *err)
{
	struct scan *scan = walk->scan;
	const struct scope *scope = scan->scope;
	AUTO_CLOSE int fd = open_dir(walk, step, st);
	AUTO_LISTING DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return explain(walk, node, err);
	struct step next = { .dir = take_fd(&fd) };
	AUTO_ARENA struct arena scratch = { 0 };
	string_vec names = { 0 };
	if (list_names(walk, listing, &scratch, &names, err) < 0 ||
	    !(node->children = arena_alloc(scan->arena, names.count * sizeof(*node), err)))
		return -1;
	bool uniform =
		step->uniform || (scope->is_uniform && scope->is_uniform(scope->arg, walk->path));
	VEC_EACH (name, &names) {
		double before = scan->progress.part;
		next = (struct step){ next.dir, *name, node_child(step->base, *name),
				      step->part / (double)names.count, uniform ? node : NULL };
		int found = scan_child(walk, &next, &node->children[node->count], err);
		if (found < 0)
			return -1;
		node->count += (size_t)found;
		scan->progress.part = before + next.part;
		if (scan->tell)
			scan->tell(&scan->progress);
	}
	share_with_base(node, scan->rereads ? NULL : step->base);
	return 1;
}

static int by_stamp(const void *left, const void *right)
{
	const struct node *a = left;
	const struct node *b = right;
	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return a->changed_ns == b->changed_ns ? 0 : a->changed_ns < b->changed_ns ? -1 : 1;
}

/* The agent can go on writing in a directory of its own that has a hidden name. Of all that can be
 * read in NAME, on DEVICE, only the latest ctime is kept. */
static int stamp_within(struct walk *walk, int dir, const char *name, dev_t device,
			struct node *node, struct error *err)
{
	struct stat st;
	AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_LISTING DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return 1;
	int within = take_fd(&fd);
	int result = 1;
	walk->depth++;
	for (const struct dirent *entry = NULL; result > 0 && (entry = listing_next(listing));) {
		if (fstatat(within, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		if (time_ns(st.st_ctim) > node->digest.size)
			node->digest.size = time_ns(st.st_ctim);
		if (++walk->hidden_entries > SCAN_ENTRY_LIMIT)
			result = fail_too_many(walk, err);
		else if (S_ISDIR(st.st_mode) && st.st_dev == device &&
			 walk->depth < NODE_DEPTH_LIMIT)
			result = stamp_within(walk, within, entry->d_name, device, node, err);
	}
	walk->depth--;
	return result;
}

static int note_hidden(struct walk *walk, const struct node *node, struct error *err)
{
	if (node->cover == COVER_HIDDEN && node->inode && !tsearch(node, &walk->hidden, by_stamp))
		return fail_memory(err);
	for (size_t i = 0; i < node->count; i++)
		if (note_hidden(walk, &node->children[i], err) < 0)
			return -1;
	return 0;
}

static bool was_hidden(const struct walk *walk, const struct stat *st)
{
	struct node stamp = { .name = "" };
	(void)stamp_hidden(&stamp, st);
	return tfind(&stamp, &walk->hidden, by_stamp) != NULL;
}

/* Fills NODE, whose name is set. Returns 1, or 0 if it has gone, or -1. */
static int scan_entry(struct walk *walk, const struct step *step, struct node *node,
		      struct error *err)
{
	const struct scope *scope = walk->scan->scope;
	struct stat st;
	if (!scope_reaches(scope, walk->path))
		return leave_out(node, COVER_SKIPPED);
	node->cover =
		step->uniform ? step->uniform->cover : scope->cover(scope->arg, walk->path, false);
	/* One that is hidden no longer must differ from the base, so that a comparison meets it. */
	if (walk->scan->keeps_out && step->base &&
	    (step->base->cover == COVER_SKIPPED ||
	     (step->base->cover == COVER_HIDDEN && node_is_known(node))))
		node->cover = COVER_SKIPPED;
	if (node->cover == COVER_SKIPPED)
		return 1;
	if (fstatat(step->dir, step->name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return node_is_known(node) ? explain(walk, node, err) : 1;
	if (!node_is_known(node) || (!step->base && was_hidden(walk, &st))) {
		(void)stamp_hidden(node, &st);
		return S_ISDIR(st.st_mode)
			       ? stamp_within(walk, step->dir, step->name, st.st_dev, node, err)
			       : 1;
	}
	describe(node, &st);
	if (S_ISREG(st.st_mode))
		return scan_file(walk, step, node, &st, err);
	if (S_ISDIR(st.st_mode))
		return scan_dir(walk, step, node, &st, err);
	if (S_ISLNK(st.st_mode))
		return scan_symlink(walk, step, node, err);
	/* Anyone can make the device 0:0, a whiteout, and so put one in the place of a file. */
	if (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode) || (S_ISCHR(st.st_mode) && !st.st_rdev))
		return 1;
	return leave_out(node, COVER_SKIPPED);
}

int scan_tree(struct scan *scan, const char *path, const struct node *base, struct node *out,
	      struct error *err)
{
	struct timespec now;
	struct walk walk = { scan, .unlocked.owner = scan->scope->owner };
	char above[PATH_MAX];
	*out = (struct node){ path, "", .cover = COVER_WRITABLE };
	if (clock_gettime(CLOCK_REALTIME, &now) < 0 ||
	    text_format(walk.path, sizeof(walk.path), "%s", path) < 0)
		return fail_errno(err, "cannot read %s", path);
	walk.start_ns = time_ns(now);
	path_cut_name(memcpy(above, walk.path, sizeof(above)));
	AUTO_CLOSE int dir = file_open_direct(AT_FDCWD, above, O_PATH | O_DIRECTORY);
	struct step step = { dir, path_name(path), base, 1, NULL };
	scan->progress.part = 0;
	int found = dir < 0 ? explain(&walk, out, err) : 1;
	if (dir >= 0 && base && scan->keeps_out && note_hidden(&walk, base, err) < 0)
		found = -1;
	else if (dir >= 0)
		found = scan_entry(&walk, &step, out, err);
	while (walk.hidden)
		tdelete(*(void **)walk.hidden, &walk.hidden, by_stamp);
	unlock_restore(&walk.unlocked);
	while (walk.linked)
		tdelete(*(void **)walk.linked, &walk.linked, by_inode);
	return found;
}
