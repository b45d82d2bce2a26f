#include "traps/records.h"

#include <search.h>
#include <string.h>

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct record *)left)->path, ((const struct record *)right)->path);
}

/* In the order of by_path, all that is beneath one directory comes in a row. */
static int by_ancestor(const void *dir, const void *record)
{
	const char *path = ((const struct record *)record)->path;
	size_t length = strlen(dir);
	int order = strncmp(dir, path, length);
	return order ? order : '/' - (unsigned char)path[length];
}

bool identity_is_same(const struct identity *one, const struct identity *other)
{
	return one->device == other->device && one->inode == other->inode &&
	       one->born_ns == other->born_ns;
}

struct record *records_find(const struct records *records, const char *path)
{
	struct record **slot = tfind(&(struct record){ .path = path }, &records->by_path, by_path);
	return slot ? *slot : NULL;
}

bool records_protect(const struct records *records, const char *path)
{
	const struct record *record = records_find(records, path);
	return record && !record->gone && record->standing == STANDING_PROTECTED;
}

bool records_has_within(const struct records *records, const char *path)
{
	return records_find(records, path) || tfind(path, &records->by_path, by_ancestor);
}

struct record *records_find_file(const struct records *records, const struct identity *identity)
{
	struct record *record = NULL;
	LIST_FOREACH (record, &records->all, link)
		if (identity->born_ns && identity_is_same(&record->identity, identity))
			break;
	return record;
}

static struct record *add(struct records *records, const char *path, struct error *err)
{
	if (records->count == RECORD_LIMIT) {
		(void)fail(err, "remove some repositories",
			   "the project has more than %d files that git or an editor obeys",
			   RECORD_LIMIT);
		return NULL;
	}
	size_t size = strlen(path) + 1;
	AUTO_FREE struct record *record = calloc(1, sizeof(*record) + size);
	if (record)
		record->path = memcpy(record + 1, path, size);
	if (!record || !tsearch(record, &records->by_path, by_path)) {
		(void)fail_memory(err);
		return NULL;
	}
	LIST_INSERT_HEAD(&records->all, record, link);
	records->count++;
	return take_ptr(&record);
}

int records_put(struct records *records, const char *path, const struct identity *identity,
		enum standing standing, struct error *err)
{
	struct record *record = records_find(records, path);
	if (!record && !(record = add(records, path, err)))
		return -1;
	record->identity = *identity;
	records->writable -= record->standing >= STANDING_HARMLESS;
	records->writable += standing >= STANDING_HARMLESS;
	record->standing = standing;
	record->gone = false;
	return 0;
}

void records_remove(struct records *records, struct record *record)
{
	tdelete(record, &records->by_path, by_path);
	LIST_REMOVE(record, link);
	records->count--;
	records->writable -= record->standing >= STANDING_HARMLESS;
	free(record);
}

void records_free(struct records *records)
{
	for (struct record *record = LIST_FIRST(&records->all), *next; record; record = next) {
		next = LIST_NEXT(record, link);
		records_remove(records, record);
	}
}
