#include "traps/tree_watch.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#if !ON_MACOS
#include "base/inotify.h"
#endif

/* For so long after a directory got its watch, a move out of it may be reported without its start.
 */
#define SETTLE_MS 500

struct dir {
	int number;
	char *path;
	unsigned interest;
	dev_t device;
	ino_t inode;
	struct dir *next_departed;
};

struct tree_watch {
	const string_vec *roots;
	struct tree_watch_client client;
	int fd;
	bool complete;
	void *dirs; /* a search tree of struct dir */
	size_t count;
	size_t limit;
	long long added_ms;
	const char *reported;
	unsigned cookies[64]; /* of the latest moves that started in the trees */
	size_t cookie_count;
	char *events; /* read from the kernel; those from `taken` to `size` are yet to be reported
		       */
	size_t taken;
	size_t size;
};

static int by_number(const void *left, const void *right)
{
	return ((const struct dir *)left)->number - ((const struct dir *)right)->number;
}

static void forget(struct tree_watch *watch, struct dir *dir)
{
	tdelete(dir, &watch->dirs, by_number);
	watch->count--;
	free(dir->path);
	free(dir);
}

#if ON_MACOS
static bool add_watch(struct tree_watch *watch, int fd, const char *path, unsigned interest)
{
	(void)fd, (void)interest;
	(void)path;
	return !watch->complete;
}
#else
static struct dir *find(const struct tree_watch *watch, int number)
{
	struct dir **slot = tfind(&(struct dir){ .number = number }, &watch->dirs, by_number);
	return slot ? *slot : NULL;
}

static bool remember(struct tree_watch *watch, int number, int fd, const char *path,
		     unsigned interest)
{
	struct stat st;
	AUTO_FREE struct dir *dir = malloc(sizeof(*dir));
	AUTO_FREE char *copy = strdup(path);
	if (!dir || !copy || fstat(fd, &st) < 0)
		return false;
	*dir = (struct dir){ number, copy, interest, st.st_dev, st.st_ino, NULL };
	if (!tsearch(dir, &watch->dirs, by_number))
		return false;
	take_ptr(&dir);
	take_ptr(&copy);
	watch->count++;
	return true;
}

/* The kernel's limit is on all of the user's programs together. */
static void give_back(struct tree_watch *watch)
{
	for (watch->limit = watch->count / 2; watch->count > watch->limit;) {
		struct dir *any = *(struct dir **)watch->dirs;
		(void)inotify_rm_watch(watch->fd, any->number);
		forget(watch, any);
	}
}

/* Returns false if the directory FD was watched already, by that PATH. */
static bool add_watch(struct tree_watch *watch, int fd, const char *path, unsigned interest)
{
	const uint32_t events = IN_CREATE | IN_MOVE | IN_DELETE | IN_CLOSE_WRITE | IN_ATTRIB;
	int number = watch->fd < 0 ? -1 : inotify_add_watch(watch->fd, fd_path(fd).text, events);
	if (watch->fd >= 0 && number < 0 && errno == ENOSPC)
		give_back(watch);
	struct dir *known = number < 0 ? NULL : find(watch, number);
	if (known && strcmp(known->path, path) == 0) {
		bool more = interest & ~known->interest;
		known->interest |= interest;
		return more;
	}
	if (known)
		forget(watch, known);
	watch->added_ms = clock_now_ms();
	if (number >= 0 && watch->count < watch->limit &&
	    remember(watch, number, fd, path, interest))
		return true;
	if (number >= 0)
		(void)inotify_rm_watch(watch->fd, number);
	watch->complete = false;
	return true;
}
#endif

struct queued {
	const char *path;
	unsigned above;
};

struct walk {
	struct tree_watch *watch;
	enum change change;
	bool only_new; /* pass over the directories that are watched */
	struct arena arena;
	VEC(struct queued) queue;
};

static bool is_dir(DIR *listing, const struct dirent *entry)
{
	struct stat st;
	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(st.st_mode);
}

static int read_entries(struct walk *walk, const char *dir, unsigned interest, DIR *listing,
			struct error *err)
{
	const struct tree_watch_client *client = &walk->watch->client;
	char path[PATH_MAX];
	size_t length = strlen(dir) + 1;
	text_cut(path, sizeof(path), "%s/", dir);
	for (const struct dirent *entry = NULL; (entry = listing_next(listing));) {
		const char *name = entry->d_name;
		/* A longer path cannot be reported until it is moved up. */
		if (length + strlen(name) >= sizeof(path))
			continue;
		memcpy(path + length, name, strlen(name) + 1);
		bool deeper = is_dir(listing, entry);
		const char *copy = deeper ? arena_copy(&walk->arena, path, err) : NULL;
		if (client->changed(client->arg, path, deeper, walk->change, interest, err) < 0 ||
		    (deeper && (!copy || vec_add(&walk->arena, &walk->queue, err,
						 (struct queued){ copy, interest }) < 0)))
			return -1;
	}
	return errno && errno != ENOENT ? fail_errno(err, "cannot list %s", dir) : 0;
}

