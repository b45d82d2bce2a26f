#include "traps/journal.h"

#include "base/file.h"
#include "base/listing.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>

#define SIZE_LIMIT ((size_t)64 << 20)

void run_journal_begin(struct journal *journal, const string_vec *roots)
{
	unsigned long long random = 0;
	if (journal->dir < 0 || getentropy(&random, sizeof(random)) < 0)
		return;
	text_cut(journal->name, sizeof(journal->name), "%016llx", random);
	journal->fd =
		openat(journal->dir, journal->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	journal->size = sizeof(struct journal_times);
	/* Before it names a project, so nobody takes it for one that was left. */
	if (journal->fd >= 0 && flock(journal->fd, LOCK_EX) < 0)
		run_journal_close(journal, true);
	VEC_EACH (root, roots)
		run_journal_add(journal, JOURNAL_ROOT, *root);
}

/* One that lacks a line would have the next start set aside a file of the host's. */
static void put(struct journal *journal, const void *data, size_t size, long long offset)
{
	if (journal->fd >= 0 && ((size_t)offset + size > SIZE_LIMIT ||
				 pwrite(journal->fd, data, size, offset) != (ssize_t)size))
		run_journal_close(journal, true);
}

void run_journal_add(struct journal *journal, char kind, const char *path)
{
	char line[PATH_MAX + 1];
	text_cut(line, sizeof(line), "%c%s", kind, path);
	size_t size = strlen(line) + 1;
	put(journal, line, size, journal->size);
	journal->size += (long long)size;
}

void run_journal_set_times(struct journal *journal, struct journal_times times)
{
	put(journal, &times, sizeof(times), 0);
}

void run_journal_close(struct journal *journal, bool done)
{
	if (journal->fd >= 0 && done)
		(void)unlinkat(journal->dir, journal->name, 0);
	drop_fd(&journal->fd);
}

int run_journal_read_records(const struct left_run *run, struct records *records, struct error *err)
{
	for (const char *line = run->lines; line < run->lines + run->size;
	     line += strlen(line) + 1) {
		struct record *record = records_find(records, line + (*line != '\0'));
		if (*line == JOURNAL_GONE && record)
			records_remove(records, record);
		if (*line == JOURNAL_HOSTS &&
		    records_put(records, line + 1, &(struct identity){ 0 }, STANDING_PROTECTED,
				err) < 0)
			return -1;
	}
	return 0;
}

static bool is_about(int fd, const char *project)
{
	char line[PATH_MAX + 1];
	size_t size = project ? strlen(project) + 2 : 1;
	return size <= sizeof(line) &&
	       pread(fd, line, size, sizeof(struct journal_times)) == (ssize_t)size &&
	       (!project || memcmp(line + 1, project, size - 1) == 0);
}

/* Returns 1 if NAME was left, or 0, or -1. */
static int take(int dir, const char *name, const char *project, run_journal_visit *visit, void *arg,
		struct error *err)
{
	AUTO_CLOSE int fd =
		name[0] == '.' ? -1 : file_open_direct(dir, name, visit ? O_RDWR : O_RDONLY);
	if (fd < 0 || !is_about(fd, project) || flock(fd, LOCK_EX | LOCK_NB) < 0 ||
	    faccessat(dir, name, F_OK, AT_EACCESS) < 0)
		return 0;
	if (!visit)
		return 1;
	struct left_run run;
	size_t size = 0;
	AUTO_FREE char *text = file_read_fd(fd, name, SIZE_LIMIT, &size, err);
	if (!text || size < sizeof(run.times))
		return text ? 0 : -1;
	memcpy(&run.times, text, sizeof(run.times));
	run.lines = text + sizeof(run.times);
	run.size = size - sizeof(run.times);
	int keeps = run.times.until_ns > 0 ? visit(arg, &run, err) : 0;
	/* If this fails, as on a full disk, the next start only looks again. */
	if (keeps > 0)
		(void)!pwrite(fd, memcpy(text, &run.times, sizeof(run.times)), size, 0);
	if (keeps != 0)
		return keeps;
	return unlinkat(dir, name, 0) < 0 ? fail_errno(err, "cannot remove the journal %s", name)
					  : 1;
}

int run_journal_each_left(int dir, const char *project, run_journal_visit *visit, void *arg,
			  struct error *err)
{
	AUTO_LISTING DIR *listing = listing_open(dir);
	if (!listing)
		return fail_errno(err, "cannot list the journals of earlier runs");
	int count = 0;
	for (const struct dirent *entry = NULL; count >= 0 && (entry = listing_next(listing));) {
		int taken = take(dir, entry->d_name, project, visit, arg, err);
		count = taken < 0 ? -1 : count + taken;
	}
	return count;
}
