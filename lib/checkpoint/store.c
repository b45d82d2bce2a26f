#include "checkpoint/store.h"

#include "base/file.h"
#include "base/json_text.h"
#include "base/listing.h"
#include "base/platform.h"
#include "base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>

#define FORMAT "1\n"
#define SUFFIX ".json"
#define DRAFT "draft"
#define RECORD_LIMIT 65536

const char *const checkpoint_kinds[] = { "manual", "share", "exec", "timed", "undo", "damaged" };

struct record_name {
	char text[32];
};

static struct record_name record_name(unsigned id)
{
	struct record_name name;
	text_cut(name.text, sizeof(name.text), "%u" SUFFIX, id);
	return name;
}

static int fail_store(struct error *err)
{
	bool full = errno == ENOSPC || errno == EDQUOT;
	(void)fail_errno(err, "cannot use the store of checkpoints");
	return full ? fail_remedy(err, "make room on its disk") : -1;
}

/* Returns NULL with errno set on failure. */
static char *read_text(const struct store *store, const char *name)
{
	struct error ignored;
	AUTO_CLOSE int fd = openat(store->dir, name, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? NULL : file_read_fd(fd, name, RECORD_LIMIT, NULL, &ignored);
}

static int write_text(const struct store *store, const char *name, const char *text,
		      struct error *err)
{
	AUTO_CLOSE int fd =
		openat(store->dir, DRAFT, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0 || fsync(fd) < 0 ||
	    renameat(store->dir, DRAFT, store->dir, name) < 0 || fsync(store->dir) < 0)
		return fail_store(err);
	return 0;
}

static bool parse_record(const json_t *record, struct checkpoint *out)
{
	json_int_t time = 0;
	json_int_t size = 0;
	const char *kind = NULL;
	const char *hash = NULL;
	if (json_unpack((json_t *)record, "{sI ss ss ss sI}", "time", &time, "kind", &kind, "label",
			&out->label, "hash", &hash, "size", &size) < 0 ||
	    !hash_parse(hash, out->top.hash) || size < 0)
		return false;
	out->time = (time_t)time;
	out->top.size = (uint64_t)size;
	for (out->kind = 0; out->kind < CHECKPOINT_DAMAGED; out->kind++)
		if (strcmp(kind, checkpoint_kinds[out->kind]) == 0)
			return true;
	return false;
}

static int read_record(struct store *store, unsigned id, struct error *err)
{
	AUTO_FREE char *text = read_text(store, record_name(id).text);
	if (!text && errno != EFBIG)
		return errno == ENOENT ? 0 : fail_store(err);
	json_error_t why;
	json_auto_t *record = json_loads(text ? text : "", 0, &why);
	if (!record && json_error_code(&why) == json_error_out_of_memory)
		return fail_memory(err);
	struct checkpoint found = { .id = id };
	if (!record || !parse_record(record, &found))
		found = (struct checkpoint){ id, .kind = CHECKPOINT_DAMAGED, .label = "" };
	found.label = arena_copy(&store->arena, found.label, err);
	return found.label ? vec_add(&store->arena, &store->all, err, found) : -1;
}

static int by_id(const void *left, const void *right)
{
	return ((const struct checkpoint *)left)->id < ((const struct checkpoint *)right)->id ? -1
											      : 1;
}

static int read_records(struct store *store, struct error *err)
{
	AUTO_LISTING DIR *listing = listing_open(store->dir);
	if (!listing)
		return fail_store(err);
	for (const struct dirent *entry = NULL; (entry = listing_next(listing));) {
		unsigned id = (unsigned)strtoul(entry->d_name, NULL, 10);
		if (strcmp(entry->d_name, record_name(id).text) == 0 &&
		    read_record(store, id, err) < 0)
			return -1;
	}
	if (errno != 0)
		return fail_store(err);
	if (store->all.count > 0)
		qsort(store->all.items, store->all.count, sizeof(*store->all.items), by_id);
	return 0;
}

/* Returns 1, or 0 if there is no store yet and none is wanted, or -1. */
static int check_format(const struct store *store, bool write, struct error *err)
{
	AUTO_FREE char *format = read_text(store, "version");
	if (format && strcmp(format, FORMAT) != 0)
		return fail(err, "use the Warden that wrote it",
			    "the store of checkpoints is of a later format than 1, or damaged");
	if (format)
		return 1;
	if (errno != ENOENT)
		return fail_store(err);
	if (write && mkdirat(store->dir, "objects", 0700) < 0 && errno != EEXIST)
		return fail_store(err);
	return write && write_text(store, "version", FORMAT, err) < 0 ? -1 : write;
}

static void read_state(struct store *store)
{
	AUTO_FREE char *size = read_text(store, "size");
	char *end = size;
	if (size)
		store->size = strtoull(size, &end, 10);
	store->unsettled = end == size || *end != '\n';
	store->rereads = faccessat(store->dir, "damaged", F_OK, AT_EACCESS) == 0 || errno != ENOENT;
}

int store_open(struct store *store, int dir, bool write, struct error *err)
{
	*store = (struct store)STORE_CLOSED;
	store->dir = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->dir < 0 || (write && TEMP_FAILURE_RETRY(flock(store->dir, LOCK_EX)) < 0))
		return fail_store(err);
	int exists = check_format(store, write, err);
	if (exists <= 0)
		return exists;
	store->objects.dir = openat(store->dir, "objects", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	store->objects.writable = write;
	if (store->objects.dir < 0)
		return fail_store(err);
	read_state(store);
	return read_records(store, err);
}

void store_close(struct store *store)
{
	if (store->objects.damaged && store->objects.writable) {
		AUTO_CLOSE int mark = openat(store->dir, "damaged", O_CREAT | O_CLOEXEC, 0600);
		(void)mark;
	}
	drop_fd(&store->objects.dir);
	drop_fd(&store->dir);
	arena_free(&store->arena);
	*store = (struct store)STORE_CLOSED;
}

int store_load_top(struct store *store, const struct checkpoint *checkpoint, struct node *top,
		   struct error *err)
{
	*top = (struct node){ "", "", .mode = S_IFDIR, .digest = checkpoint->top };
	if (checkpoint->kind != CHECKPOINT_DAMAGED)
		return node_load(&store->objects, top, true, &store->arena, err);
	*top = (struct node){ "", "", .cover = COVER_DAMAGED };
	return 0;
}

int store_unsettle(struct store *store, struct error *err)
{
	if ((unlinkat(store->dir, "size", 0) < 0 && errno != ENOENT) || fsync(store->dir) < 0)
		return fail_store(err);
	store->unsettled = true;
	return 0;
}

int store_settle(struct store *store, uint64_t size, struct error *err)
{
	char text[32];
	text_cut(text, sizeof(text), "%" PRIu64 "\n", size);
	store->size = size;
	store->objects.added = 0;
	/* What a sweep has removed must not come back torn. */
	if (fsync(store->objects.dir) < 0)
		return fail_store(err);
	if (write_text(store, "size", text, err) < 0)
		return -1;
	store->unsettled = false;
	return 0;
}

static int flush_objects(const struct store *store)
{
#if ON_MACOS
	(void)store;
	sync();
	return 0;
#else
	return syncfs(store->objects.dir);
#endif
}

int store_commit(struct store *store, struct checkpoint *checkpoint, struct error *err)
{
	size_t count = store->all.count;
	checkpoint->id = count ? store->all.items[count - 1].id + 1 : 1;
	checkpoint->time = time(NULL);
	json_auto_t *record = json_pack(
		"{sI ss so ss sI}", "time", (json_int_t)checkpoint->time, "kind",
		checkpoint_kinds[checkpoint->kind], "label", json_text(checkpoint->label), "hash",
		hash_text(checkpoint->top.hash).text, "size", (json_int_t)checkpoint->top.size);
	AUTO_FREE char *text = record ? json_dumps(record, 0) : NULL;
	if (!text)
		return fail_memory(err);
	if (store->objects.added > 0 && flush_objects(store) < 0)
		return fail_store(err);
	if (write_text(store, record_name(checkpoint->id).text, text, err) < 0 ||
	    vec_add(&store->arena, &store->all, err, *checkpoint) < 0) {
		/* The record may be in place, and its objects are about to go. */
		int cause = errno;
		(void)unlinkat(store->dir, record_name(checkpoint->id).text, 0);
		errno = cause;
		return -1;
	}
	/* An undo's own may be of a few paths only. */
	if (store->rereads && checkpoint->kind != CHECKPOINT_UNDO)
		(void)unlinkat(store->dir, "damaged", 0);
	return 0;
}

int store_remove(struct store *store, size_t index, struct error *err)
{
	struct checkpoint *gone = &store->all.items[index];
	/* On disk before any of its objects goes. */
	if (unlinkat(store->dir, record_name(gone->id).text, 0) < 0 || fsync(store->dir) < 0)
		return fail_store(err);
	memmove(gone, gone + 1, (--store->all.count - index) * sizeof(*gone));
	return 0;
}