static int read_dir(struct walk *walk, const char *path, unsigned above, struct error *err)
{
	const struct tree_watch_client *client = &walk->watch->client;
	unsigned interest = client->wanted(client->arg, path, above);
	if (interest == 0)
		return 0;
	/* To unlock a directory changes its attributes, which must not lead here again. */
	AUTO_CLOSE int fd = walk->only_new
				    ? file_open_direct(AT_FDCWD, path, O_RDONLY | O_DIRECTORY)
				    : unlock_open(client->unlocked, path, false);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES))
		return 0;
	if (fd >= 0 && !add_watch(walk->watch, fd, path, interest) && walk->only_new)
		return 0;
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return fail_errno(err, "cannot watch %s", path);
	take_fd(&fd);
	int result = read_entries(walk, path, interest, listing, err);
	closedir(listing);
	return result;
}

/* By a queue, so that depth costs neither stack nor descriptors. */
static int walk_tree(struct walk walk, const char *top, unsigned above, struct error *err)
{
	int result = vec_add(&walk.arena, &walk.queue, err, (struct queued){ top, above });
	for (size_t i = 0; result == 0 && i < walk.queue.count; i++)
		result = read_dir(&walk, walk.queue.items[i].path, walk.queue.items[i].above, err);
	arena_free(&walk.arena);
	return result;
}

int tree_watch_scan(struct tree_watch *watch, struct error *err)
{
	watch->complete = watch->fd >= 0;
	if (watch->client.scanning(watch->client.arg, err) < 0)
		return -1;
	VEC_EACH (root, watch->roots)
		if (walk_tree((struct walk){ watch, .change = CHANGE_FOUND }, *root, 0, err) < 0)
			return -1;
	return 0;
}

int tree_watch_add(struct tree_watch *watch, const char *dir, struct error *err)
{
	return walk_tree((struct walk){ watch, .change = CHANGE_FOUND, .only_new = true }, dir, 0,
			 err);
}

#if ON_MACOS
int tree_watch_drain(struct tree_watch *watch, struct error *err)
{
	(void)watch;
	(void)err;
	return 0;
}
#else
static enum change classify(struct tree_watch *watch, const struct inotify_event *event)
{
	if (event->mask & IN_MOVED_FROM)
		watch->cookies[watch->cookie_count++ % ARRAY_SIZE(watch->cookies)] = event->cookie;
	if (event->mask & (IN_MOVED_FROM | IN_DELETE))
		return CHANGE_GONE;
	if (!(event->mask & IN_MOVED_TO)) {
		if (event->mask & IN_CREATE)
			return CHANGE_CREATED;
		return event->mask & IN_ATTRIB ? CHANGE_ATTRIBUTES : CHANGE_WRITTEN;
	}
	bool within = !watch->complete || clock_now_ms() - watch->added_ms < SETTLE_MS;
	for (size_t i = 0; i < ARRAY_SIZE(watch->cookies); i++)
		within |= watch->cookies[i] == event->cookie;
	return within ? CHANGE_MOVED : CHANGE_MOVED_IN;
}

struct departure {
	const char *path;
	struct dir *dirs;
};

/* Each is looked at, since another directory may have the path by now, and be watched already. */
static void note_departed(const void *node, VISIT visit, void *arg)
{
	struct departure *departure = arg;
	struct dir *dir = *(struct dir *const *)node;
	struct stat st;
	if ((visit != postorder && visit != leaf) || !path_within(dir->path, departure->path) ||
	    (lstat(dir->path, &st) == 0 ? st.st_dev == dir->device && st.st_ino == dir->inode
					: errno != ENOENT && errno != ENOTDIR))
		return;
	dir->next_departed = departure->dirs;
	departure->dirs = dir;
}

/* The kernel keeps a watch wherever its directory goes. If the one that was at PATH comes back, it
 * is walked like any new one; but that walk may not reach a root within it. */
static void drop_departed(struct tree_watch *watch, const char *path)
{
	struct departure departure = { path, NULL };
	VEC_EACH (root, watch->roots)
		if (path_within(*root, path))
			return;
	twalk_r(watch->dirs, note_departed, &departure);
	while (departure.dirs) {
		struct dir *dir = departure.dirs;
		departure.dirs = dir->next_departed;
		(void)inotify_rm_watch(watch->fd, dir->number);
		forget(watch, dir);
	}
}

/* Whether EVENT, the last to be taken, starts a move that is not seen to end in the trees. */
static bool is_departure(const struct tree_watch *watch, const struct inotify_event *event)
{
	if (!(event->mask & IN_MOVED_FROM))
		return false;
	const struct inotify_event *next = (const void *)(watch->events + watch->taken);
	return watch->taken == watch->size || next->cookie != event->cookie;
}

