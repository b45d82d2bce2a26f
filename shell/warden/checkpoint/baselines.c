/* Which checkpoint a person means, for each tree. */
#include "shell/warden/checkpoint/session.h"

#include "base/moment.h"
#include "base/text.h"
#include "plan/rules.h"

#include <string.h>

struct choice {
	struct store *store;
	struct coverage *coverage;
	baseline_vec *baselines;
	string_vec trees;
	string_vec held;      /* the checkpoint's paths, if it has only some */
	const char *withheld; /* a tree of the checkpoint's that the sandbox cannot write now */
	bool widens;          /* a tree may hold one that has an earlier baseline */
};

static bool overlaps(const string_vec *trees, const char *path)
{
	VEC_EACH (tree, trees)
		if (path_within(path, *tree) || path_within(*tree, path))
			return true;
	return false;
}

static int add_held(struct choice *choice, const char *mark, struct error *err)
{
	struct arena *arena = &choice->coverage->arena;
	const char *path = arena_format(arena, err, "%.*s", (int)strlen(mark) - 1, mark);
	return path ? vec_add(arena, &choice->held, err, path) : -1;
}

/* Takes from CHECKPOINT each tree that has no baseline yet. */
static int choose(struct choice *choice, const struct checkpoint *checkpoint, struct error *err)
{
	struct arena *arena = &choice->store->arena;
	struct node top;
	if (store_load_top(choice->store, checkpoint, &top, err) < 0)
		return -1;
	if (top.cover == COVER_DAMAGED)
		return fail(
			err,
			"name another, or drop it with \"warden checkpoint [NAME] --remove ID\"",
			"checkpoint %u is damaged", checkpoint->id);
	for (const struct node *tree = top.children; tree < top.children + top.count; tree++) {
		if (tree->cover == COVER_SKIPPED && !strrchr(tree->name, '/')[1]) {
			if (add_held(choice, tree->name, err) < 0)
				return -1;
			continue;
		}
		if (!coverage_is_writable(choice->coverage, tree->name))
			choice->withheld = tree->name;
		else if (!(choice->widens ? within_any(&choice->trees, tree->name) != NULL
					  : overlaps(&choice->trees, tree->name)) &&
			 (vec_add(arena, &choice->trees, err, tree->name) < 0 ||
			  vec_add(arena, choice->baselines, err,
				  (struct baseline){ *checkpoint, *tree }) < 0))
			return -1;
	}
	return 0;
}

static bool is_complete(const struct choice *choice)
{
	VEC_EACH (tree, &choice->coverage->trees)
		if (!within_any(&choice->trees, *tree))
			return false;
	return choice->trees.count > 0;
}

static int choose_by_id(struct choice *choice, unsigned id, struct error *err)
{
	VEC_EACH (each, &choice->store->all)
		if (each->id == id)
			return choose(choice, each, err);
	return fail(err, "\"warden checkpoint [NAME] --list\" shows those that exist",
		    "there is no checkpoint %u", id);
}

/* An undo's own may be of a few paths only, and so goes by its id alone. */
static int choose_by_time(struct choice *choice, size_t count, time_t when, bool lenient,
			  struct error *err)
{
	const struct checkpoint *all = choice->store->all.items;
	for (size_t i = count; i-- > 0 && !is_complete(choice);)
		if (all[i].kind != CHECKPOINT_UNDO && all[i].time <= when &&
		    choose(choice, &all[i], err) < 0)
			return -1;
	choice->widens = true;
	for (size_t i = 0; lenient && i < count && !is_complete(choice); i++)
		if (all[i].kind != CHECKPOINT_UNDO && choose(choice, &all[i], err) < 0)
			return -1;
	return 0;
}

static int choose_persons(struct choice *choice, size_t count, struct error *err)
{
	const struct checkpoint *all = choice->store->all.items;
	for (size_t i = count; i-- > 0 && !is_complete(choice);)
		if ((checkpoint_is_a_persons(&all[i]) || all[i].kind == CHECKPOINT_DAMAGED) &&
		    choose(choice, &all[i], err) < 0)
			return -1;
	return 0;
}

static int choose_all(struct choice *choice, unsigned newest, const char *when, bool lenient,
		      struct error *err)
{
	size_t count = choice->store->all.count;
	unsigned id = 0;
	time_t time = 0;
	while (newest && count > 0 && choice->store->all.items[count - 1].id > newest)
		count--;
	if (!when)
		return choose_persons(choice, count, err);
	if (session_parse_id(when, &id))
		return choose_by_id(choice, id, err);
	if (moment_parse(when, &time))
		return choose_by_time(choice, count, time, lenient, err);
	return fail(err, "give a checkpoint's id, " MOMENT_FORMS, "\"%s\" is no id or time", when);
}

