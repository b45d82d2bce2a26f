/* The owner's files in shares that earlier watchers have protected, and that are unchanged. The
 * sandbox can delete all of a git directory but those. The next watcher then sees no repository,
 * and meets them only when the directory is whole again, as after an undo. */
#include "traps/inspector.h"

#include "base/file.h"
#include "plan/shares.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The dot keeps it from being read as a journal. Each entry is a stamp, a path and a NUL. */
#define NAME ".protected"
#define SIZE_LIMIT ((size_t)64 << 20)
#define STAMP_SIZE 64

/* A device's number may change at a boot. */
static void write_stamp(const struct identity *file, char stamp[STAMP_SIZE])
{
	(void)snprintf(stamp, STAMP_SIZE, "%ju %lld %lld ", (uintmax_t)file->inode, file->born_ns,
		       file->changed_ns);
}

static int load_entry(struct inspector *inspector, const char *entry, struct error *err)
{
	char stamp[STAMP_SIZE];
	struct error ignored;
	AUTO_ITEM struct item item = { .path = strchr(entry, '/') };
	if (!item.path || strlen(item.path) >= PATH_MAX || !item_is_shared(inspector, &item) ||
	    inspector->earlier.count == RECORD_LIMIT || item_open(inspector, &item, &ignored) <= 0)
		return 0;
	write_stamp(&item.identity, stamp);
	return strncmp(entry, stamp, strlen(stamp)) == 0
		       ? records_put(&inspector->earlier, item.path, &item.identity,
				     STANDING_PROTECTED, err)
		       : 0;
}

int share_earlier_load(struct inspector *inspector, struct error *err)
{
	struct error ignored;
	size_t size = 0;
	AUTO_CLOSE int fd = file_open_direct(inspector->client.journals, NAME, O_RDONLY);
	AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, NAME, SIZE_LIMIT, &size, &ignored);
	for (const char *entry = text; text && entry < text + size; entry += strlen(entry) + 1)
		if (load_entry(inspector, entry, err) < 0)
			return -1;
	return 0;
}

static void put(FILE *out, const char *path, const struct identity *file)
{
	char stamp[STAMP_SIZE];
	write_stamp(file, stamp);
	fprintf(out, "%s%s%c", stamp, path, '\0');
}

static int put_hook(struct inspector *inspector, const char *path, const void *out,
		    struct error *err)
{
	AUTO_ITEM struct item item = { .path = path };
	if (fnmatch("*.sample", path, 0) != 0 && item_open(inspector, &item, err) > 0)
		put((FILE *)out, path, &item.identity);
	return 0;
}

/* Only the host can have changed it since its record, or what is in it. */
static void put_protected(struct inspector *inspector, const struct record *record, FILE *out)
{
	struct error ignored;
	AUTO_ITEM struct item item = { .path = record->path };
	if (item_open(inspector, &item, &ignored) <= 0 ||
	    !identity_is_same(&record->identity, &item.identity))
		return;
	if (!S_ISDIR(item.mode))
		put(out, item.path, &item.identity);
	else if (named_holds_hooks(inspector, item.path))
		(void)!inspect_each(inspector, item.path, put_hook, out, &ignored);
}

void share_earlier_save(struct inspector *inspector)
{
	const struct record *record = NULL;
	AUTO_CLOSE int fd = openat(inspector->client.journals, NAME,
				   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out)
		return;
	take_fd(&fd);
	LIST_FOREACH (record, &inspector->records.all, link)
		if (!record->gone && record->standing == STANDING_PROTECTED &&
		    shares_hold(inspector->plan, record->path))
			put_protected(inspector, record, out);
	LIST_FOREACH (record, &inspector->earlier.all, link)
		put(out, record->path, &record->identity);
	(void)fclose(out);
}

bool share_earlier_holds(const struct inspector *inspector, const struct item *item)
{
	const struct record *record = records_find(&inspector->earlier, item->path);
	return record && identity_is_same(&record->identity, &item->identity) &&
	       record->identity.changed_ns == item->identity.changed_ns;
}
