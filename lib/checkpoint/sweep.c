#include "checkpoint/sweep.h"

#include "base/listing.h"

#include <fcntl.h>
#include <search.h>
#include <string.h>

/* The objects that are in use. */
struct marks {
	struct objects *objects;
	struct arena arena;
	void *hashes; /* for tsearch */
	uint64_t size;
};

static int by_hash(const void *left, const void *right)
{
	return memcmp(left, right, HASH_SIZE);
}

static void marks_free(struct marks *marks)
{
	while (marks->hashes)
		tdelete(*(void **)marks->hashes, &marks->hashes, by_hash);
	arena_free(&marks->arena);
}

static int mark(struct marks *marks, struct node node, int depth, struct error *err)
{
	if ((!S_ISREG(node.mode) && !S_ISDIR(node.mode)) ||
	    tfind(node.digest.hash, &marks->hashes, by_hash))
		return 0;
	uint8_t *hash = arena_alloc(&marks->arena, HASH_SIZE, err);
	if (!hash || !tsearch(memcpy(hash, node.digest.hash, HASH_SIZE), &marks->hashes, by_hash))
		return fail_memory(err);
	marks->size += depth ? node.digest.stored : CONTENT_BLOCK;
	AUTO_ARENA struct arena scratch = { 0 };
	if (S_ISDIR(node.mode) && depth <= NODE_DEPTH_LIMIT + 1 &&
	    node_load(marks->objects, &node, depth == 0, &scratch, err) < 0)
		return -1;
	for (size_t i = 0; i < node.count; i++)
		if (mark(marks, node.children[i], depth + 1, err) < 0)
			return -1;
	return 0;
}

static int mark_top(struct marks *marks, const struct digest *top, struct error *err)
{
	return mark(marks, (struct node){ "", "", .mode = S_IFDIR, .digest = *top }, 0, err);
}

int sweep_objects(struct store *store, struct error *err)
{
	__attribute__((cleanup(marks_free))) struct marks marks = { .objects = &store->objects };
	VEC_EACH (checkpoint, &store->all)
		if (checkpoint->kind != CHECKPOINT_DAMAGED &&
		    mark_top(&marks, &checkpoint->top, err) < 0)
			return -1;
	AUTO_LISTING DIR *listing = listing_open(store->objects.dir);
	for (const struct dirent *entry = NULL; listing && (entry = listing_next(listing));) {
		uint8_t hash[HASH_SIZE];
		if (entry->d_name[0] != '.' &&
		    !(hash_parse(entry->d_name, hash) && tfind(hash, &marks.hashes, by_hash)) &&
		    unlinkat(store->objects.dir, entry->d_name, 0) < 0)
			break;
	}
	if (errno != 0)
		return fail_errno(err, "cannot clean the store of checkpoints");
	return store_settle(store, marks.size, err);
}

/* Returns 1 if CHECKPOINT has a tree that is not among SEEN, and adds its trees to those. */
static int add_trees(struct store *store, const struct checkpoint *checkpoint, string_vec *seen,
		     struct error *err)
{
	struct node top;
	size_t before = seen->count;
	if (store_load_top(store, checkpoint, &top, err) < 0)
		return -1;
	for (size_t i = 0; i < top.count; i++) {
		bool known = false;
		VEC_EACH (path, seen)
			known |= strcmp(*path, top.children[i].name) == 0;
		if (!known && vec_add(&store->arena, seen, err, top.children[i].name) < 0)
			return -1;
	}
	return seen->count > before;
}

int sweep_expire(struct store *store, time_t oldest, struct error *err)
{
	string_vec seen = { 0 };
	int removed = 0;
	for (size_t count = store->all.count, i = count; i-- > 0;) {
		const struct checkpoint *each = &store->all.items[i];
		int needed = checkpoint_is_a_persons(each) ? add_trees(store, each, &seen, err) : 0;
		if (needed < 0)
			return -1;
		if (needed || i + 1 == count || each->time >= oldest ||
		    each->kind == CHECKPOINT_DAMAGED)
			continue;
		if ((!store->unsettled && store_unsettle(store, err) < 0) ||
		    store_remove(store, i, err) < 0)
			return -1;
		removed++;
	}
	return removed;
}

int sweep_make_room(struct store *store, const struct digest *new, uint64_t most, struct error *err)
{
	__attribute__((cleanup(marks_free))) struct marks marks = { .objects = &store->objects };
	if (mark_top(&marks, new, err) < 0)
		return -1;
	VEC_EACH (each, &store->all)
		if (each->kind != CHECKPOINT_TIMED && each->kind != CHECKPOINT_DAMAGED &&
		    mark_top(&marks, &each->top, err) < 0)
			return -1;
	if (marks.size > most)
		return 0;
	for (size_t i = store->all.count; i-- > 0;) {
		const struct checkpoint *each = &store->all.items[i];
		if (each->kind != CHECKPOINT_TIMED)
			continue;
		if ((marks.size <= most && mark_top(&marks, &each->top, err) < 0) ||
		    (marks.size > most && store_remove(store, i, err) < 0))
			return -1;
	}
	return 1;
}
