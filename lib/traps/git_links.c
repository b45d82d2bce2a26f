/* git follows a symlink among its own files. By one that the sandbox has made, the owner's git
 * would write a commit message into any file of the owner's, or empty any directory. */
#include "traps/git_parts.h"

#include "base/text.h"
#include "proto/guard_paths.h"

enum remedy {
	REMEDY_NONE,
	REMEDY_RENAME,
	REMEDY_REMOVE, /* git uses every name there */
};

/* Not every directory in a git directory, since one may be a work tree. */
static const struct area {
	const char *name;
	enum remedy remedy;
} areas[] = {
	{ "logs", REMEDY_REMOVE },         { "refs", REMEDY_REMOVE },
	{ "worktrees", REMEDY_REMOVE },    { "annex", REMEDY_RENAME },
	{ "info", REMEDY_RENAME },         { "lfs", REMEDY_RENAME },
	{ "lost-found", REMEDY_RENAME },   { "modules", REMEDY_RENAME },
	{ "objects", REMEDY_RENAME },      { "rebase-apply", REMEDY_RENAME },
	{ "rebase-merge", REMEDY_RENAME }, { "reftable", REMEDY_RENAME },
	{ "rr-cache", REMEDY_RENAME },     { "sequencer", REMEDY_RENAME },
	{ "svn", REMEDY_RENAME },
};

/* For a symlink at the path REST in a git directory. */
static enum remedy remedy_in(const char *rest)
{
	size_t length = strcspn(rest, "/");
	/* By such a one `git init` learns whether it can make symlinks. */
	if (!rest[length])
		return rest[0] == 't' && length == strlen("tXXXXXX") ? REMEDY_NONE : REMEDY_RENAME;
	for (const struct area *area = areas; area < areas + ARRAY_SIZE(areas); area++) {
		if (strlen(area->name) != length || strncasecmp(area->name, rest, length) != 0)
			continue;
		/* Each directory there is a git directory itself, or unused. */
		return strcmp(area->name, "worktrees") == 0 && strchr(rest + length + 1, '/')
			       ? REMEDY_NONE
			       : area->remedy;
	}
	return REMEDY_NONE;
}

/* Fills TOP with the git directory that decides. The sandbox can dress any directory up as one, so
 * an inner one overrules only the place of submodules. */
static enum remedy find_remedy(const struct inspector *inspector, const char *path,
			       char top[PATH_MAX])
{
	char above[PATH_MAX];
	enum remedy found = REMEDY_NONE;
	bool is_inner = false;
	text_cut(above, sizeof(above), "%s", path);
	while (path_cut_name(above) && above[1]) {
		if (!is_named(above, ".git") && !records_find(&inspector->git_dirs, above))
			continue;
		const char *rest = path + strlen(above) + 1;
		enum remedy remedy = remedy_in(rest);
		if (remedy > found && !(is_inner && text_starts_with(rest, "modules/"))) {
			found = remedy;
			memcpy(top, above, sizeof(above));
		}
		is_inner = true;
	}
	return found;
}

/* The sandbox runs during an account's first scan, and may have moved the link's directory. */
static bool may_have_come(const struct inspector *inspector, const char *path, const char *top)
{
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", path);
	while (path_cut_name(above) && path_beneath(above, top))
		if (has_changed_unseen(inspector, above))
			return true;
	return false;
}

int git_link_inspect(struct inspector *inspector, const char *path, enum change change,
		     struct error *err)
{
	char top[PATH_MAX];
	struct stat st;
	enum remedy remedy = find_remedy(inspector, path, top);
	if (remedy == REMEDY_NONE ||
	    (remedy == REMEDY_RENAME && strstr(path_name(path), ASIDE_SUFFIX)) ||
	    (lstat(path, &st) == 0 && !S_ISLNK(st.st_mode)))
		return 0;
	AUTO_ITEM struct item item = { path, .change = change };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || !S_ISLNK(item.mode))
		return found < 0 ? -1 : 0;
	bool first_scan = inspector->first_scan;
	inspector->first_scan &= !may_have_come(inspector, path, top);
	enum author author = item_author(inspector, &item);
	inspector->first_scan = first_scan;
	if (author == AUTHOR_SANDBOX)
		return remedy == REMEDY_REMOVE ? item_remove_link(inspector, &item, err)
					       : item_set_aside(inspector, &item, err);
	if (author == AUTHOR_SETTLED)
		return 0;
	run_journal_add(&inspector->journal, JOURNAL_HOSTS, path);
	return records_put(&inspector->records, path, &item.identity, STANDING_ACCEPTED, err);
}

struct search {
	const char *top;
	enum change change;
	struct arena *arena;
	string_vec *queue;
};

static int on_name(struct inspector *inspector, const char *path, const void *arg,
		   struct error *err)
{
	const struct search *search = arg;
	char within[PATH_MAX];
	struct stat st;
	if (lstat(path, &st) < 0 || !S_ISDIR(st.st_mode))
		return git_link_inspect(inspector, path, search->change, err);
	text_cut(within, sizeof(within), "%s/", path + strlen(search->top) + 1);
	if (remedy_in(within) == REMEDY_NONE)
		return 0;
	const char *copy = arena_copy(search->arena, path, err);
	return copy ? vec_add(search->arena, search->queue, err, copy) : -1;
}

int git_links_inspect_all(struct inspector *inspector, const char *dir, enum change change,
			  struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	string_vec queue = { 0 };
	struct search search = { dir, change, &arena, &queue };
	int result = vec_add(&arena, &queue, err, dir);
	for (size_t i = 0; result == 0 && i < queue.count; i++)
		result = inspect_each(inspector, queue.items[i], on_name, &search, err);
	return result;
}
