/* Repositories that appear, and new parts of old ones. A ".git" file can make any directory a git
 * directory, so one is known by what it holds. */
#include "traps/inspector.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/git/config.h"
#include "plan/traps.h"
#include "traps/content.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

/* In a directory with a longer path, that of a hook may be too long to be reported. */
#define GIT_DIR_LENGTH_LIMIT (PATH_MAX - 64)

#define POINTER "gitdir: "

typedef int part_check(struct inspector *inspector, struct item *item, struct error *err);

static bool is_named(const char *path, const char *name)
{
	return strcasecmp(path_name(path), name) == 0;
}

static bool holds(int dir, const char *name)
{
	struct stat st;
	return fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) == 0;
}

/* What is named .git counts even while it is incomplete, since `git init` would complete it. */
static bool is_git_dir(struct inspector *inspector, const char *path)
{
	if (is_named(path, ".git"))
		return true;
	AUTO_CLOSE int dir = unlock_open(&inspector->unlocked, path, false);
	if (dir < 0)
		return errno == EBUSY;
	if (holds(dir, "HEAD"))
		return holds(dir, "commondir") || (holds(dir, "objects") && holds(dir, "refs"));
	/* A linked worktree's repository needs no HEAD of its own. */
	return holds(dir, "worktrees") && holds(dir, "objects") && holds(dir, "refs");
}

static int keep(struct inspector *inspector, const struct item *item, struct error *err)
{
	return records_put(&inspector->records, item->path, &item->identity, STANDING_OWN, err);
}

