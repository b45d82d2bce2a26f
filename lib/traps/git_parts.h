/* Inside lib/traps: what each part of a repository may hold, if the sandbox has made it. */
#pragma once

#include "base/path.h"
#include "traps/inspector.h"

#include <string.h>

/* Some file systems ignore case. */
static inline bool is_named(const char *path, const char *name)
{
	return strcasecmp(path_name(path), name) == 0;
}

/* Whether this is an account's first scan, and its sandbox may have moved DIR or added to it. The
 * age of what is in DIR then proves nothing. */
bool has_changed_unseen(const struct inspector *inspector, const char *dir);

/* Whether git continues a rebase or a cherry-pick by PATH. */
bool is_step_file(const char *path);

/* Finds where ITEM, a ".git" that is no directory, leads git. Returns 1 if that PATH is watched, 0
 * if it leads nowhere, and otherwise -1. */
int repository_read_pointer(const struct inspector *inspector, const struct item *item,
			    char path[PATH_MAX]);

/* Whether such an ITEM has been moved, and so leads elsewhere than it did. */
bool has_moved_target(const struct inspector *inspector, const struct item *item);

/* Each keeps ITEM, which is open and the sandbox's; or cleans it, or sets it aside. */
typedef int part_check(struct inspector *inspector, struct item *item, struct error *err);
part_check check_commondir, check_content, check_pointer, check_hook, check_nothing, check_too_deep;

/* git_dirs.c */

/* A ".git" file can make any directory a git directory, so one is known by what it holds. */
bool is_git_dir(struct inspector *inspector, const char *path);

MUST_CHECK int git_dirs_add(struct inspector *inspector, const char *dir, enum standing standing,
			    struct error *err);

/* Protects the directories in DIR as a plan would. In a share nothing tells who has made those, so
 * they go by the settings, which are the host's. */
MUST_CHECK int git_dirs_accept(struct inspector *inspector, const char *dir, struct error *err);

/* Pins NAME in DIR, if the next plan needs it to know DIR as a git directory of the host's. */
MUST_CHECK int git_dirs_pin(struct inspector *inspector, const char *dir, const char *name,
			    struct error *err);

/* git_links.c */

/* Inspects PATH if it is a symlink among git's own files; or each such one in the git directory
 * DIR. */
MUST_CHECK int git_link_inspect(struct inspector *inspector, const char *path, enum change change,
				struct error *err);
MUST_CHECK int git_links_inspect_all(struct inspector *inspector, const char *dir,
				     enum change change, struct error *err);
