#include "plan/home_build.h"

#include "base/credential.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/places.h"
#include "plan/credentials.h"
#include "plan/git/home.h"
#include "plan/ssh_settings.h"
#include "plan/toolchains.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

int home_begin(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	if (plan->policy.use != POLICY_EXEC || !plan->home)
		return 0;
	plan->own_home = arena_alloc(&plan->arena, sizeof(*plan->own_home), err);
	if (!plan->own_home || home_places_load(plan, &plan->own_home->places, err) < 0 ||
	    credentials_hide(planner, err) < 0 || git_home_import(planner, err) < 0 ||
	    ssh_settings_import(planner, err) < 0)
		return -1;
	return toolchains_add(planner, err);
}

int home_follow_policy(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	if (!plan->own_home)
		return 0;
	if (git_home_show_named(planner, err) < 0)
		return -1;
	toolchains_drop_needless(plan);
	credentials_drop_shared(plan);
	return 0;
}

static bool holds_own(const struct plan *plan, const char *dir)
{
	VEC_EACH (own, &plan->own_home->places.own)
		if (path_beneath(*own, dir))
			return true;
	return false;
}

static bool is_own(const struct plan *plan, const char *path)
{
	VEC_EACH (own, &plan->own_home->places.own)
		if (strcmp(*own, path) == 0)
			return true;
	return false;
}

/* Whether ENTRY shows a real directory read-only, though a part of that must be the sandbox's. */
static bool needs_splitting(const struct plan *plan, const struct plan_path *entry)
{
	return home_shows_real(entry) && entry->access == ACCESS_READ && !entry->only_restricts &&
	       S_ISDIR(entry->mode) &&
	       (strcmp(entry->path, plan->home) == 0 || holds_own(plan, entry->path));
}

/* Whether policy gives PATH itself something that takes the place of a root. */
static bool is_taken(const struct plan *plan, const char *path)
{
	const struct plan_path *entry = plan_lookup(plan, path);
	return plan_shows_host(entry) && strcmp(entry->path, path) == 0 &&
	       !needs_splitting(plan, entry);
}

static int add_own_dir(struct plan *plan, const char *path, const char *source, enum access access,
		       struct error *err)
{
	struct plan_path rule = { .path = plan->in_place ? source : path,
				  .source = source,
				  .mode = S_IFDIR | 0700,
				  .access = access,
				  .rank = RANK_FIXED,
				  .state = true,
				  .rule = "the sandbox's own home",
				  .origin.file = "built in" };
	return path && source ? plan_add_rule(plan, &rule, err) : -1;
}

static int add_root(struct plan *plan, const char *path, const char *name, struct error *err)
{
	struct home_plan *home = plan->own_home;
	struct home_root root = { path,
				  arena_format(&plan->arena, err, "%s/%s", home->store, name) };
	if (add_own_dir(plan, path, root.source, plan->strict ? ACCESS_READ : ACCESS_WRITE, err) <
	    0)
		return -1;
	return vec_add(&plan->arena, &home->roots, err, root);
}

/* Sets the store, unless there is no place for one. */
static int find_store(struct plan *plan, struct error *err)
{
	const char *homes = arena_format(&plan->arena, err, "%s/" USER_HOMES_DIR, plan->home);
	struct resolved found;
	if (!homes || resolve_path(plan, homes, &found, err) < 0)
		return -1;
	if (found.hostile || found.presence == BLOCKED ||
	    file_access(found.presence == PRESENT ? found.path : found.nearest, W_OK) < 0)
		return plan_warn(plan, NULL, err,
				 "the sandbox gets no home of its own, because %s cannot be "
				 "written; set HOME to a directory of yours",
				 homes);
	const char *project = plan->policy.project ? plan->policy.project : plan->home;
	plan->own_home->store = home_store_path(&plan->arena, found.path, project, err);
	return plan->own_home->store ? 0 : -1;
}