/* Its first line, which the caller frees; or NULL if it has more. */
static char *read_line(const struct item *item)
{
	size_t size = 0;
	AUTO_FREE char *text = item_read(item, &size);
	while (text && size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r'))
		text[--size] = '\0';
	return text && strlen(text) == size ? take_ptr(&text) : NULL;
}

/* git writes one only as REPOSITORY/worktrees/NAME/commondir, to lead back to REPOSITORY. In no
 * other letter case, by which is_git_dir would not know REPOSITORY. */
static int check_commondir(struct inspector *inspector, struct item *item, struct error *err)
{
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", item->path);
	path_cut_name(above);
	bool placed = !is_named(above, ".git") && path_cut_name(above) &&
		      strcmp(path_name(above), "worktrees") == 0 && path_cut_name(above) &&
		      within_any(&inspector->plan->traps.git_roots, above);
	AUTO_FREE char *line = placed ? read_line(item) : NULL;
	return line && (!line[0] || strcmp(line, "../..") == 0)
		       ? keep(inspector, item, err)
		       : item_set_aside(inspector, item, err);
}

/* As item_leads_to, and returns whether that PATH is watched. */
static bool follow(const struct inspector *inspector, const struct item *item, const char *target,
		   char path[PATH_MAX])
{
	return item_leads_to(item, target, path) &&
	       within_any(&inspector->plan->traps.git_roots, path);
}

int repository_read_pointer(const struct inspector *inspector, const struct item *item,
			    char path[PATH_MAX])
{
	char link[PATH_MAX] = "";
	AUTO_FREE char *line = read_line(item);
	if (line && !text_starts_with(line, POINTER))
		return 0;
	if (!line && readlinkat(item->dir, item->name, link, sizeof(link) - 1) <= 0)
		return -1;
	return follow(inspector, item, line ? line + strlen(POINTER) : link, path) ? 1 : -1;
}

/* Whether a checkout into the directory TREE could write what is obeyed. */
static bool holds_protected(const struct inspector *inspector, const char *tree)
{
	const struct record *record = NULL;
	VEC_EACH (trap, &inspector->plan->traps.names)
		if (path_within(trap->path, tree))
			return true;
	VEC_EACH (trap, &inspector->named.names)
		if (path_within(trap->path, tree))
			return true;
	LIST_FOREACH (record, &inspector->records.all, link)
		if (record->standing != STANDING_OWN && !record->gone &&
		    path_within(record->path, tree))
			return true;
	return false;
}

/* Whether core.worktree may be VALUE in CONFIG. As git writes it for a submodule, it names a
 * directory whose ".git" leads back. That is protected in later runs, so it cannot be replaced. */
static bool is_own_work_tree(struct inspector *inspector, const struct item *config,
			     const char *value)
{
	char tree[PATH_MAX];
	char path[PATH_MAX];
	char back[PATH_MAX];
	struct error ignored;
	AUTO_ITEM struct item pointer = { .path = path };
	if (!follow(inspector, config, value, tree) ||
	    text_format(path, sizeof(path), "%s/.git", tree) < 0 ||
	    item_open(inspector, &pointer, &ignored) <= 0 ||
	    repository_read_pointer(inspector, &pointer, back) <= 0)
		return false;
	text_cut(path, sizeof(path), "%s", config->path);
	path_cut_name(path);
	return strcmp(back, path) == 0 && !is_git_dir(inspector, tree) &&
	       !holds_protected(inspector, tree);
}

static int find_work_tree(void *found, const char *section, const char *key, const char *value)
{
	if (strcasecmp(section, "core") == 0 && strcasecmp(key, "worktree") == 0)
		*(const char **)found = value;
	return 0;
}

static int clean_config(struct inspector *inspector, const struct item *item, const char *text,
			size_t size, FILE *out)
{
	const char *value = NULL;
	AUTO_FREE char *copy = strdup(text);
	if (!copy || git_config_each(copy, find_work_tree, (void *)&value) < 0)
		return -1;
	/* With this extension a linked worktree reads the value too, from its own directory. git
	 * turns it on just before it moves the value to config.worktree. */
	bool shared = strcasestr(text, "worktreeConfig") &&
		      (inspector->last_look || holds(item->dir, "worktrees"));
	bool allowed = value && !shared && is_own_work_tree(inspector, item, value);
	return content_clean_git_config(text, size, allowed ? value : NULL, out);
}

/* The files by which git continues a rebase or a cherry-pick. */
static const struct step_file {
	const char *end; /* of its path */
	int (*clean)(const char *text, size_t size, FILE *out);
} step_files[] = {
	{ "/rebase-merge/git-rebase-todo", content_clean_rebase_list },
	{ "/rebase-merge/strategy", content_check_strategy },
	{ "/sequencer/opts", content_check_pick_options },
};

static const struct step_file *find_step_file(const char *path)
{
	size_t length = strlen(path);
	for (const struct step_file *file = step_files; file < step_files + ARRAY_SIZE(step_files);
	     file++)
		if (length > strlen(file->end) &&
		    strcasecmp(path + length - strlen(file->end), file->end) == 0)
			return file;
	return NULL;
}

/* For settings and step files. The sandbox's own git may run the steps while it lasts. */
static int check_content(struct inspector *inspector, struct item *item, struct error *err)
{
	const struct step_file *steps = find_step_file(item->path);
	if (steps && !inspector->last_look)
		return keep(inspector, item, err);
	size_t size = 0;
	size_t clean_size = 0;
	AUTO_FREE char *text = item_read(item, &size);
	AUTO_FREE char *clean = NULL;
	FILE *out = open_memstream(&clean, &clean_size);
	if (!out)
		return fail_memory(err);
	int removed = -1;
	if (text)
		removed = steps ? steps->clean(text, size, out)
				: clean_config(inspector, item, text, size, out);
	if (fclose(out) != 0 || removed < 0)
		return item_set_aside(inspector, item, err);
	return removed > 0 ? item_replace(inspector, item, clean, clean_size, err)
			   : keep(inspector, item, err);
}

/* It must not lead git to where nothing is inspected, as a symlink on the way could. */
static int check_pointer(struct inspector *inspector, struct item *item, struct error *err)
{
	char path[PATH_MAX];
	int leads = repository_read_pointer(inspector, item, path);
	AUTO_CLOSE int dir =
		leads > 0 ? file_open_direct(AT_FDCWD, path, O_PATH | O_DIRECTORY) : -1;
	return leads == 0 || (leads > 0 && (dir >= 0 || errno == ENOENT))
		       ? keep(inspector, item, err)
		       : item_set_aside(inspector, item, err);
}

static int check_hook(struct inspector *inspector, struct item *item, struct error *err)
{
	return item_set_aside(inspector, item, err);
}

/* The sandbox's own may say anything. */
static int check_nothing(struct inspector *inspector, struct item *item, struct error *err)
{
	(void)inspector, (void)item, (void)err;
	return 0;
}

/* In place of a directory, it would lead git to files that are not inspected. */
static int check_link(struct inspector *inspector, struct item *item, struct error *err)
{
	return S_ISLNK(item->mode) ? item_set_aside(inspector, item, err) : 0;
}

/* git reaches such a directory by a relative path, so it must hold no repository. */
static int check_too_deep(struct inspector *inspector, struct item *item, struct error *err)
{
	static const char *const names[] = { "HEAD", ".git" };
	AUTO_CLOSE int dir = unlock_open(&inspector->unlocked, item->path, true);
	if (dir < 0 && errno == EBUSY)
		return fail_errno(err, "cannot list %s", item->path);
	for (size_t i = 0; dir >= 0 && i < ARRAY_SIZE(names); i++) {
		char shown[PATH_MAX];
		text_cut(shown, sizeof(shown), "%.100s.../%s", item->path, names[i]);
		struct item name = { shown, names[i], .dir = dir };
		if (holds(dir, names[i]) && item_set_aside(inspector, &name, err) < 0)
			return -1;
	}
	return keep(inspector, item, err);
}

static int check_own(struct inspector *inspector, struct item *item, part_check *check,
		     struct error *err)
{
	/* To run out of records would end every scan, the last one too, before it saw the rest. */
	if (inspector->records.count >= RECORD_LIMIT / 2 &&
	    !records_find(&inspector->records, item->path))
		return item_set_aside(inspector, item, err);
	return check(inspector, item, err);
}

/* Has CHECK deal with ITEM, which is open, if it is the sandbox's. */
static int judge(struct inspector *inspector, struct item *item, part_check *check,
		 struct error *err)
{
	enum author author = item_author(inspector, item);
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

static int inspect_each_hook(struct inspector *inspector, const struct item *hooks,
			     struct error *err)
{
	AUTO_CLOSE int fd = unlock_open(&inspector->unlocked, hooks->path, false);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return errno == EBUSY ? fail_errno(err, "cannot list %s", hooks->path) : 0;
	take_fd(&fd);
	int result = 0;
	for (const struct dirent *entry = NULL; result == 0 && (entry = readdir(listing));) {
		char path[PATH_MAX];
		if (text_format(path, sizeof(path), "%s/%s", hooks->path, entry->d_name) == 0)
			result = inspect_hook(inspector, path, hooks->change, err);
	}
	closedir(listing);
	return result;
}

/* The directory of the sandbox's stays, for its samples. The host's may hold a hook that is not. */
static int inspect_hooks(struct inspector *inspector, const struct item *item, struct error *err)
{
	enum author author = item_author(inspector, item);
	if (author == AUTHOR_SETTLED)
		return 0;
	bool planned = inspector->first_scan && !inspector->recovering &&
		       !traps_is_writable(inspector->plan, item->path);
	if (!planned && inspect_each_hook(inspector, item, err) < 0)
		return -1;
	return author == AUTHOR_SANDBOX ? 0 : item_accept(inspector, item, err);
}

static const struct part {
	const char *name;
	part_check *check;
} parts[] = {
	{ "config", check_content },    { "config.worktree", check_content },
	{ "hooks", check_hook },        { "commondir", check_commondir },
	{ "rebase-merge", check_link }, { "sequencer", check_link },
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

/* The name LAST may have made DIR a git directory. If the sandbox has put it there, it answers for
 * all the parts that are not known as the host's: an earlier run may have prepared them. */
static int inspect_all_parts(struct inspector *inspector, const char *dir, const char *last,
			     enum change change, struct error *err)
{
	AUTO_ITEM struct item item = { last, .change = change };
	int result = item_open(inspector, &item, err);
	inspector->blames_sandbox = result <= 0 || item_author(inspector, &item) == AUTHOR_SANDBOX;
	for (size_t i = 0; result >= 0 && i < ARRAY_SIZE(parts); i++) {
		char path[PATH_MAX];
		if (text_format(path, sizeof(path), "%s/%s", dir, parts[i].name) == 0)
			result = inspect_part(inspector, path, &parts[i], change, err);
	}
	inspector->blames_sandbox = false;
	return result < 0 ? -1 : 0;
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

/* From another directory a relative path leads elsewhere, whoever wrote it. */
static bool has_moved_target(const struct inspector *inspector, const struct item *item)
{
	if (!item_is_known_elsewhere(inspector, item))
		return false;
	char first = '\0';
	AUTO_FREE char *line = read_line(item);
	if (line)
		return !text_starts_with(line, POINTER "/");
	return readlinkat(item->dir, item->name, &first, 1) < 0 || first != '/';
}

static int inspect_dot_git(struct inspector *inspector, const char *path, enum change change,
			   struct error *err)
{
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || S_ISDIR(item.mode))
		return found < 0 ? -1 : 0;
	if (has_moved_target(inspector, &item))
		return check_own(inspector, &item, check_pointer, err);
	if (item_author(inspector, &item) != AUTHOR_SANDBOX && watch_way(inspector, &item, err) < 0)
		return -1;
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

/* Whether the name PATH can be the last that a directory needs to be a git directory. */
static bool may_complete(const char *path)
{
	static const char *const names[] = { "HEAD", "objects", "refs", "worktrees", "commondir" };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_named(path, names[i]))
			return true;
	return false;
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
	if (find_step_file(path))
		return inspect_step_file(inspector, path, change, err);
	if (is_named(path, ".git"))
		return inspect_dot_git(inspector, path, change, err);
	char dir[PATH_MAX];
	memcpy(dir, path, strlen(path) + 1);
	path_cut_name(dir);
	for (const struct part *part = parts; part < parts + ARRAY_SIZE(parts); part++)
		if (is_named(path, part->name) && is_git_dir(inspector, dir) &&
		    inspect_part(inspector, path, part, change, err) < 0)
			return -1;
	/* A scan comes to the other parts by itself. In a .git, each was inspected as it came. */
	if (change != CHANGE_FOUND && change != CHANGE_WRITTEN && may_complete(path) &&
	    !is_named(dir, ".git") && is_git_dir(inspector, dir) &&
	    inspect_all_parts(inspector, dir, path, change, err) < 0)
		return -1;
	if (!is_named(dir, "hooks") || records_protect(&inspector->records, dir))
		return 0;
	path_cut_name(dir);
	return is_git_dir(inspector, dir) ? inspect_hook(inspector, path, change, err) : 0;
}
