#include "plan/traps.h"

#include "base/listing.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/git/projects.h"
#include "plan/shares.h"
#include "proto/guard_paths.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#define ANCHOR "<project>"

/* One value of a preset in one project. */
struct wanted {
	struct planner *planner;
	const struct setting *value;
	const setting_vec *choices;
	const char *project; /* free of links */
};

static bool exists(const char *path)
{
	struct stat st;
	return lstat(path, &st) == 0;
}

static int add_name(struct plan *plan, struct trap_name name, struct error *err)
{
	name.dir_length = (size_t)(path_name(name.path) - name.path) - 1;
	return vec_add(&plan->arena, &plan->traps.names, err, name);
}

/* Names each directory between TOP and PATH. Returns whether all of them exist, or -1. */
static int add_parents(struct plan *plan, const char *top, const char *path, struct error *err)
{
	bool present = true;
	for (const char *end = path + strlen(top); (end = strchr(end + 1, '/'));) {
		int length = (int)(end - path);
		/* Values that share a directory come in a row. */
		const struct trap_name *known = NULL;
		for (size_t i = plan->traps.names.count, tried = 0; !known && i > 0 && tried < 16;
		     tried++) {
			const struct trap_name *name = &plan->traps.names.items[--i];
			if (strncmp(name->path, path, (size_t)length) == 0 && !name->path[length])
				known = name;
		}
		struct trap_name parent = { .kind = TRAP_PARENT };
		if (known) {
			present = known->existed;
			continue;
		}
		if (!(parent.path = arena_format(&plan->arena, err, "%.*s", length, path)))
			return -1;
		present = parent.existed = present && exists(parent.path);
		if (add_name(plan, parent, err) < 0)
			return -1;
	}
	return present;
}

/* Names where PATH leads. */
static int add_target(struct plan *plan, const struct resolved *found, struct trap_name name,
		      struct error *err)
{
	if (found->presence == BLOCKED || !found->path[1])
		return 0;
	name.path = found->path;
	name.existed = found->presence == PRESENT;
	char top[PATH_MAX];
	text_cut(top, sizeof(top), "%s", name.existed ? found->path : found->nearest);
	/* The host may delete that directory, and the sandbox put a symlink in its place. */
	path_cut_name(top);
	if (add_parents(plan, top[1] ? top : "", name.path, err) < 0)
		return -1;
	return add_name(plan, name, err);
}

static struct pending_rule make_pending(const struct wanted *wanted, struct error *err)
{
	struct plan_path rule = { .kind = PATH_HOST,
				  .access = ACCESS_READ,
				  .rank = RANK_GLOB, /* so that a grant of this very path wins */
				  .only_restricts = true,
				  .origin = wanted->value->origin,
				  .rule = arena_format(&wanted->planner->plan->arena, err,
						       "read \"%s\"", wanted->value->text) };
	return (struct pending_rule){ .rule = rule };
}

static int count_match(struct planner *planner, const char *dir, const char *pattern,
		       struct error *err)
{
	if (!planner->plan->policy.unmounted && ++planner->matches > GLOB_MATCH_LIMIT)
		return fail(err, "remove some", "more than %d files in %s match %s",
			    GLOB_MATCH_LIMIT, dir, pattern);
	return 0;
}

/* Protects where the symlink PATH leads, unless that is within its directory, or above it. */
static int add_link(const struct wanted *wanted, const char *dir, const char *path,
		    struct error *err)
{
	struct plan *plan = wanted->planner->plan;
	struct resolved found;
	struct pending_rule pending = make_pending(wanted, err);
	if (!pending.rule.rule || resolve_path(plan, path, &found, err) < 0)
		return -1;
	if (path_within(dir, found.path) ||
	    (found.links.count <= 1 && path_within(found.path, dir)))
		return 0;
	if (count_match(wanted->planner, dir, "*", err) < 0 ||
	    add_target(plan, &found, (struct trap_name){ 0 }, err) < 0)
		return -1;
	return pending_add_resolved(wanted->planner, &pending, &found, err);
}