/* Follows no symlink: the path may be gone, or the agent's link now. */
static const char *make_absolute(struct arena *arena, const char *base, const char *typed,
				 struct error *err)
{
	char path[PATH_MAX];
	/* With room for a slash between the two, and for the one of a mark. */
	if ((typed[0] == '/' ? 0 : strlen(base)) + strlen(typed) + 2 >= sizeof(path)) {
		(void)fail(err, "give each path as an argument of its own",
			   "a path is longer than the system allows: %.40s...", typed);
		return NULL;
	}
	AUTO_FREE char *rest = strdup(typed);
	text_cut(path, sizeof(path), "%s", typed[0] == '/' ? "/" : base);
	for (char *at = rest, *name = NULL; (name = strsep(&at, "/"));) {
		size_t length = path[1] ? strlen(path) : 0;
		if (strcmp(name, "..") == 0)
			path_cut_name(path);
		else if (name[0] && strcmp(name, ".") != 0)
			text_cut(path + length, sizeof(path) - length, "/%s", name);
	}
	if (!rest)
		(void)fail_memory(err);
	return rest ? arena_copy(arena, path, err) : NULL;
}

/* A relative path starts from the working directory if that leads into a tree, and otherwise from
 * the top of each, as `warden diff` prints it. */
static int add_path(const struct session *session, struct choice *choice, const char *typed,
		    struct error *err)
{
	struct arena *arena = &choice->coverage->arena;
	string_vec *only = &choice->coverage->typed;
	size_t before = only->count;
	const char *path = make_absolute(arena, session->working_dir, typed, err);
	if (!path)
		return -1;
	if (typed[0] && overlaps(&choice->trees, path))
		return vec_add(arena, only, err, path);
	VEC_EACH (tree, &choice->trees)
		if (!(path = make_absolute(arena, *tree, typed, err)) ||
		    (typed[0] && path_within(path, *tree) && vec_add(arena, only, err, path) < 0))
			return -1;
	if (only->count == before)
		return fail(err, "\"warden diff\" shows which those are",
			    "\"%s\" is not in a tree of the checkpoint", typed);
	return 0;
}

/* Adds to the scope the typed paths from FIRST on, as far as the checkpoint holds them. Of any
 * other it cannot even say that it did not exist. */
static int narrow_scope(struct choice *choice, size_t first, struct error *err)
{
	struct coverage *coverage = choice->coverage;
	const string_vec *typed = &coverage->typed;
	const string_vec *holds = choice->held.count > 0 ? &choice->held : &choice->trees;
	string_vec *only = &coverage->scope.only;
	size_t before = only->count;
	for (const char **path = typed->items + first; path < typed->items + typed->count; path++)
		VEC_EACH (held, holds) {
			const char *inner = path_within(*path, *held) ? *path : *held;
			if (path_within(inner, *path) &&
			    vec_add(&coverage->arena, only, err, inner) < 0)
				return -1;
		}
	if (only->count == before)
		return fail(err, "name no path, or another checkpoint",
			    "the checkpoint holds only the paths of its undo, and not %s",
			    typed->items[first]);
	return 0;
}

static bool holds_any(const struct choice *choice)
{
	VEC_EACH (path, &choice->held)
		if (overlaps(&choice->trees, *path))
			return true;
	return choice->held.count == 0 && choice->trees.count > 0;
}

int session_find_baselines(const struct session *session, struct store *store,
			   struct coverage *coverage, const char *when, bool lenient,
			   baseline_vec *baselines, struct error *err)
{
	struct choice choice = { store, coverage, baselines, .withheld = NULL };
	if (choose_all(&choice, session->outcome->newest, when, lenient, err) < 0)
		return -1;
	if (!holds_any(&choice) && choice.withheld)
		return fail(err,
			    "\"warden share\" it again, which names the checkpoint to start from",
			    "the checkpoint is of %s, which the sandbox can no longer write",
			    choice.withheld);
	if (baselines->count == 0)
		return fail(err,
			    "\"warden checkpoint [NAME] --list\" shows what there is, and each has "
			    "an id",
			    when ? "there is no checkpoint from that time"
				 : "there is no checkpoint that a person took");
	coverage->trees = choice.trees;
	unsigned id = 0;
	coverage->scope.reverses_undo = when && session_parse_id(when, &id) &&
					baselines->items[0].checkpoint.kind == CHECKPOINT_UNDO;
	if (session->paths.count == 0)
		coverage->scope.only = choice.held;
	VEC_EACH (typed, &session->paths) {
		size_t first = coverage->typed.count;
		if (add_path(session, &choice, *typed, err) < 0 ||
		    narrow_scope(&choice, first, err) < 0)
			return -1;
	}
	return 0;
}
