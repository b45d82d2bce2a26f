#include "traps/share_history.h"

#include "base/clock.h"
#include "base/scope.h"

#include <fcntl.h>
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
	if (write_header(-1))
		count = entries;
}

void share_history_add(const struct identity *file)
{
	static uint64_t last;
	uint64_t entry = entry_of(file);
	if (count < 0 || entry == last)
		return;
	last = entry;
	bool added = count < ENTRY_LIMIT &&
		     pwrite(history, &entry, sizeof(entry), offset_of(count)) == sizeof(entry);
	count = added ? count + 1 : -1;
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
