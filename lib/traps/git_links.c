/* git follows a symlink among its own files. By one that the sandbox has made, the owner's git
 * would write a commit message into any file of the owner's, or empty any directory. */
#include "traps/git_parts.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/git/files.h"
#include "proto/guard_paths.h"

#include <fcntl.h>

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
	{ "lost-found", REMEDY_RENAME },   { "modules", REMEDY_REMOVE },
	{ "objects", REMEDY_RENAME },      { "rebase-apply", REMEDY_RENAME },
	{ "rebase-merge", REMEDY_RENAME }, { "reftable", REMEDY_RENAME },
	{ "rr-cache", REMEDY_RENAME },     { "sequencer", REMEDY_RENAME },
	{ "svn", REMEDY_RENAME },
};

/* For a symlink at the path REST in a git directory. */
static enum remedy remedy_in(const char *rest)
{
	size_t length = strcspn(rest, "/");
	if (!rest[length])
		return REMEDY_RENAME;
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

/* The strictest of the git directories above PATH, other than EXCEPT, which may be NULL. The
 * sandbox can dress any directory up as one. Fills TOP with that which decides. */
static enum remedy find_remedy(const struct inspector *inspector, const char *path,
			       const char *except, char top[PATH_MAX])
{
	char above[PATH_MAX];
	enum remedy found = REMEDY_NONE;
	text_cut(above, sizeof(above), "%s", path);
	while (found != REMEDY_REMOVE && path_cut_name(above) && above[1]) {
		enum remedy remedy = remedy_in(path + strlen(above) + 1);
		if (remedy > found && git_dirs_know(inspector, above) &&
		    !(except && strcmp(above, except) == 0)) {
			found = remedy;
			memcpy(top, above, sizeof(above));
		}
	}
	return found;
}

/* Such a symlink is judged as a part of its repository, and here only once it is set aside. */
static bool is_hook(const struct inspector *inspector, const char *path)
{
	char dir[PATH_MAX];
	text_cut(dir, sizeof(dir), "%s", path);
	if (!is_named(dir, "hooks"))
		path_cut_name(dir);
	return !strstr(path_name(path), ASIDE_SUFFIX) && is_named(dir, "hooks") &&
	       path_cut_name(dir) && git_dirs_know(inspector, dir);
}

/* By it `git init` learns whether it can make symlinks. */
static bool is_probe(const struct item *item)
{
	char target[sizeof("testing") + 1] = "";
	return readlinkat(item->dir, item->name, target, sizeof(target) - 1) > 0 &&
	       strcmp(target, "testing") == 0 && strlen(item->name) == strlen("tXXXXXX");
}

struct link {
	struct item item;
	enum remedy remedy;
	char top[PATH_MAX];
};

#define AUTO_LINK __attribute__((cleanup(link_close)))

static void link_close(struct link *link)
{
	item_close(&link->item);
}

/* As item_open, but finds only a symlink that git would follow. */
static int link_open(struct inspector *inspector, struct link *link, struct error *err)
{
	struct stat st;
	const char *path = link->item.path;
	link->remedy = find_remedy(inspector, path, NULL, link->top);
	if (link->remedy == REMEDY_NONE ||
	    (link->remedy == REMEDY_RENAME && strstr(path_name(path), ASIDE_SUFFIX)) ||
	    (lstat(path, &st) == 0 && !S_ISLNK(st.st_mode)) || is_hook(inspector, path))
		return 0;
	int found = item_open(inspector, &link->item, err);
	return found <= 0 ? found : S_ISLNK(link->item.mode) && !is_probe(&link->item);
}

/* The sandbox runs during an account's first scan, and may have moved any directory above the link
 * but one that the plan has pinned. An old link of the owner's is of use to it only where git takes
 * any name. */
static bool may_have_come(const struct inspector *inspector, const struct link *link)
{
	char above[PATH_MAX];
	if (!ON_MACOS && link->remedy == REMEDY_RENAME && item_is_shared(inspector, &link->item) &&
	    share_predates_all(inspector, &link->item))
		return false;
	text_cut(above, sizeof(above), "%s", link->item.path);
	while (path_cut_name(above) && path_beneath(above, link->top))
		if (has_changed_unseen(inspector, above))
			return true;
	const struct record *top = records_find(&inspector->git_dirs, link->top);
	return !(top && top->standing == STANDING_ACCEPTED) &&
	       has_changed_unseen(inspector, link->top);
}

/* With no record it is judged again only if events are lost. */
static int accept_link(struct inspector *inspector, const struct item *item, struct error *err)
{
	if (inspector->records.count >= RECORD_LIMIT / 4 ||
	    records_protect(&inspector->records, item->path))
		return 0;
	run_journal_add(&inspector->journal, JOURNAL_HOSTS, item->path);
	return records_put(&inspector->records, item->path, &item->identity, STANDING_ACCEPTED,
			   err);
}

int git_link_inspect(struct inspector *inspector, const char *path, enum change change,
		     struct error *err)
{
	AUTO_LINK struct link link;
	link.item = (struct item){ path, .change = change };
	int found = link_open(inspector, &link, err);
	if (found <= 0)
		return found;
	bool first_scan = inspector->first_scan;
	inspector->first_scan &= !may_have_come(inspector, &link);
	enum author author = git_author(inspector, &link.item);
	inspector->first_scan = first_scan;
	if (author == AUTHOR_SANDBOX)
		return link.remedy == REMEDY_REMOVE ? item_set_apart(inspector, &link.item, err)
						    : item_set_aside(inspector, &link.item, err);
	return author == AUTHOR_HOST ? accept_link(inspector, &link.item, err) : 0;
}

/* Not where another git directory has had the same done, or nesting would multiply the work. */
static bool enters(const struct inspector *inspector, const char *top, const char *dir)
{
	char within[PATH_MAX];
	char other[PATH_MAX];
	text_cut(within, sizeof(within), "%s/", dir);
	return strlen(within) > strlen(dir) &&
	       remedy_in(within + strlen(top) + 1) > find_remedy(inspector, within, top, other);
}

static int on_any(struct inspector *inspector, const char *path, const void *unused,
		  struct error *err)
{
	(void)unused;
	return git_link_inspect(inspector, path, CHANGE_FOUND, err);
}

int git_links_inspect_all(struct inspector *inspector, const char *dir, struct error *err)
{
	return git_walk(inspector, &(struct git_walk){ dir, enters, on_any, NULL }, err);
}

static int on_hosts(struct inspector *inspector, const char *path, const void *unused,
		    struct error *err)
{
	(void)unused;
	AUTO_LINK struct link link;
	link.item = (struct item){ .path = path };
	int found = link_open(inspector, &link, err);
	return found <= 0 ? found : accept_link(inspector, &link.item, err);
}

/* Returns 1 for a symlink that is not known as the host's, and for a git directory that git is
 * still to complete, whose parts nobody has judged. */
static int on_unknown(struct inspector *inspector, const char *path, const void *unused,
		      struct error *err)
{
	(void)unused;
	AUTO_LINK struct link link;
	link.item = (struct item){ .path = path };
	int found = link_open(inspector, &link, err);
	if (found != 0) {
		const struct record *known =
			records_find_file(&inspector->records, &link.item.identity);
		return found < 0 ? -1 : !known || known->standing >= STANDING_HARMLESS;
	}
	AUTO_CLOSE int dir = file_open_direct(AT_FDCWD, path, O_PATH | O_DIRECTORY);
	return dir >= 0 && git_dir_is_unfinished(dir, path) && !git_dirs_know(inspector, path);
}

int git_links_inspect_new(struct inspector *inspector, const char *dir, bool by_host,
			  struct error *err)
{
	return git_walk(inspector,
			&(struct git_walk){ dir, enters, by_host ? on_hosts : on_unknown, NULL },
			err);
}
