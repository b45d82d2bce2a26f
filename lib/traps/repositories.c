/* Finds the parts that git obeys, in repositories that appear and in old ones. */
#include "traps/git_parts.h"

#include "base/text.h"
#include "plan/traps.h"

/* In a directory with a longer path, that of a hook may be too long to be reported. */
#define GIT_DIR_LENGTH_LIMIT (PATH_MAX - 64)

static int check_own(struct inspector *inspector, struct item *item, part_check *check,
		     struct error *err)
{
	/* To run out of records would end every scan, the last one too, before it saw the rest. */
	if (inspector->records.count >= RECORD_LIMIT / 2 &&
	    !records_find(&inspector->records, item->path))
		return item_set_aside(inspector, item, err);
	return check(inspector, item, err);
}

/* The sandbox can have had a file protected for its name, before it made that a part. */
static enum author part_author(struct inspector *inspector, const struct item *item)
{
	return inspector->blames_sandbox && trap_find(inspector, item->path) &&
			       records_protect(&inspector->records, item->path)
		       ? AUTHOR_SANDBOX
		       : item_author(inspector, item);
}

/* Has CHECK deal with ITEM, which is open, if it is the sandbox's. */
static int judge(struct inspector *inspector, struct item *item, part_check *check,
		 struct error *err)
{
	enum author author = part_author(inspector, item);
	if (author == AUTHOR_SETTLED)
		return 0;
	return author == AUTHOR_SANDBOX ? check_own(inspector, item, check, err)
					: item_accept(inspector, item, err);
}

/* The host's stays writable, so that the sandbox can continue its rebase, and is the host's until
 * it changes. No journal says so, and so after a kill it is the sandbox's if it was there. */
static int inspect_step_file(struct inspector *inspector, const char *path, enum change change,
			     struct error *err)
{
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || S_ISDIR(item.mode))
		return found < 0 ? -1 : 0;
	const struct record *record = records_find(&inspector->records, path);
	if (record && record->standing == STANDING_HARMLESS && change == CHANGE_FOUND &&
	    identity_is_same(&record->identity, &item.identity) &&
	    record->identity.changed_ns == item.identity.changed_ns)
		return 0;
	enum author author = item_author(inspector, &item);
	if (author == AUTHOR_SETTLED)
		return 0;
	if (author == AUTHOR_SANDBOX ||
	    (inspector->recovering && item.identity.changed_ns <= inspector->times.until_ns))
		return check_own(inspector, &item, check_content, err);
	return records_put(&inspector->records, path, &item.identity, STANDING_HARMLESS, err);
}

static int inspect_hook(struct inspector *inspector, const char *path, enum change change,
			struct error *err)
{
	/* git runs only the names of its own events, and none has a dot. But a plan protects where
	 * any symlink leads. */
	struct stat st;
	const char *name = path_name(path);
	if (strchr(name, '.') &&
	    (strstr(name, ASIDE_SUFFIX) || lstat(path, &st) < 0 || !S_ISLNK(st.st_mode)))
		return 0;
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	return found <= 0 ? found : judge(inspector, &item, check_hook, err);
}

static int on_hook(struct inspector *inspector, const char *path, const void *hooks,
		   struct error *err)
{
	return inspect_hook(inspector, path, ((const struct item *)hooks)->change, err);
}

/* The directory of the sandbox's stays, for its samples. The host's may hold a hook that is not. */
static int inspect_hooks(struct inspector *inspector, const struct item *item, struct error *err)
{
	enum author author = part_author(inspector, item);
	if (author == AUTHOR_SETTLED)
		return 0;
	bool planned = inspector->first_scan && !inspector->recovering &&
		       !traps_is_writable(inspector->plan, item->path);
	if (!planned && inspect_each(inspector, item->path, on_hook, item, err) < 0)
		return -1;
	return author == AUTHOR_SANDBOX ? 0 : item_accept(inspector, item, err);
}

static const struct part {
	const char *name;
	part_check *check;
} parts[] = {
	{ "config", check_content }, { "config.worktree", check_content },
	{ "hooks", check_hook },     { "commondir", check_commondir },
	{ "gitdir", check_nothing },
};

/* The host may have named new hooks or scripts in its settings. Where the sandbox moves those, a
 * relative path names other files. */
