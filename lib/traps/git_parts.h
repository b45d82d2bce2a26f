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

#define CONFLICTS "MERGE_RR"

/* Whether git continues a rebase, a cherry-pick or a merge by PATH. */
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

/* The same, as far as is known without a look. */
bool git_dirs_know(const struct inspector *inspector, const char *path);

MUST_CHECK int git_dirs_add(struct inspector *inspector, const char *dir, enum standing standing,
			    struct error *err);

/* Protects the directories in DIR as a plan would. In a share nothing tells who has made those, so
 * they go by the settings, which are the host's. */
MUST_CHECK int git_dirs_accept(struct inspector *inspector, const char *dir, struct error *err);

/* Pins NAME in DIR, if the next plan needs it to know DIR as a git directory of the host's. */
MUST_CHECK int git_dirs_pin(struct inspector *inspector, const char *dir, const char *name,
			    struct error *err);

/* As item_author, but what a copy or an undo has put in a new directory is the host's too. */
enum author git_author(struct inspector *inspector, const struct item *item);

/* Whether policy hides or protects PATH, or something in it. */
bool is_restricted(const struct inspector *inspector, const char *path);

/* Takes back the name LAST, by which the sandbox has made the known DIR a git directory. If it is
 * still one, another of its names is new too, and has yet to be seen. */
MUST_CHECK int git_dirs_refuse(struct inspector *inspector, const char *dir,
			       const struct item *last, struct error *err);

/* git_walk.c */

struct git_walk {
	const char *top;
	bool (*enters)(const struct inspector *inspector, const char *top, const char *dir);
	inspect_visit *visit; /* for each name, until it returns other than 0 */
	const void *arg;
};

/* Returns what the last visit did. */
MUST_CHECK int git_walk(struct inspector *inspector, const struct git_walk *walk,
			struct error *err);

/* git_links.c */

/* Inspects PATH if it is a symlink among git's own files. */
MUST_CHECK int git_link_inspect(struct inspector *inspector, const char *path, enum change change,
				struct error *err);

/* The same for all in the git directory DIR. */
MUST_CHECK int git_links_inspect_all(struct inspector *inspector, const char *dir,
				     struct error *err);

/* DIR has become a git directory. If that was BY_HOST, such symlinks are the host's. If not,
 * returns 1 if it holds one, which may be one that the sandbox itself cannot touch. */
MUST_CHECK int git_links_inspect_new(struct inspector *inspector, const char *dir, bool by_host,
				     struct error *err);
