/* A relative core.hooksPath, or script, names other files in each work tree, and so also in one
 * that the sandbox makes. There they must be copies of those in the repository's main work tree. */
#include "traps/git_parts.h"

#include "base/path.h"
#include "base/text.h"
#include "plan/late.h"
#include "plan/traps.h"

#include <fnmatch.h>
#include <string.h>

/* A work tree or a git directory, and one of the paths in it. */
struct place {
	struct inspector *inspector;
	struct git_hooks hooks;
	bool global;
	enum change change;
	char tree[PATH_MAX];
	char main[PATH_MAX]; /* the main work tree, if the repository is the host's; or empty */
};

static bool has_hosts_config(const struct inspector *inspector, const char *git_dir)
{
	char config[PATH_MAX];
	const struct record *record = text_format(config, sizeof(config), "%s/config", git_dir) < 0
					      ? NULL
					      : records_find(&inspector->records, config);
	return record && !record->gone && record->standing <= STANDING_ACCEPTED;
}

/* Turns the git directory DIR into its repository's, and returns whether that is the host's. */
static bool find_hosts_repository(const struct inspector *inspector, char dir[PATH_MAX])
{
	char above[PATH_MAX];
	memcpy(above, dir, sizeof(above));
	if (path_cut_name(above) && strcmp(path_name(above), "worktrees") == 0 &&
	    path_cut_name(above))
		memcpy(dir, above, sizeof(above));
	return has_hosts_config(inspector, dir);
}

static int applies_to_tree(struct place *place, struct error *err)
{
	char path[PATH_MAX];
	char dir[PATH_MAX];
	AUTO_ITEM struct item dot_git = { .path = path };
	int found = text_format(path, sizeof(path), "%s/.git", place->tree) < 0
			    ? 0
			    : item_open(place->inspector, &dot_git, err);
	if (found <= 0 || S_ISDIR(dot_git.mode) ||
	    repository_read_pointer(place->inspector, &dot_git, dir) <= 0)
		return found <= 0 ? found : place->global;
	if (!find_hosts_repository(place->inspector, dir))
		return place->global;
	if (strcmp(path_name(dir), ".git") == 0 && path_cut_name(dir))
		memcpy(place->main, dir, sizeof(place->main));
	return 1;
}

/* Fills the place's main tree. Returns 1 if the setting holds in its tree, or 0, or -1. */
static int applies(struct place *place, struct error *err)
{
	char dir[PATH_MAX];
	place->main[0] = '\0';
	int result = applies_to_tree(place, err);
	memcpy(dir, place->tree, sizeof(dir));
	return result == 0 ? is_git_dir(place->inspector, dir) &&
				     (place->global || find_hosts_repository(place->inspector, dir))
			   : result;
}

/* As in the host's own work trees. */
static bool is_covered(const struct place *place, const char *path)
{
	char step[PATH_MAX];
	text_cut(step, sizeof(step), "%s", path);
	for (; strlen(step) > strlen(place->tree); path_cut_name(step)) {
		const struct trap_name *known = trap_find(place->inspector, step);
		if (known && known->kind != TRAP_PARENT)
			return true;
	}
	return !traps_is_writable(place->inspector->plan, path);
}

static int refuse_tree(const struct place *place, struct error *err)
{
	char path[PATH_MAX];
	text_cut(path, sizeof(path), "%s/.git", place->tree);
	if (path_set_aside(place->inspector, path, err) < 0)
		return -1;
	text_cut(path, sizeof(path), "%s/HEAD", place->tree);
	return is_git_dir(place->inspector, place->tree)
		       ? path_set_aside(place->inspector, path, err)
		       : 0;
}

static bool is_sample(const struct place *place, const char *path, mode_t mode)
{
	return !place->hooks.is_program && S_ISREG(mode) && fnmatch("*.sample", path, 0) == 0;
}

static int judge_all(struct place *place, struct error *err);

/* The hook ITEM is a symlink. It may be a copy only if it leads where its original does, or to a
 * file of the work tree that is then watched as a script is. */
