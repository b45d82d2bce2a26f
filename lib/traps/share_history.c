#include "traps/share_history.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/scope.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

/* The dot keeps it from being read as a journal. */
#define NAME ".written"
#define FORMAT 1
#define ENTRY_LIMIT 1000000

/* A device's number may change at a boot, so an entry is a hash of the inode and its birth. */
static struct {
	int64_t format;
	int64_t since_ns; /* it lists the writes of each file that is younger */
	int64_t count;    /* of the entries that follow; -1 while a watcher adds to them */
} header;
static _Atomic int64_t count = -1;
static int history = -1;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
/* A planner copies hard links while the last watcher still has the file. */
static struct arena early_arena;
static VEC(uint64_t) early;
static bool is_open;
static bool has_lost;

static uint64_t entry_of(const struct identity *file)
{
	return (uint64_t)file->inode * 0x9e3779b97f4a7c15ULL ^ (uint64_t)file->born_ns;
}

static off_t offset_of(int64_t index)
{
	return (off_t)(sizeof(header) + (size_t)index * sizeof(uint64_t));
}

static bool write_header(int64_t entries)
{
	header.format = FORMAT;
	header.count = entries;
	return pwrite(history, &header, sizeof(header), 0) == sizeof(header);
}

static void append(uint64_t entry)
{
	static uint64_t last;
	if (count < 0 || entry == last)
		return;
	last = entry;
	bool added = count < ENTRY_LIMIT &&
		     pwrite(history, &entry, sizeof(entry), offset_of(count)) == sizeof(entry);
	count = added ? count + 1 : -1;
}

void share_history_open(int dir)
{
	struct stat st;
	history = openat(dir, NAME, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool is_first = history >= 0;
	if (!is_first)
		history = openat(dir, NAME, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (!is_first &&
	    (pread(history, &header, sizeof(header), 0) != sizeof(header) ||
	     header.format != FORMAT || header.count < 0 || header.count > ENTRY_LIMIT ||
	     fstat(history, &st) < 0 || st.st_size < offset_of(header.count))) {
		header.since_ns = clock_real_ns();
		header.count = 0;
	}
	int64_t entries = header.count;
	/* An old header must not stay, and say that the list is whole. */
	if (write_header(-1) && !has_lost)
		count = entries;
	else
		(void)!ftruncate(history, 0);
	pthread_mutex_lock(&adding);
	VEC_EACH (entry, &early)
		append(*entry);
	arena_free(&early_arena);
	is_open = true;
	pthread_mutex_unlock(&adding);
}

void share_history_add(const struct identity *file)
{
	struct error ignored;
	pthread_mutex_lock(&adding);
	if (is_open)
		append(entry_of(file));
	else
		has_lost |= vec_add(&early_arena, &early, &ignored, entry_of(file)) < 0;
	pthread_mutex_unlock(&adding);
}

bool share_history_lacks(const struct identity *file)
{
	uint64_t entries[4096];
	int64_t end = count;
	if (end < 0 || file->born_ns <= header.since_ns)
		return false;
	for (int64_t next = 0; next < end;) {
		ssize_t size = pread(history, entries, sizeof(entries), offset_of(next));
		if (size < (ssize_t)sizeof(*entries))
			return false;
		for (size_t i = 0; i < (size_t)size / sizeof(*entries) && next < end; i++, next++)
			if (entries[i] == entry_of(file))
				return false;
	}
	return true;
}

void share_history_close(void)
{
	if (count >= 0)
		(void)write_header(count);
	count = -1;
	drop_fd(&history);
}
