/* Whether the host has put a symlink or an older file where it is in a share. */
#include "traps/inspector.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "traps/own_files.h"
#include "traps/share_history.h"
#include "traps/share_names.h"
#include "traps/share_writes.h"

#include <fnmatch.h>
#include <string.h>

/* A rename changes the time of what is moved, so none has brought ITEM there within TOP. */
static bool has_come_with(const struct inspector *inspector, const struct item *item,
			  const char *top)
{
	char path[PATH_MAX];
	struct stat st;
	text_cut(path, sizeof(path), "%s", item->path);
	while (path_cut_name(path) && path_beneath(path, top))
		if (lstat(path, &st) < 0 || TIME_NS(st.st_ctim) >= inspector->quiet_ns)
			return false;
	return item->identity.changed_ns < inspector->quiet_ns;
}

/* In this order no write is missed: an open that comes later is looked at, and a close is noted. So
 * has been every open of a file that is new, and which the host may still be writing. */
static bool is_unwritten(const struct item *item)
{
	struct stat st;
	AUTO_CLOSE int fd = file_open_direct(item->dir, item->name, O_RDONLY);
	bool is_new = share_writes_know(&item->identity) &&
		      clock_real_ns() - item->identity.born_ns < SAVE_NS;
	share_writes_guard(&item->identity);
	own_files_check_again(item->path);
	return fd >= 0 && fstat(fd, &st) == 0 && st.st_nlink == 1 &&
	       (is_new || !share_file_has_writer(fd)) &&
	       !share_writes_since(&item->identity, item->identity.born_ns ?: 1);
}

/* The directory of journals is as old as the account's first share. */
bool share_predates_all(const struct inspector *inspector, const struct item *item)
{
	struct statx journals;
	return statx(inspector->client.journals, "", AT_EMPTY_PATH, STATX_BTIME, &journals) == 0 &&
	       journals.stx_mask & STATX_BTIME &&
	       item->identity.changed_ns < TIME_NS(journals.stx_btime);
}

bool share_holds_hosts_content(const struct inspector *inspector, const struct item *item)
{
	return S_ISREG(item->mode) && share_is_marked(inspector, item) &&
	       (share_writes_know(&item->identity) || share_predates_all(inspector, item) ||
		share_history_lacks(&item->identity)) &&
	       is_unwritten(item);
}

/* Whether every later plan will protect what the link ITEM leads to. */
static bool is_followed(const struct inspector *inspector, const struct item *item)
{
	char dir[PATH_MAX];
	text_cut(dir, sizeof(dir), "%s", item->path);
	path_cut_name(dir);
	const struct trap_name *above = trap_find(inspector, dir);
	if (item->trap)
		return item->trap->kind != TRAP_PARENT;
	return (above && above->kind != TRAP_PARENT) || fnmatch("*/.git/hooks", dir, 0) == 0;
}

/* Whoever has made such a link, it gets nothing of the sandbox's obeyed. Its target is judged again
 * once that is watched. */
static bool leads_to_hosts(struct inspector *inspector, const struct item *item)
{
	char text[PATH_MAX] = "";
	char path[PATH_MAX];
	struct error ignored;
	AUTO_ITEM struct item target = { .path = path };
	if (readlinkat(item->dir, item->name, text, sizeof(text) - 1) <= 0 ||
	    !item_leads_to(item, text, path) || !item_is_shared(inspector, &target))
		return false;
	const struct trap_name *trap = trap_find(inspector, path);
	if (trap && trap->kind != TRAP_PARENT)
		return !trap->choices;
	int found = item_open(inspector, &target, &ignored);
	return found > 0 ? share_holds_hosts_content(inspector, &target)
			 : found == 0 && errno == ENOENT;
}

bool share_came_from_host(const struct inspector *inspector, const struct item *item)
{
	const char *top = tree_watch_reported(inspector->watch);
	return top && path_within(item->path, top) && share_names_by_host(top);
}

/* A new directory is heard of only once it is watched, and git fills it sooner. */
static bool is_placed(struct inspector *inspector, const struct item *item)
{
	const char *top = tree_watch_reported(inspector->watch);
	inspector->named.doubted = (struct identity){ 0 };
	if (!share_came_from_host(inspector, item))
		return false;
	if (strcmp(item->path, top) == 0 ||
	    (item->change != CHANGE_CREATED && has_come_with(inspector, item, top)))
		return true;
	struct statx made;
	if (statx(AT_FDCWD, top, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &made) < 0 ||
	    !(made.stx_mask & STATX_BTIME) || item->identity.born_ns < TIME_NS(made.stx_btime))
		return false;
	if (share_names_by_host(item->path))
		return true;
	inspector->named.doubted = item->identity;
	return is_followed(inspector, item) && leads_to_hosts(inspector, item);
}

bool share_placed_by_host(struct inspector *inspector, const struct item *item)
{
	return is_placed(inspector, item) &&
	       (S_ISLNK(item->mode) || (S_ISREG(item->mode) && is_unwritten(item)));
}