static int report(struct tree_watch *watch, const char *path, bool deeper, enum change change,
		  unsigned interest, struct error *err)
{
	if (watch->client.changed(watch->client.arg, path, deeper, change, interest, err) < 0)
		return -1;
	if (!deeper || change == CHANGE_GONE)
		return 0;
	/* Someone else's directory may have been opened to the caller. */
	if (change == CHANGE_ATTRIBUTES)
		return watch->complete ? walk_tree((struct walk){ watch, .only_new = true }, path,
						   interest, err)
				       : 0;
	return walk_tree((struct walk){ watch, .change = change }, path, interest, err);
}

static int take_event(struct tree_watch *watch, const struct inotify_event *event,
		      struct error *err)
{
	if (event->mask & IN_Q_OVERFLOW)
		return tree_watch_scan(watch, err);
	struct dir *dir = find(watch, event->wd);
	char path[PATH_MAX];
	if (dir && event->mask & IN_IGNORED)
		forget(watch, take_ptr(&dir));
	/* First, so that a move is known by its start even where that path is too long. */
	enum change change = classify(watch, event);
	if (!dir || event->len == 0 ||
	    text_format(path, sizeof(path), "%s/%s", dir->path, event->name) < 0)
		return 0;
	bool deeper = event->mask & IN_ISDIR;
	unsigned interest = dir->interest;
	if (deeper && is_departure(watch, event))
		drop_departed(watch, path);
	/* RENAME_EXCHANGE tells of the directory that comes before the one that goes. */
	if (deeper && event->mask & IN_MOVED_TO &&
	    watch->client.changed(watch->client.arg, path, true, CHANGE_GONE, interest, err) < 0)
		return -1;
	watch->reported = change < CHANGE_WRITTEN ? path : NULL;
	int result = report(watch, path, deeper, change, interest, err);
	watch->reported = NULL;
	return result;
}

int tree_watch_read_ahead(struct tree_watch *watch, struct error *err)
{
	/* Only so much, or a flood would hold the caller for ever. */
	int waiting = 0;
	if (watch->fd >= 0 && ioctl(watch->fd, FIONREAD, &waiting) < 0)
		return fail_errno(err, "cannot read the changes to the project");
	if (waiting == 0)
		return 0;
	char *events = realloc(watch->events, watch->size + (size_t)waiting);
	if (!events)
		return fail_memory(err);
	watch->events = events;
	ssize_t size = read(watch->fd, events + watch->size, (size_t)waiting);
	if (size <= 0)
		return fail_errno(err, "cannot read the changes to the project");
	for (size_t end = watch->size + (size_t)size; watch->size < end;) {
		const struct inotify_event *event = (const void *)(events + watch->size);
		const struct dir *dir =
			event->mask & (IN_CREATE | IN_MOVED_TO) ? find(watch, event->wd) : NULL;
		if (dir)
			watch->client.named(watch->client.arg, dir->path, event->name);
		watch->size += sizeof(*event) + event->len;
	}
	return 0;
}

int tree_watch_drain(struct tree_watch *watch, struct error *err)
{
	if (tree_watch_read_ahead(watch, err) < 0)
		return -1;
	/* To read ahead moves the events, but take_event has copied the name by then. */
	while (watch->taken < watch->size) {
		const struct inotify_event *event = (const void *)(watch->events + watch->taken);
		watch->taken += sizeof(*event) + event->len;
		if (take_event(watch, event, err) < 0)
			return -1;
	}
	watch->taken = watch->size = 0;
	return 0;
}
#endif

struct tree_watch *tree_watch_new(const string_vec *roots, const struct tree_watch_client *client,
				  struct error *err)
{
	struct tree_watch *watch = allocate(sizeof(*watch), err);
	if (!watch)
		return NULL;
	*watch = (struct tree_watch){ roots, *client, .fd = -1, .limit = TREE_WATCH_LIMIT };
#if !ON_MACOS
	watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
#endif
	return watch;
}

int tree_watch_fd(const struct tree_watch *watch)
{
	return watch->fd;
}

const char *tree_watch_reported(const struct tree_watch *watch)
{
	return watch->reported;
}

bool tree_watch_is_idle(const struct tree_watch *watch)
{
	int waiting = 0;
	return watch->fd >= 0 && watch->size == 0 && ioctl(watch->fd, FIONREAD, &waiting) == 0 &&
	       waiting == 0;
}

bool tree_watch_is_complete(const struct tree_watch *watch)
{
	return watch->complete;
}

void tree_watch_free(struct tree_watch *watch)
{
	if (!watch)
		return;
	while (watch->dirs)
		forget(watch, *(struct dir **)watch->dirs);
#if !ON_MACOS
	inotify_close(watch->fd);
#endif
	free(watch->events);
	free(watch);
}
