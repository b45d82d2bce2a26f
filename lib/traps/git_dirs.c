/* Which directories are git's, and which of those the host's. */
#include "traps/git_parts.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/git/files.h"
#include "plan/late.h"
#include "plan/rules.h"
#include "traps/follow.h"

bool git_dirs_know(const struct inspector *inspector, const char *path)
{
	return is_named(path, ".git") || records_find(&inspector->git_dirs, path);
}

static bool is_in_git_dir(const struct inspector *inspector, const char *path)
{
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", path);
	while (path_cut_name(above) && above[1])
		if (git_dirs_know(inspector, above))
			return true;
	return false;
}

bool is_git_dir(struct inspector *inspector, const char *path)
{
	if (git_dirs_know(inspector, path))
		return true;
	AUTO_CLOSE int dir = unlock_open(&inspector->unlocked, path, false);
	return (dir < 0 && errno == EBUSY) || git_dir_counts(dir, path) ||
	       (git_dir_is_unfinished(dir, path) && is_in_git_dir(inspector, path));
}

int git_dirs_add(struct inspector *inspector, const char *dir, enum standing standing,
		 struct error *err)
{
	return records_put(&inspector->git_dirs, dir, &(struct identity){ 0 }, standing, err);
}

int git_dirs_start(struct inspector *inspector, struct error *err)
{
	for (const struct git_survey *survey = inspector->plan->survey; survey;
	     survey = survey->next) {
		const string_vec *lists[] = { &survey->dirs, &survey->used };
		for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
			VEC_EACH (dir, lists[i])
				if (git_dirs_add(inspector, *dir, STANDING_ACCEPTED, err) < 0)
					return -1;
	}
	return 0;
}

int git_dirs_pin(struct inspector *inspector, const char *dir, const char *name, struct error *err)
{
	char path[PATH_MAX];
	if (!inspector->follow || (strcmp(name, "objects") != 0 && strcmp(name, "refs") != 0))
		return 0;
	const struct record *record = records_find(&inspector->git_dirs, dir);
	if (!record || record->standing != STANDING_ACCEPTED || is_named(dir, ".git") ||
	    text_format(path, sizeof(path), "%s/%s", dir, name) < 0)
		return 0;
	return follow_pin(inspector->follow, path, err);
}

int git_dirs_accept(struct inspector *inspector, const char *dir, struct error *err)
{
	char hooks[PATH_MAX];
	if (git_dirs_add(inspector, dir, STANDING_ACCEPTED, err) < 0 ||
	    git_dirs_pin(inspector, dir, "objects", err) < 0 ||
	    git_dirs_pin(inspector, dir, "refs", err) < 0)
		return -1;
	/* With no record, so that each hook is still inspected: a process may stand there already.
	 */
	if (text_format(hooks, sizeof(hooks), "%s/hooks", dir) < 0 ||
	    path_is_fixed(inspector, hooks))
		return 0;
	return inspector->client.protect(inspector->client.arg, hooks, err);
}

enum author git_author(struct inspector *inspector, const struct item *item)
{
	enum author author = item_author(inspector, item);
	return !ON_MACOS && author == AUTHOR_SANDBOX && item_is_shared(inspector, item) &&
			       share_came_from_host(inspector, item)
		       ? AUTHOR_HOST
		       : author;
}

bool is_restricted(const struct inspector *inspector, const char *path)
{
	char above[PATH_MAX];
	VEC_EACH (row, &inspector->plan->paths)
		if (row->source && path_within(row->source, path) &&
		    (row->access == ACCESS_NONE || rule_is_written(row)))
			return true;
	/* The sandbox can use a directory of its own that has a hidden name. */
	text_cut(above, sizeof(above), "%s", path);
	path_cut_name(above);
	return late_hides_name(inspector->plan, path) && !late_hides_name(inspector->plan, above);
}

int git_dirs_refuse(struct inspector *inspector, const char *dir, const struct item *last,
		    struct error *err)
{
	records_remove(&inspector->git_dirs, records_find(&inspector->git_dirs, dir));
	return last->mode && !is_restricted(inspector, last->path)
		       ? item_set_aside(inspector, last, err)
		       : 0;
}

void git_dirs_forget(struct inspector *inspector, const char *path)
{
	struct records *dirs = &inspector->git_dirs;
	for (struct record *dir = records_has_within(dirs, path) ? LIST_FIRST(&dirs->all) : NULL,
			   *next;
	     dir; dir = next) {
		next = LIST_NEXT(dir, link);
		if (path_within(dir->path, path))
			records_remove(dirs, dir);
	}
}
