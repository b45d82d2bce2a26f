/* Which directories are git's, and which of those the host's. */
#include "traps/git_parts.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/git/files.h"
#include "traps/follow.h"

bool is_git_dir(struct inspector *inspector, const char *path)
{
	if (records_find(&inspector->git_dirs, path))
		return true;
	AUTO_CLOSE int dir = unlock_open(&inspector->unlocked, path, false);
	return (dir < 0 && errno == EBUSY) || git_dir_counts(dir, path);
}

int git_dirs_add(struct inspector *inspector, const char *dir, enum standing standing,
		 struct error *err)
{
	return records_put(&inspector->git_dirs, dir, &(struct identity){ 0 }, standing, err);
}

int git_dirs_start(struct inspector *inspector, struct error *err)
{
	for (const struct git_survey *survey = inspector->plan->survey; survey;
	     survey = survey->next)
		VEC_EACH (dir, &survey->used)
			if (git_dirs_add(inspector, *dir, STANDING_ACCEPTED, err) < 0)
				return -1;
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