static int inspect_settings(struct inspector *inspector, struct item *item, struct error *err)
{
	char dir[PATH_MAX];
	bool was_moved = item_is_known_elsewhere(inspector, item);
	if (judge(inspector, item, check_content, err) < 0)
		return -1;
	const struct record *record = records_find(&inspector->records, item->path);
	if (inspector->first_scan || !inspector->client.protect || !record ||
	    record->standing != STANDING_PROTECTED ||
	    !identity_is_same(&record->identity, &item->identity))
		return 0;
	text_cut(dir, sizeof(dir), "%s", item->path);
	path_cut_name(dir);
	if (item_is_shared(inspector, item) && git_dirs_accept(inspector, dir, err) < 0)
		return -1;
	int result =
		named_survey(inspector, dir, was_moved ? NAMING_BY_SANDBOX : NAMING_BY_HOST, err);
	if (result != NAMED_REFUSED)
		return result;
	/* git can use the directory under any name, and has global settings besides. */
	return item_set_aside(inspector, item, err) < 0 ? -1 : path_set_aside(inspector, dir, err);
}

static int inspect_part(struct inspector *inspector, const char *path, const struct part *part,
			enum change change, struct error *err)
{
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	if (found <= 0)
		return found;
	if (S_ISDIR(item.mode))
		return part->check == check_hook ? inspect_hooks(inspector, &item, err) : 0;
	return part->check == check_content ? inspect_settings(inspector, &item, err)
					    : judge(inspector, &item, part->check, err);
}

/* Returns 1 if the sandbox must not make DIR a git directory: it could have what policy covers
 * there renamed, by having it taken for a part. */
static int is_refused(struct inspector *inspector, const char *dir, const struct item *last,
		      struct error *err)
{
	if (is_named(dir, ".git"))
		return git_links_inspect_all(inspector, dir, err);
	bool by_host = last->mode && git_author(inspector, last) == AUTHOR_HOST;
	for (size_t i = 0; !by_host && i < ARRAY_SIZE(parts); i++) {
		char path[PATH_MAX];
		struct stat st;
		if (text_format(path, sizeof(path), "%s/%s", dir, parts[i].name) == 0 &&
		    lstat(path, &st) == 0 && is_restricted(inspector, path))
			return 1;
	}
	return git_links_inspect_new(inspector, dir, by_host, err);
}

/* The name LAST may have made DIR a git directory. If the sandbox has put it there, it answers for
 * all the parts that are not known as the host's: an earlier run may have prepared them. */
static int inspect_all_parts(struct inspector *inspector, const char *dir, const char *last,
			     enum change change, struct error *err)
{
	AUTO_ITEM struct item item = { last, .change = change };
	int result = item_open(inspector, &item, err);
	bool by_sandbox = result <= 0 || item_author(inspector, &item) == AUTHOR_SANDBOX;
	if (result < 0 || (result = is_refused(inspector, dir, &item, err)) != 0)
		return result < 0 ? -1 : git_dirs_refuse(inspector, dir, &item, err);
	inspector->blames_sandbox = by_sandbox;
	for (size_t i = 0; result >= 0 && i < ARRAY_SIZE(parts); i++) {
		char path[PATH_MAX];
		if (text_format(path, sizeof(path), "%s/%s", dir, parts[i].name) == 0)
			result = inspect_part(inspector, path, &parts[i], change, err);
	}
	char conflicts[PATH_MAX];
	if (result >= 0 && text_format(conflicts, sizeof(conflicts), "%s/" CONFLICTS, dir) == 0)
		result = inspect_step_file(inspector, conflicts, change, err);
	inspector->blames_sandbox = false;
	if (result < 0)
		return -1;
	return by_sandbox ? relative_hooks_inspect_all(inspector, dir, change, err) : 0;
}

/* Notices if, with the name LAST, DIR has become a git directory. */
static int meet(struct inspector *inspector, const char *dir, const char *last, enum change change,
		struct error *err)
{
	if (records_find(&inspector->git_dirs, dir) || !is_git_dir(inspector, dir))
		return 0;
	bool first_scan = inspector->first_scan;
	bool is_new = !first_scan || has_changed_unseen(inspector, dir);
	if (inspector->git_dirs.count == RECORD_LIMIT)
		return path_set_aside(inspector, last, err);
	if (git_dirs_add(inspector, dir, STANDING_OWN, err) < 0)
		return -1;
	/* In a .git, each part is inspected as it comes. */
	if (!first_scan && is_named(dir, ".git"))
		return 0;
	if (!is_new || inspector->recovering)
		return git_links_inspect_all(inspector, dir, err);
	inspector->first_scan = false;
	int result = inspect_all_parts(inspector, dir, last,
				       change == CHANGE_FOUND ? CHANGE_CREATED : change, err);
	inspector->first_scan = first_scan;
	return result;
}

