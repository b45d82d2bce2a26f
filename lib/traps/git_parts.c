#include "traps/git_parts.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "plan/git/config.h"
#include "plan/git/files.h"
#include "plan/traps.h"
#include "traps/content.h"

#include <fcntl.h>

#define POINTER "gitdir: "

bool has_changed_unseen(const struct inspector *inspector, const char *dir)
{
	struct stat st;
	return inspector->first_scan && inspector->evidence == EVIDENCE_OWNER &&
	       (lstat(dir, &st) < 0 || TIME_NS(st.st_ctim) >= inspector->times.start_ns);
}

/* A second name may be one under which the owner's git writes the sandbox's commit message. */
static int keep(struct inspector *inspector, const struct item *item, struct error *err)
{
	if (item->has_links)
		return item_set_aside(inspector, item, err);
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
int check_commondir(struct inspector *inspector, struct item *item, struct error *err)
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
		      (inspector->last_look || git_dir_holds(item->dir, "worktrees"));
	bool allowed = value && !shared && is_own_work_tree(inspector, item, value);
	return content_clean_git_config(text, size, allowed ? value : NULL, out);
}

/* The files by which git continues a rebase, a cherry-pick or a merge. */
static const struct step_file {
	const char *end; /* of its path */
	int (*clean)(const char *text, size_t size, FILE *out);
	bool is_urgent; /* any commit obeys it */
} step_files[] = {
	{ "/rebase-merge/git-rebase-todo", content_clean_rebase_list, false },
	{ "/rebase-merge/strategy", content_check_strategy, false },
	{ "/sequencer/opts", content_check_pick_options, false },
	{ "/" CONFLICTS, content_check_conflicts, true },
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

bool is_step_file(const char *path)
{
	return find_step_file(path) != NULL;
}

/* For settings and step files. The sandbox's own git may run the steps while it lasts. */
int check_content(struct inspector *inspector, struct item *item, struct error *err)
{
	const struct step_file *steps = find_step_file(item->path);
	if (steps && !steps->is_urgent && !inspector->last_look)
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
	return removed > 0 || item->has_links
		       ? item_replace(inspector, item, clean, clean_size,
				      removed > 0 ? NOTICE_CLEANED : NOTICE_COPIED, err)
		       : keep(inspector, item, err);
}

/* It must not lead git to where nothing is inspected, as a symlink on the way could. */
int check_pointer(struct inspector *inspector, struct item *item, struct error *err)
{
	char path[PATH_MAX];
	int leads = repository_read_pointer(inspector, item, path);
	AUTO_CLOSE int dir =
		leads > 0 ? file_open_direct(AT_FDCWD, path, O_PATH | O_DIRECTORY) : -1;
	return leads == 0 || (leads > 0 && (dir >= 0 || errno == ENOENT))
		       ? keep(inspector, item, err)
		       : item_set_aside(inspector, item, err);
}

int check_hook(struct inspector *inspector, struct item *item, struct error *err)
{
	return item_set_aside(inspector, item, err);
}

/* The sandbox's own may say anything. */
int check_nothing(struct inspector *inspector, struct item *item, struct error *err)
{
	(void)inspector, (void)item, (void)err;
	return 0;
}

/* git reaches such a directory by a relative path, so it must hold no repository. */
int check_too_deep(struct inspector *inspector, struct item *item, struct error *err)
{
	static const char *const names[] = { "HEAD", ".git" };
	AUTO_CLOSE int dir = unlock_open(&inspector->unlocked, item->path, true);
	if (dir < 0 && errno == EBUSY)
		return fail_errno(err, "cannot list %s", item->path);
	for (size_t i = 0; dir >= 0 && i < ARRAY_SIZE(names); i++) {
		char shown[PATH_MAX];
		text_cut(shown, sizeof(shown), "%.100s.../%s", item->path, names[i]);
		struct item name = { shown, names[i], .dir = dir };
		if (git_dir_holds(dir, names[i]) && item_set_aside(inspector, &name, err) < 0)
			return -1;
	}
	return keep(inspector, item, err);
}

/* From another directory a relative path leads elsewhere, whoever wrote it. */
bool has_moved_target(const struct inspector *inspector, const struct item *item)
{
	if (!item_is_known_elsewhere(inspector, item))
		return false;
	char first = '\0';
	AUTO_FREE char *line = read_line(item);
	if (line)
		return !text_starts_with(line, POINTER "/");
	return readlinkat(item->dir, item->name, &first, 1) < 0 || first != '/';
}
