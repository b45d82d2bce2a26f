/* Whether the host has put a symlink or an older file where it is in a share. */
#include "traps/inspector.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "traps/own_files.h"
#include "traps/share_names.h"
#include "traps/share_writes.h"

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

/* Such a link is harmless whoever has made it. */
static bool leads_to_obeyed(const struct inspector *inspector, const struct item *item)
{
	char target[PATH_MAX] = "";
	char path[PATH_MAX];
	if (readlinkat(item->dir, item->name, target, sizeof(target) - 1) <= 0 ||
	    !item_leads_to(item, target, path))
		return false;
	const struct trap_name *trap = trap_find(inspector, path);
	return trap && trap->kind != TRAP_PARENT && !trap->choices && item->trap &&
	       item->trap->kind != TRAP_PARENT;
}

/* A new directory is heard of only once it is watched, and git fills it sooner. */
static bool is_placed(const struct inspector *inspector, const struct item *item)
{
	const char *top = tree_watch_reported(inspector->watch);
	if (!top || !path_within(item->path, top) || !share_names_by_host(top))
		return false;
	if (strcmp(item->path, top) == 0 ||
	    (item->change != CHANGE_CREATED && has_come_with(inspector, item, top)))
		return true;
	return item->identity.born_ns >= inspector->quiet_ns &&
	       (share_names_by_host(item->path) || leads_to_obeyed(inspector, item));
}

/* In this order no write is missed: an open that comes later is looked at, and a close is noted. */
static bool is_unwritten(const struct item *item)
{
	struct stat st;
	AUTO_CLOSE int fd = file_open_direct(item->dir, item->name, O_RDONLY);
	share_writes_guard(&item->identity);
	own_files_check_again(item->path);
	return fd >= 0 && fstat(fd, &st) == 0 && st.st_nlink == 1 && !share_file_has_writer(fd) &&
	       !share_writes_since(&item->identity, item->identity.born_ns ?: 1);
}

bool share_placed_by_host(const struct inspector *inspector, const struct item *item)
{
	return is_placed(inspector, item) &&
	       (S_ISLNK(item->mode) || (S_ISREG(item->mode) && is_unwritten(item)));
}
