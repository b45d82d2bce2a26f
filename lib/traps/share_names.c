#include "traps/share_names.h"

#include "base/clock.h"
#include "base/fanotify.h"
#include "base/file.h"
#include "base/path.h"
#include "proto/monitor.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

/* Linux 6.5 has it. A handle as fanotify reports it, also where there is no other kind. */
#ifndef AT_HANDLE_FID
#define AT_HANDLE_FID 0x200
#endif

/* As many as the kernel's queue holds. */
#define PLACINGS 16384
#define BACKLOG (PLACINGS / 4)
#define READ_LIMIT 8
/* An event is queued within this time of the change that it reports. */
#define QUEUED_NS 100000000LL
/* It had no room for an event with two handles and a name. */
#define FULL_BATCH (MONITOR_NAMES_SIZE - 1024)

/* Hashes. PLACE, of the directory and the name, is 0 for what the sandbox has done. */
static struct placing {
	uint64_t file;
	uint64_t place;
} placings[PLACINGS];
static size_t count;
static bool has_lost;
static long long taken_ns;
static int names = -1;
static int (*read_inside)(void);

void share_names_start(int group, int (*read)(void))
{
	names = group;
	read_inside = read;
}

void share_names_watch(const char *path)
{
	const unsigned add =
		FAN_MARK_ADD | FAN_MARK_ONLYDIR | FAN_MARK_DONT_FOLLOW | FAN_MARK_EVICTABLE;
	if (names >= 0)
		(void)fanotify_mark(names, add, FAN_CREATE | FAN_MOVED_TO | FAN_ONDIR, AT_FDCWD,
				    path);
}

static uint64_t hash(uint64_t key, const void *bytes, size_t size)
{
	for (const unsigned char *at = bytes; size-- > 0; key ^= key >> 32)
		key = (key ^ *at++) * 0x9e3779b97f4a7c15ULL;
	return key | 1;
}

/* HANDLE is a struct file_handle, which need not be aligned. NAME may be NULL. */
static uint64_t hash_handle(const char *handle, const char *name)
{
	struct file_handle head;
	memcpy(&head, handle, sizeof(head));
	uint64_t key = hash(0, handle, sizeof(head) + head.handle_bytes);
	return name ? hash(key, name, strlen(name)) : key;
}

static void take_event(const char *event, const struct fanotify_event_metadata *head)
{
	struct placing placing = { 0, 0 };
	struct fanotify_event_info_header info;
	for (size_t at = sizeof(*head); at < head->event_len; at += info.len) {
		const char *handle = event + at + sizeof(struct fanotify_event_info_fid);
		struct file_handle dir;
		memcpy(&info, event + at, sizeof(info));
		memcpy(&dir, handle, sizeof(dir));
		if (info.info_type == FAN_EVENT_INFO_TYPE_FID)
			placing.file = hash_handle(handle, NULL);
		else if (info.info_type == FAN_EVENT_INFO_TYPE_DFID_NAME && head->pid == 0)
			placing.place =
				hash_handle(handle, handle + sizeof(dir) + dir.handle_bytes);
	}
	placings[count++ % PLACINGS] = placing;
	has_lost |= (head->mask & FAN_Q_OVERFLOW) != 0;
}

/* Returns the size of the events that it has taken, or -1. */
static ssize_t take_batch(void)
{
	struct error ignored;
	struct fanotify_event_metadata head;
	size_t size = 0;
	AUTO_CLOSE int file = read_inside();
	AUTO_FREE char *events =
		file < 0 ? NULL : file_read_fd(file, "", MONITOR_NAMES_SIZE, &size, &ignored);
	for (size_t at = 0; events && at < size; at += head.event_len) {
		memcpy(&head, events + at, sizeof(head));
		take_event(events + at, &head);
	}
	return events ? (ssize_t)size : -1;
}

/* Takes all that is queued now. What it misses may be the sandbox's, so then it forgets all. */
static void take_queued(void)
{
	taken_ns = clock_real_ns();
	ssize_t size = poll(&(struct pollfd){ names, POLLIN, 0 }, 1, 0) == 0 ? 0 : FULL_BATCH;
	for (int reads = 0; size >= FULL_BATCH && reads < READ_LIMIT; reads++)
		size = take_batch();
	if (size < 0 || size >= FULL_BATCH || has_lost)
		count = 0;
	has_lost = false;
}

void share_names_keep_up(void)
{
	static unsigned heard;
	if (names >= 0 && ++heard % BACKLOG == 0)
		take_queued();
}

/* Of ENTRY in DIR, or with "" of DIR itself. Returns 0 on failure. */
static uint64_t hash_file(int dir, const char *entry, const char *name)
{
	struct {
		struct file_handle head;
		char bytes[MAX_HANDLE_SZ];
	} handle = { .head.handle_bytes = MAX_HANDLE_SZ };
	int mount = 0;
	if (name_to_handle_at(dir, entry, &handle.head, &mount, AT_EMPTY_PATH | AT_HANDLE_FID) <
		    0 &&
	    (errno != EINVAL ||
	     name_to_handle_at(dir, entry, &handle.head, &mount, AT_EMPTY_PATH) < 0))
		return 0;
	return hash_handle((const char *)&handle, name);
}

bool share_names_by_host(const char *path)
{
	struct dirent64 entry;
	struct stat st;
	AUTO_CLOSE int dir = names < 0 ? -1 : file_open_parent(path, O_RDONLY);
	if (dir < 0)
		return false;
	const struct placing wanted = { hash_file(dir, path_name(path), NULL),
					hash_file(dir, "", path_name(path)) };
	/* The kernel queues the event before it unlocks the directory, which a listing waits for.
	 */
	if (!wanted.file || !wanted.place || getdents64(dir, &entry, sizeof(entry)) < 0 ||
	    fstatat(dir, path_name(path), &st, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	/* Or a flood of symlinks would hold up the watcher for two forks each. */
	if (TIME_NS(st.st_ctim) > taken_ns - QUEUED_NS || taken_ns > clock_real_ns())
		take_queued();
	bool placed = false;
	for (size_t i = 0; i < count && i < PLACINGS; i++) {
		if (placings[i].file == wanted.file && !placings[i].place)
			return false;
		placed |= placings[i].file == wanted.file && placings[i].place == wanted.place;
	}
	return placed;
}
