#include "checkpoint/take.h"

#include "checkpoint/sweep.h"

#include <string.h>

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct node *)left)->name, ((const struct node *)right)->name);
}

static int begin(struct store *store, uint64_t allowance, size_t trees, struct node *top,
		 struct error *err)
{
	*top = (struct node){ "", "", arena_alloc(&store->arena, trees * sizeof(*top), err),
			      .mode = S_IFDIR };
	store->objects.allowance = allowance;
	return top->children ? store_unsettle(store, err) : -1;
}

static int save(struct store *store, struct node *top, struct error *err)
{
	qsort(top->children, top->count, sizeof(*top), by_name);
	return node_save(&store->objects, top) < 0 ? fail_errno(err, "cannot save a checkpoint")
						   : 0;
}

/* Takes out what a checkpoint that has failed with ERR has added. Should that fail too, the next
 * one does it. */
static int abandon(struct store *store, struct error *err)
{
	struct error ignored;
	if (errno == ENOSPC || errno == EDQUOT)
		(void)fail_remedy(err, "make room on the disk that holds the checkpoints");
	(void)!sweep_objects(store, &ignored);
	return -1;
}

/* Reads the tree at PATH from the last checkpoint that has all of it. Returns 1, 0 or -1. */
static int load_last(struct store *store, const char *path, struct node *tree, struct error *err)
{
	for (size_t i = store->all.count; i-- > 0;) {
		struct node top;
		if (store->all.items[i].kind == CHECKPOINT_UNDO)
			continue;
		if (store_load_top(store, &store->all.items[i], &top, err) < 0)
			return -1;
		const struct node *found = node_child(&top, path);
		if (!found)
			continue;
		*tree = *found;
		return node_load_tree(&store->objects, tree, &store->arena, err) < 0 ? -1 : 1;
	}
	return 0;
}

static int note_unreadable(struct store *store, struct take *take, const struct node *node,
			   const char *above, struct error *err)
{
	if (node->cover != COVER_UNREADABLE && node->count == 0)
		return 0;
	const char *path =
		arena_format(&store->arena, err, "%s%s%s", above, *above ? "/" : "", node->name);
	if (path && node->cover == COVER_UNREADABLE && take->unreadable_count++ == 0)
		take->unreadable = path;
	for (size_t i = 0; path && i < node->count; i++)
		if (note_unreadable(store, take, &node->children[i], path, err) < 0)
			return -1;
	return path ? 0 : -1;
}

/* Adds the tree at PATH to TOP. Returns whether it has changed, or -1. */
static int add_tree(struct store *store, struct take *take, struct scan *scan, const char *path,
		    struct node *top, struct error *err)
{
	struct node last;
	struct node *tree = &top->children[top->count];
	int known = store->rereads ? 0 : load_last(store, path, &last, err);
	int found = known < 0 ? -1 : scan_tree(scan, path, known ? &last : NULL, tree, err);
	if (found <= 0)
		return found;
	top->count++;
	if (note_unreadable(store, take, tree, "", err) < 0)
		return -1;
	change_vec changes = { 0 };
	if (!known || take->checkpoint.kind != CHECKPOINT_TIMED)
		return 1;
	if (changes_find(take->scope, &last, tree, &store->arena, &changes, err) < 0)
		return -1;
	return changes.count > 0;
}

static int fail_full(const struct take *take, struct error *err)
{
	return fail(
		err,
		"raise it, list large directories in checkpoints.skip, or drop old checkpoints "
		"with \"warden checkpoint [NAME] --remove ID\"",
		"a checkpoint of %s would take the store past checkpoints.max_mb, which is %llu",
		take->trees.items[0], (unsigned long long)(take->most >> 20));
}

/* Returns 1 if checkpoints have gone to make room, or 0, or -1. */
static int take_trees(struct store *store, struct take *take, struct error *err)
{
	uint64_t room = take->most > store->size ? take->most - store->size : 0;
	bool timed = take->checkpoint.kind == CHECKPOINT_TIMED;
	struct scan scan = { take->scope, &store->arena, &store->objects, .tell = take->tell };
	struct node top;
	bool changed = !timed;
	if (begin(store, timed ? room : take->most, take->trees.count, &top, err) < 0)
		return -1;
	VEC_EACH (path, &take->trees) {
		int result = add_tree(store, take, &scan, *path, &top, err);
		if (result < 0)
			return -1;
		changed |= result;
	}
	take->total = scan.progress;
	if (!changed && store->objects.added == 0)
		return 0;
	if (save(store, &top, err) < 0)
		return -1;
	int crowded = store->objects.added > room;
	int fits = crowded ? sweep_make_room(store, &top.digest, take->most, err) : 1;
	store->objects.full = fits == 0;
	take->checkpoint.top = top.digest;
	return fits <= 0 || store_commit(store, &take->checkpoint, err) < 0 ? -1 : crowded;
}