/* A hook is often a symlink to a script elsewhere in the project. */
static int add_links_in(const struct wanted *wanted, const char *dir, struct error *err)
{
	AUTO_LISTING DIR *listing = opendir(dir);
	for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
		if ((entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) ||
		    strstr(entry->d_name, ASIDE_SUFFIX))
			continue;
		const char *path = arena_format(&wanted->planner->plan->arena, err, "%s/%s", dir,
						entry->d_name);
		if (!path || add_link(wanted, dir, path, err) < 0)
			return -1;
	}
	return 0;
}

/* PRESENT says whether its directory is. Most are not, and cost no system call. */
static int add_exact(const struct wanted *wanted, const char *path, bool present, struct error *err)
{
	struct plan *plan = wanted->planner->plan;
	struct trap_name name = { path, .existed = present && exists(path),
				  .choices = wanted->choices };
	bool at_top = path_name(path) == path + strlen(wanted->project) + 1;
	if (add_name(plan, name, err) < 0)
		return -1;
	if (!present || (at_top && !name.existed))
		return 0;
	struct resolved found;
	struct pending_rule pending = make_pending(wanted, err);
	if (!pending.rule.rule || resolve_path(plan, path, &found, err) < 0 ||
	    (found.links.count > 0 && add_target(plan, &found, name, err) < 0))
		return -1;
	/* Whether it is harmless depends on its content, which the planner must not read. */
	if (wanted->choices)
		return 0;
	if (pending_add_resolved(wanted->planner, &pending, &found, err) < 0)
		return -1;
	return found.presence == PRESENT && S_ISDIR(found.mode)
		       ? add_links_in(wanted, found.path, err)
		       : 0;
}

static int add_matches(const struct wanted *wanted, const char *dir, const char *pattern,
		       struct error *err)
{
	struct planner *planner = wanted->planner;
	AUTO_LISTING DIR *listing = opendir(dir);
	for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
		if (fnmatch(pattern, entry->d_name, 0) != 0)
			continue;
		if (count_match(planner, dir, pattern, err) < 0)
			return -1;
		const char *path =
			arena_format(&planner->plan->arena, err, "%s/%s", dir, entry->d_name);
		if (!path || add_exact(wanted, path, true, err) < 0)
			return -1;
	}
	return 0;
}

static int add_glob(const struct wanted *wanted, const char *path, bool present, struct error *err)
{
	struct plan *plan = wanted->planner->plan;
	char dir[PATH_MAX];
	struct resolved found;
	text_cut(dir, sizeof(dir), "%s", path);
	path_cut_name(dir);
	if (present && strcmp(dir, wanted->project) != 0) {
		if (resolve_path(plan, dir, &found, err) < 0 ||
		    !(path = arena_format(&plan->arena, err, "%s/%s", found.path, path_name(path))))
			return -1;
	}
	if (present && add_matches(wanted, dir, path_name(path), err) < 0)
		return -1;
	return add_name(plan, (struct trap_name){ path, .kind = TRAP_GLOB }, err);
}

static int add_value(const struct wanted *wanted, struct error *err)
{
	struct plan *plan = wanted->planner->plan;
	if (!shares_allow_preset(plan, wanted->value, wanted->project))
		return 0;
	const char *rest = wanted->value->text + strlen(ANCHOR);
	const char *path = arena_format(&plan->arena, err, "%s%s", wanted->project, rest);
	int present = path ? add_parents(plan, wanted->project, path, err) : -1;
	if (present < 0)
		return -1;
	return strpbrk(rest, "*?[") ? add_glob(wanted, path, present, err)
				    : add_exact(wanted, path, present, err);
}

static int add_values(struct planner *planner, const char *dir, struct error *err)
{
	const struct settings *values = &planner->plan->policy.values;
	VEC_EACH (value, settings_list(values, "filesystem.obeyed"))
		if (add_value(&(struct wanted){ planner, value, NULL, dir }, err) < 0)
			return -1;
	VEC_EACH (value, settings_list(values, "filesystem.choices")) {
		struct wanted wanted = { planner, value, settings_list(value->fields, "keys"),
					 dir };
		if (add_value(&wanted, err) < 0)
			return -1;
	}
	return 0;
}

/* A person who starts the sandbox in a subdirectory starts editors and agents there too. */
static int add_way_down(struct planner *planner, struct error *err)
{
	const struct policy *policy = &planner->plan->policy;
	char dir[PATH_MAX];
	text_cut(dir, sizeof(dir), "%s", policy->project ? policy->working_dir : "/");
	for (; policy->project && path_beneath(dir, policy->project); path_cut_name(dir))
		if (add_values(planner, dir, err) < 0)
			return -1;
	return 0;
}

