#include "plan/guards_paths.h"

#include "base/path.h"
#include "plan/in_place.h"
#include "plan/rules.h"
#include "proto/guard_paths.h"

#include <string.h>
#include <sys/stat.h>

static enum guard_access access_of(const struct plan_path *entry)
{
	if (entry->kind == PATH_HIDDEN || entry->kind == PATH_FILE)
		return GUARD_HIDDEN;
	/* Git replaces a file, and one that is a mount of its own can only be written. */
	return entry->access == ACCESS_WRITE && (entry->implied || !S_ISREG(entry->mode))
		       ? GUARD_WRITABLE
		       : GUARD_READ_ONLY;
}

/* A grant that needs no mount still lifts the protection of the very name that it gives. */
static bool is_needed(const struct plan_path *entry)
{
	if (entry->implied)
		return entry->access == ACCESS_WRITE && rule_is_written(entry);
	return entry->kind != PATH_LINK;
}

/* A name above a protected one must not become a symlink, but may be a file, as .clinerules often
 * is. Git is left to change such a file. */
static bool is_plain_file(const struct trap_name *name)
{
	struct stat st;
	return name->kind == TRAP_PARENT && name->existed && lstat(name->path, &st) == 0 &&
	       S_ISREG(st.st_mode);
}

static int add(struct plan *plan, guard_path_vec *paths, enum guard_access access, const char *path,
	       struct error *err)
{
	return vec_add(&plan->arena, paths, err, (struct guard_path){ access, path, "" });
}

static int add_entry(struct plan *plan, guard_path_vec *paths, const struct plan_path *entry,
		     struct error *err)
{
	struct guard_path record = { access_of(entry), entry->path, "" };
	if (record.access == GUARD_WRITABLE && entry->source)
		record.source = entry->source;
	return vec_add(&plan->arena, paths, err, record);
}

/* What the sandbox makes under one of these names is set aside, and git would take it for deleted.
 */
static int add_names(struct plan *plan, const struct trap_view *view, guard_path_vec *paths,
		     struct error *err)
{
	static const enum guard_access by_kind[] = { [TRAP_EXACT] = GUARD_READ_ONLY,
						     [TRAP_GLOB] = GUARD_PATTERN,
						     [TRAP_PARENT] = GUARD_PINNED };
	VEC_EACH (name, &plan->traps.names) {
		if (name->choices || !path_beneath(name->path, view->source) || is_plain_file(name))
			continue;
		const char *path = arena_format(&plan->arena, err, "%s%s", view->path,
						name->path + strlen(view->source));
		if (!path || (plan_lookup(plan, path)->access == ACCESS_WRITE &&
			      add(plan, paths, by_kind[name->kind], path, err) < 0))
			return -1;
	}
	return 0;
}

static int add_hooks(struct plan *plan, const git_hooks_vec *list, enum guard_access kind,
		     guard_path_vec *paths, struct error *err)
{
	VEC_EACH (hooks, list) {
		if (hooks->written[0] != '/')
			continue;
		const char *path = arena_format(&plan->arena, err, "%s%s", hooks->written + 1,
						hooks->is_program ? "" : "/");
		if (!path || add(plan, paths, kind, path, err) < 0)
			return -1;
	}
	return 0;
}

static int add_git(struct plan *plan, guard_path_vec *paths, struct error *err)
{
	const struct trap_plan *traps = &plan->traps;
	VEC_EACH (root, &traps->git_roots)
		if (add(plan, paths, GUARD_GIT_ROOT, *root, err) < 0)
			return -1;
	return add_hooks(plan, &traps->relative.own, GUARD_HOOKS, paths, err) < 0
		       ? -1
		       : add_hooks(plan, &traps->relative.global, GUARD_GLOBAL_HOOKS, paths, err);
}

int guard_add_paths(struct plan *plan, const guard_vec *guards, struct error *err)
{
	guard_path_vec paths = { 0 };
	if (add_git(plan, &paths, err) < 0)
		return -1;
	VEC_EACH (view, &plan->traps.views)
		if (add_names(plan, view, &paths, err) < 0)
			return -1;
	VEC_EACH (pin, &plan->pins)
		if (add(plan, &paths, GUARD_PINNED, pin->path, err) < 0)
			return -1;
	VEC_EACH (entry, &plan->paths)
		if (is_needed(entry) && add_entry(plan, &paths, entry, err) < 0)
			return -1;
	VEC_EACH (guard, guards)
		if (add(plan, &paths, GUARD_HIDDEN, guard->path, err) < 0)
			return -1;
	size_t size = 0;
	const char *records = guard_paths_format(&plan->arena, &paths, &size, err);
	const char *file = records ? in_place_path(plan, GUARD_PATHS, err) : NULL;
	return file ? plan_add_file(plan, file, records, size, 0444, "git's wrapper", err) : -1;
}