/* A tool that can write where its variable leads must be able to do so inside too. */
static int add_moved_root(struct plan *plan, const struct home_move *move, struct error *err)
{
	struct resolved found;
	if (resolve_path(plan, move->moved, &found, err) < 0)
		return -1;
	const struct plan_path *entry = plan_lookup(plan, move->moved);
	bool present = found.presence == PRESENT && S_ISDIR(found.mode);
	if (home_root_of(plan, move->moved) || path_within(plan->home, move->moved) ||
	    is_taken(plan, move->moved))
		return 0;
	/* What is shown already is covered only if it is read-only here and writable outside. */
	if (entry && (entry->kind == PATH_KERNEL ||
		      (plan_shows_host(entry) &&
		       (entry->access == ACCESS_WRITE || !present || found.links.count > 0 ||
			file_access(found.path, W_OK) < 0))))
		return 0;
	return add_root(plan, move->moved, move->variable, err);
}

/* With no mounts, programs find the sandbox's own directories only by these variables. */
static int point_variables(struct plan *plan, struct error *err)
{
	const char *own = plan->own_home->roots.items[0].source;
	/* Java takes the home from the user database. */
	const char *gradle = arena_format(&plan->arena, err, "%s/.gradle", own);
	const char *options = getenv("MAVEN_OPTS");
	const char *maven =
		arena_format(&plan->arena, err, "%s -Duser.home=%s",
			     options && !credential_in_text(options) ? options : "", own);
	if (!gradle || !maven || plan_add_variable(plan, "HOME", own, err) < 0 ||
	    plan_add_variable(plan, "GRADLE_USER_HOME", gradle, err) < 0 ||
	    (!strchr(own, ' ') && plan_add_variable(plan, "MAVEN_OPTS", maven, err) < 0))
		return -1;
	VEC_EACH (move, &plan->own_home->places.moves) {
		const struct home_root *root = home_root_of(plan, move->moved);
		if (!root)
			continue;
		const char *value = arena_format(&plan->arena, err, "%s%s", root->source,
						 move->moved + strlen(root->path));
		if (!value || plan_add_variable(plan, move->variable, value, err) < 0)
			return -1;
	}
	return 0;
}

/* People move a large directory such as ~/.cargo to another disk, and leave a link. */
static int add_linked_root(struct plan *plan, const struct plan_path *link, struct error *err)
{
	if (link->kind != PATH_LINK || !path_beneath(link->path, plan->home) ||
	    !holds_own(plan, link->path))
		return 0;
	struct resolved found;
	const char *name = arena_format(&plan->arena, err, "link%s", path_name(link->path));
	if (!name || resolve_path(plan, link->path, &found, err) < 0)
		return -1;
	return add_moved_root(plan, &(struct home_move){ name, link->path, found.path }, err);
}

static int add_roots(struct plan *plan, struct error *err)
{
	if (add_root(plan, plan->home, HOME_NAME, err) < 0)
		return -1;
	struct arena *arena = &plan->arena;
	if (plan->strict &&
	    add_own_dir(plan, arena_format(arena, err, "%s/.ssh", plan->home),
			arena_format(arena, err, "%s/" HOME_NAME "/.ssh", plan->own_home->store),
			ACCESS_WRITE, err) < 0)
		return -1;
	VEC_EACH (move, &plan->own_home->places.moves)
		if (add_moved_root(plan, move, err) < 0)
			return -1;
	if (plan->in_place)
		return point_variables(plan, err);
	VEC_EACH (entry, &plan->paths)
		if (add_linked_root(plan, entry, err) < 0)
			return -1;
	return 0;
}

static int split(struct plan *plan, const struct plan_path *tree, const char *dir,
		 struct error *err);

static int add_part(struct plan *plan, const struct plan_path *tree, const char *path,
		    struct error *err)
{
	struct stat st;
	if (lstat(path, &st) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot inspect %s", path);
	const struct plan_path *entry = plan_lookup(plan, path);
	if (is_own(plan, path) || !home_shows_real(entry) || entry->access != ACCESS_READ)
		return 0;
	if (S_ISDIR(st.st_mode) && holds_own(plan, path))
		return split(plan, tree, path, err);
	struct plan_path rule = { .path = path,
				  .source = path,
				  .mode = st.st_mode & S_IFMT,
				  .access = ACCESS_READ,
				  .optional = true,
				  .rule = tree->rule,
				  .origin = tree->origin };
	if (S_ISLNK(st.st_mode)) {
		char target[PATH_MAX] = "";
		if (readlink(path, target, sizeof(target) - 1) < 0)
			return fail_errno(err, "cannot read the link %s", path);
		rule.kind = PATH_LINK;
		rule.size = strlen(target);
		if (!(rule.content = arena_copy(&plan->arena, target, err)))
			return -1;
	} else if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode)) {
		return 0;
	}
	return plan_add_rule(plan, &rule, err);
}