int take_checkpoint(struct store *store, struct take *take, struct error *err)
{
	if (sweep_expire(store, time(NULL) - take->keep, err) < 0 ||
	    (store->unsettled && sweep_objects(store, err) < 0))
		return -1;
	int evicted = take_trees(store, take, err);
	if (evicted < 0) {
		(void)abandon(store, err);
		return store->objects.full ? fail_full(take, err) : -1;
	}
	/* The checkpoint stands. What fails from here is done again before the next. */
	struct error ignored;
	(void)!(evicted ? sweep_objects(store, &ignored)
			: store_settle(store, store->size + store->objects.added, &ignored));
	return 0;
}

static bool has_work(const change_vec *changes)
{
	VEC_EACH (change, changes)
		if (change->cover == COVER_WRITABLE)
			return true;
	return false;
}

/* Drops those from FIRST on that are in a tree with a baseline of its own, beneath OUTER. */
static void drop_inner(const baseline_vec *baselines, const char *outer, change_vec *changes,
		       size_t first)
{
	size_t kept = first;
	for (size_t i = first; i < changes->count; i++) {
		bool is_inner = false;
		VEC_EACH (other, baselines)
			is_inner |= path_beneath(other->tree.name, outer) &&
				    path_within(changes->items[i].path, other->tree.name);
		if (!is_inner)
			changes->items[kept++] = changes->items[i];
	}
	changes->count = kept;
}

/* Only the baseline says which files need no reading. A write through a mapping can leave a file's
 * times as they were at a later checkpoint, when the agent had it mapped already. */
static int compare_trees(struct store *store, struct scan *scan, const baseline_vec *baselines,
			 struct node *top, change_vec *changes, struct error *err)
{
	VEC_EACH (baseline, baselines) {
		struct node *then = &baseline->tree;
		struct node *now = &top->children[top->count];
		if (node_load_tree(&store->objects, then, &store->arena, err) < 0)
			return -1;
		size_t first = changes->count;
		int found = scan_tree(scan, then->name, then, now, err);
		if (found < 0 || changes_find(scan->scope, then, found ? now : NULL, &store->arena,
					      changes, err) < 0)
			return -1;
		drop_inner(baselines, then->name, changes, first);
		top->count += (size_t)found;
	}
	return 0;
}

/* PATH, or what the undo will replace on the way to it. */
static const char *widen(const change_vec *changes, const char *path)
{
	VEC_EACH (change, changes)
		if (change->now && path_beneath(path, change->path))
			return change->path;
	return path;
}

/* Gives TOP children of its own, since CHANGES point into the present ones; and after them a mark
 * for each path of SCOPE's. */
static int mark_paths(struct store *store, const struct scope *scope, const change_vec *changes,
		      struct node *top, struct error *err)
{
	struct node *all =
		arena_alloc(&store->arena, (top->count + scope->only.count) * sizeof(*top), err);
	if (!all)
		return -1;
	top->children = memcpy(all, top->children, top->count * sizeof(*top));
	VEC_EACH (path, &scope->only) {
		const char *name = arena_format(&store->arena, err, "%s/", widen(changes, *path));
		if (!name)
			return -1;
		bool known = false;
		for (size_t i = 0; i < top->count; i++)
			known |= strcmp(all[i].name, name) == 0;
		if (!known)
			all[top->count++] = (struct node){ name, "", .cover = COVER_SKIPPED };
	}
	return 0;
}

int take_changes(struct store *store, const struct scope *scope, const baseline_vec *baselines,
		 struct checkpoint *saved, change_vec *changes, struct error *err)
{
	struct scan scan = { scope, &store->arena, saved ? &store->objects : NULL, store->rereads,
			     .keeps_out = true };
	struct node top = { .children = arena_alloc(&store->arena, baselines->count * sizeof(top),
						    err) };
	if (!top.children || !saved)
		return top.children ? compare_trees(store, &scan, baselines, &top, changes, err)
				    : -1;
	if ((store->unsettled && sweep_objects(store, err) < 0) ||
	    begin(store, UINT64_MAX, baselines->count, &top, err) < 0)
		return -1;
	if (compare_trees(store, &scan, baselines, &top, changes, err) < 0)
		return abandon(store, err);
	if (!has_work(changes))
		return sweep_objects(store, err);
	if (mark_paths(store, scope, changes, &top, err) < 0 || save(store, &top, err) < 0)
		return abandon(store, err);
	saved->top = top.digest;
	if (store_commit(store, saved, err) < 0)
		return abandon(store, err);
	return store_settle(store, store->size + store->objects.added, err);
}