static int judge_link(const struct place *place, struct item *item, struct trap_name *trap,
		      struct error *err)
{
	struct inspector *inspector = place->inspector;
	struct git_relative *relative = &inspector->relative;
	char text[PATH_MAX] = "";
	char target[PATH_MAX];
	bool within = readlinkat(item->dir, item->name, text, sizeof(text) - 1) > 0 &&
		      *text != '/' && item_leads_to(item, text, target) &&
		      path_beneath(target, place->tree);
	if (trap->kind == TRAP_PARENT || place->hooks.is_program || (!within && *text != '/') ||
	    relative->own.count == GIT_RELATIVE_LIMIT)
		trap->original = NULL;
	if (judge_trap(inspector, item, err) < 0)
		return -1;
	const struct record *record = records_find(&inspector->records, item->path);
	if (!within || !trap->original || !record || record->standing != STANDING_OWN ||
	    !identity_is_same(&record->identity, &item->identity))
		return 0;
	struct place script = *place;
	script.hooks = (struct git_hooks){ target + strlen(place->tree), true };
	if (git_relative_add_one(relative, &relative->own, &inspector->named.arena,
				 (struct git_hooks){ script.hooks.written + 1, true }, err) < 0)
		return -1;
	bool blamed = inspector->blames_sandbox;
	inspector->blames_sandbox = true;
	int result = judge_all(&script, err);
	inspector->blames_sandbox = blamed;
	return result;
}

/* With IS_WAY, only a symlink at PATH matters. */
static int judge(const struct place *place, const char *path, bool is_way, struct error *err)
{
	char original[PATH_MAX];
	struct stat st;
	/* An account's plan covers each older tree, and its sandbox runs during the first scan. */
	struct trap_name trap = { path, .kind = is_way ? TRAP_PARENT : TRAP_EXACT,
				  .existed = place->inspector->evidence != EVIDENCE_OWNER };
	AUTO_ITEM struct item item = { path, .change = place->change, .trap = &trap };
	if (is_covered(place, path) ||
	    (lstat(path, &st) == 0 ? S_ISDIR(st.st_mode) || is_sample(place, path, st.st_mode)
				   : errno == ENOENT))
		return 0;
	/* It may be a secret of the host's, which under another name would not be hidden. */
	if (place->inspector->blames_sandbox && !late_is_writable(place->inspector->plan, path))
		return refuse_tree(place, err);
	if (*place->main && text_format(original, sizeof(original), "%s%s", place->main,
					path + strlen(place->tree)) == 0)
		trap.original = original;
	int found = item_open(place->inspector, &item, err);
	if (found <= 0 || S_ISLNK(item.mode))
		return found <= 0 ? found : judge_link(place, &item, &trap, err);
	return is_way ? 0 : judge_trap(place->inspector, &item, err);
}

/* Such a path cannot be known by its end. */
static int watch_outside(const struct place *place, struct error *err)
{
	char path[PATH_MAX];
	struct stat st;
	/* The second is as in `node ..`. */
	if (text_format(path, sizeof(path), "%s/%s", place->tree, place->hooks.written) < 0 ||
	    (place->hooks.is_program && stat(path, &st) == 0 && S_ISDIR(st.st_mode)))
		return 0;
	int result = named_add(place->inspector, (struct trap_name){ path, .by_git = true }, err);
	return result == NAMED_REFUSED ? refuse_tree(place, err) : result;
}

static int on_hook(struct inspector *inspector, const char *path, const void *place,
		   struct error *err)
{
	(void)inspector;
	return strstr(path_name(path), ASIDE_SUFFIX) ? 0 : judge(place, path, false, err);
}

/* The files may have been there before the tree became a work tree. */
static int judge_all(struct place *place, struct error *err)
{
	char path[PATH_MAX];
	int result = applies(place, err);
	const char *written = place->hooks.written;
	if (result > 0 && written[0] != '/')
		return watch_outside(place, err);
	for (const char *end = written; result > 0 && *end;) {
		end += 1 + strcspn(end + 1, "/");
		if (text_format(path, sizeof(path), "%s%.*s", place->tree, (int)(end - written),
				written) < 0)
			return 0;
		if (judge(place, path, *end || !place->hooks.is_program, err) < 0)
			return -1;
	}
	if (result <= 0 || place->hooks.is_program)
		return result < 0 ? -1 : 0;
	return inspect_each(place->inspector, path, on_hook, place, err);
}