/* PATH is on the way from a ".git" of the host's to its directory. */
static int inspect_way(struct inspector *inspector, const char *path, enum change change,
		       struct error *err)
{
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || S_ISDIR(item.mode) || item_author(inspector, &item) != AUTHOR_SANDBOX)
		return found < 0 ? -1 : 0;
	return item_set_aside(inspector, &item, err);
}

/* The sandbox may yet make or replace the target of a ".git" of the host's, or of an earlier run's.
 */
static int watch_way(struct inspector *inspector, const struct item *item, struct error *err)
{
	char path[PATH_MAX];
	if (repository_read_pointer(inspector, item, path) <= 0)
		return 0;
	if (records_put(&inspector->targets, path, &item->identity, STANDING_ACCEPTED, err) < 0)
		return -1;
	for (; within_any(&inspector->plan->traps.git_roots, path) && path[1]; path_cut_name(path))
		if (inspect_way(inspector, path, CHANGE_FOUND, err) < 0)
			return -1;
	return 0;
}

static int inspect_dot_git(struct inspector *inspector, const char *path, enum change change,
			   struct error *err)
{
	char target[PATH_MAX];
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || S_ISDIR(item.mode))
		return found < 0 ? -1 : 0;
	if (has_moved_target(inspector, &item))
		return check_own(inspector, &item, check_pointer, err);
	enum author author = item_author(inspector, &item);
	if (author != AUTHOR_SANDBOX && watch_way(inspector, &item, err) < 0)
		return -1;
	/* Only the owner can read the settings of a repository outside. */
	if (author == AUTHOR_HOST && !inspector->first_scan && !inspector->last_look &&
	    inspector->client.replan && item_is_shared(inspector, &item) &&
	    repository_read_pointer(inspector, &item, target) < 0)
		inspector->client.replan();
	return judge(inspector, &item, check_pointer, err);
}

static int inspect_too_deep(struct inspector *inspector, const char *path, enum change change,
			    struct error *err)
{
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || !S_ISDIR(item.mode))
		return found < 0 ? -1 : 0;
	return judge(inspector, &item, check_too_deep, err);
}

/* Whether the name PATH, besides those of the parts, can be the last that a git directory needs. */
static bool may_complete(const char *path)
{
	static const char *const names[] = { "HEAD", "objects", "refs", "worktrees" };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_named(path, names[i]))
			return true;
	return false;
}

static int inspect_name(struct inspector *inspector, const char *path, enum change change,
			struct error *err)
{
	char dir[PATH_MAX];
	memcpy(dir, path, strlen(path) + 1);
	path_cut_name(dir);
	if (is_step_file(path) && (!is_named(path, CONFLICTS) || is_git_dir(inspector, dir)))
		return inspect_step_file(inspector, path, change, err);
	if (is_named(path, ".git"))
		return inspect_dot_git(inspector, path, change, err);
	const struct part *part = parts;
	while (part < parts + ARRAY_SIZE(parts) && !is_named(path, part->name))
		part++;
	bool is_part = part < parts + ARRAY_SIZE(parts);
	if ((is_part || may_complete(path)) && meet(inspector, dir, path, change, err) < 0)
		return -1;
	if (change != CHANGE_FOUND && git_dirs_pin(inspector, dir, path_name(path), err) < 0)
		return -1;
	if (is_part && is_git_dir(inspector, dir) &&
	    inspect_part(inspector, path, part, change, err) < 0)
		return -1;
	if (!is_named(dir, "hooks") || records_protect(&inspector->records, dir))
		return 0;
	path_cut_name(dir);
	return is_git_dir(inspector, dir) ? inspect_hook(inspector, path, change, err) : 0;
}

int repository_inspect(struct inspector *inspector, const char *path, enum change change,
		       struct error *err)
{
	if (strlen(path) > GIT_DIR_LENGTH_LIMIT &&
	    inspect_too_deep(inspector, path, change, err) < 0)
		return -1;
	if (records_has_within(&inspector->targets, path) &&
	    inspect_way(inspector, path, change, err) < 0)
		return -1;
	if (inspect_name(inspector, path, change, err) < 0)
		return -1;
	return change == CHANGE_WRITTEN ? 0 : git_link_inspect(inspector, path, change, err);
}