/* Replaces the grant of DIR with one for each of its entries. One that is hidden or the sandbox's
 * own is left out, so that programs find the sandbox's there, and not a file that cannot be opened.
 */
static int split(struct plan *plan, const struct plan_path *tree, const char *dir,
		 struct error *err)
{
	size_t kept = 0;
	VEC_EACH (rule, &plan->rules)
		if (!home_shows_real(rule) || rule->access != ACCESS_READ ||
		    strcmp(rule->path, dir) != 0)
			plan->rules.items[kept++] = *rule;
	plan->rules.count = kept;

	DIR *listing = opendir(dir);
	if (!listing)
		return fail_errno(err, "cannot read %s", dir);
	int result = 0;
	for (const struct dirent *entry; result == 0 && (entry = listing_next(listing));) {
		const char *path = arena_format(&plan->arena, err, "%s/%s", dir, entry->d_name);
		result = path ? add_part(plan, tree, path, err) : -1;
	}
	if (result == 0 && errno != 0)
		result = fail_errno(err, "cannot read %s", dir);
	closedir(listing);
	return result;
}

static bool is_in_own_dir(const struct plan *plan, const struct plan_path *entry)
{
	const struct home_root *root = home_root_of(plan, entry->path);
	const struct plan_path *above = entry->parent;
	return root && !(plan_shows_host(above) && path_within(above->path, root->path) &&
			 !needs_splitting(plan, above));
}

static int adapt_grant(struct plan *plan, const struct plan_path *entry, struct error *err)
{
	if (!home_shows_real(entry) || !is_in_own_dir(plan, entry))
		return 0;
	if (needs_splitting(plan, entry))
		return split(plan, entry, entry->path, err);
	/* Programs save such a file by renaming another over it, which a mount would forbid. */
	if (plan->in_place || entry->access != ACCESS_WRITE || !S_ISREG(entry->mode) ||
	    path_name(entry->path) != entry->path + strlen(plan->home) + 1 ||
	    !path_beneath(entry->path, plan->home))
		return 0;
	struct plan_path copy = *entry;
	copy.kind = PATH_SAVED;
	copy.rank = RANK_FIXED;
	return plan_add_rule(plan, &copy, err);
}

/* There is no project, and what is around the home is absent. */
static int start_at_home(struct plan *plan, struct error *err)
{
	const char *own = plan->own_home->roots.items[0].source;
	if (!plan->in_place && home_shows_real(plan_lookup(plan, plan->working_dir)))
		return 0;
	plan->working_dir = plan->in_place ? own : plan->home;
	return plan_warn(plan, NULL, err,
			 "the working directory is your home or above it, so the command runs in a "
			 "home of its own, %s; change to a project, or add --write ~",
			 own);
}

/* Without a home of its own, the sandbox still has a ~/.ssh of its own. */
static int add_own(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	if (!plan->own_home)
		return 0;
	if ((!is_taken(plan, plan->home) && find_store(plan, err) < 0) ||
	    (plan->own_home->store ? add_roots(plan, err) : builtin_add_key_dirs(planner, err)) < 0)
		return -1;
	VEC_EACH (entry, &plan->paths)
		if (adapt_grant(plan, entry, err) < 0)
			return -1;
	if (plan_apply_precedence(plan, err) < 0)
		return -1;
	return plan->own_home->store && !plan->policy.project ? start_at_home(plan, err) : 0;
}

static int apply_if_added(struct plan *plan, size_t before, struct error *err)
{
	return plan->rules.count == before ? 0 : plan_apply_precedence(plan, err);
}

int home_finish(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	if (!plan->one_shot)
		return 0;
	size_t before = plan->rules.count;
	if (credentials_hide_shown(planner, err) < 0 || apply_if_added(plan, before, err) < 0 ||
	    add_own(planner, err) < 0)
		return -1;
	before = plan->rules.count;
	if ((plan->own_home && git_home_cover(planner, err) < 0) ||
	    ssh_settings_copy_included(plan, err) < 0)
		return -1;
	return apply_if_added(plan, before, err);
}