static int add_project(struct planner *planner, const char *project, struct error *err)
{
	struct plan *plan = planner->plan;
	struct resolved found;
	bool applies = false;
	VEC_EACH (value, settings_list(&plan->policy.values, "filesystem.obeyed"))
		applies |= shares_allow_preset(plan, value, project);
	if (!applies)
		return 0;
	if (resolve_path(plan, project, &found, err) < 0)
		return -1;
	if (found.presence != PRESENT || !S_ISDIR(found.mode) || !found.path[1])
		return 0;
	VEC_EACH (root, &plan->traps.roots)
		if (strcmp(*root, found.path) == 0)
			return 0;
	if (add_values(planner, found.path, err) < 0)
		return -1;
	return vec_add(&plan->arena, &plan->traps.roots, err, found.path);
}

static int add_git_root(struct plan *plan, const char *path, struct error *err)
{
	struct trap_plan *traps = &plan->traps;
	struct resolved found;
	if (within_any(&traps->git_roots, path))
		return 0;
	if (resolve_path(plan, path, &found, err) < 0)
		return -1;
	if (found.presence != PRESENT)
		return 0;
	return vec_add(&plan->arena, &traps->git_roots, err, found.path) < 0
		       ? -1
		       : vec_add(&plan->arena, &traps->roots, err, found.path);
}

static int add_survey(struct plan *plan, const struct git_survey *survey, struct error *err)
{
	if (survey->protects_all && add_git_root(plan, survey->project, err) < 0)
		return -1;
	VEC_EACH (shared, &survey->shared)
		if (add_git_root(plan, *shared, err) < 0)
			return -1;
	VEC_EACH (path, &survey->obeyed) {
		struct resolved found;
		/* git makes these itself, so they are judged by where they point. */
		if (strcmp(path_name(*path), ".git") == 0)
			continue;
		if (resolve_path(plan, *path, &found, err) < 0 ||
		    add_target(plan, &found, (struct trap_name){ .by_git = true }, err) < 0)
			return -1;
	}
	return 0;
}

int traps_add_names(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	VEC_EACH (project, &plan->projects)
		if (add_project(planner, *project, err) < 0)
			return -1;
	if (add_way_down(planner, err) < 0)
		return -1;
	for (const struct git_survey *survey = plan->survey; survey; survey = survey->next)
		if (add_survey(plan, survey, err) < 0)
			return -1;
	return 0;
}

static bool grants_write(const struct plan_path *entry)
{
	return entry && entry->kind == PATH_HOST && entry->access == ACCESS_WRITE;
}

const struct plan_path *traps_next_view(const struct plan *plan, const char *path, size_t *next,
					char inside[PATH_MAX])
{
	while (*next < plan->traps.views.count) {
		const struct trap_view *view = &plan->traps.views.items[(*next)++];
		if (!path_within(path, view->source) ||
		    text_format(inside, PATH_MAX, "%s%s", view->path, path + strlen(view->source)) <
			    0)
			continue;
		const struct plan_path *entry = plan_lookup(plan, inside);
		if (grants_write(entry) && path_within(path, entry->source))
			return entry;
	}
	return NULL;
}

bool traps_is_writable(const struct plan *plan, const char *path)
{
	char inside[PATH_MAX];
	size_t next = 0;
	return traps_next_view(plan, path, &next, inside);
}

int traps_find_roots(struct plan *plan, struct error *err)
{
	struct trap_plan *traps = &plan->traps;
	string_vec wanted = traps->roots;
	traps->roots = (string_vec){ 0 };
	VEC_EACH (entry, &plan->paths)
		if (grants_write(entry) && !entry->implied &&
		    vec_add(&plan->arena, &traps->views, err,
			    (struct trap_view){ entry->source, entry->path }) < 0)
			return -1;
	VEC_EACH (root, &wanted) {
		bool needed = traps_is_writable(plan, *root);
		VEC_EACH (other, &traps->roots)
			needed &= strcmp(*root, *other) != 0;
		if (needed && vec_add(&plan->arena, &traps->roots, err, *root) < 0)
			return -1;
	}
	return 0;
}