/* Judges PATH if its first SIZE bytes end with the first LENGTH of the setting. */
static int judge_match(struct place *place, const char *path, size_t size, size_t length,
		       bool is_way, struct error *err)
{
	if (size <= length || strncasecmp(path + size - length, place->hooks.written, length) != 0)
		return 0;
	text_cut(place->tree, sizeof(place->tree), "%.*s", (int)(size - length), path);
	int result = applies(place, err);
	return result <= 0 ? result : judge(place, path, is_way, err);
}

static int inspect_by(struct place *place, const char *path, struct error *err)
{
	const char *name = path_name(path);
	const char *written = place->hooks.written;
	size_t dir_size = (size_t)(name - path) - 1;
	if (written[0] != '/')
		return 0;
	for (const char *end = written; *end;) {
		end += 1 + strcspn(end + 1, "/");
		if (judge_match(place, path, strlen(path), (size_t)(end - written),
				*end || !place->hooks.is_program, err) < 0)
			return -1;
	}
	return place->hooks.is_program || strstr(name, ASIDE_SUFFIX)
		       ? 0
		       : judge_match(place, path, dir_size, strlen(written), false, err);
}

/* Returns 1 if by PATH the sandbox may have made a work tree, and fills TREE; or 0, or -1. */
static int makes_tree(struct inspector *inspector, const char *path, enum change change,
		      char tree[PATH_MAX], struct error *err)
{
	const struct record *record = records_find(&inspector->records, path);
	text_cut(tree, PATH_MAX, "%s", path);
	path_cut_name(tree);
	if (strcasecmp(path_name(path), ".git") == 0)
		return record && record->standing == STANDING_OWN && change != CHANGE_FOUND;
	if (strcasecmp(path_name(path), "HEAD") != 0 || strcasecmp(path_name(tree), ".git") != 0 ||
	    change == CHANGE_FOUND || has_hosts_config(inspector, tree))
		return 0;
	AUTO_ITEM struct item head = { path, .change = change };
	int found = item_open(inspector, &head, err);
	path_cut_name(tree);
	return found <= 0 ? found : item_author(inspector, &head) == AUTHOR_SANDBOX;
}

/* With PATH, judges that by each setting; without, all that each names in TREE. */
static int apply_each(struct inspector *inspector, const char *tree, const char *path,
		      enum change change, struct error *err)
{
	const struct git_relative *relative = &inspector->relative;
	size_t globals = relative->global.count;
	struct place place = { inspector, .change = change };
	int result = 0;
	text_cut(place.tree, sizeof(place.tree), "%s", tree);
	for (size_t i = 0; result >= 0 && i < globals + relative->own.count; i++) {
		place.global = i < globals;
		place.hooks =
			place.global ? relative->global.items[i] : relative->own.items[i - globals];
		result = path ? inspect_by(&place, path, err) : judge_all(&place, err);
	}
	return result < 0 ? -1 : 0;
}

/* After a kill, the new plan has the names of all work trees. */
static bool has_work(const struct inspector *inspector)
{
	return inspector->relative.global.count + inspector->relative.own.count > 0 &&
	       !inspector->recovering;
}

int relative_hooks_inspect_all(struct inspector *inspector, const char *tree, enum change change,
			       struct error *err)
{
	if (!has_work(inspector))
		return 0;
	inspector->blames_sandbox = true;
	int result = apply_each(inspector, tree, NULL, change, err);
	inspector->blames_sandbox = false;
	return result;
}

int relative_hooks_inspect(struct inspector *inspector, const char *path, enum change change,
			   struct error *err)
{
	char tree[PATH_MAX];
	if (!has_work(inspector))
		return 0;
	int made = makes_tree(inspector, path, change, tree, err);
	if (made <= 0)
		return made < 0 ? -1 : apply_each(inspector, "", path, change, err);
	if (relative_hooks_inspect_all(inspector, tree, change, err) < 0)
		return -1;
	text_cut(tree, sizeof(tree), "%s", path);
	path_cut_name(tree);
	return is_named(path, "HEAD") ? relative_hooks_inspect_all(inspector, tree, change, err)
				      : 0;
}
