/* Notices when the host changes the git settings that are no part of a repository: included files,
 * and global ones. Those can lie anywhere, so they are known by their times, and not by a watch. */
#include "traps/inspector.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/git/owners.h"
#include "plan/traps.h"

#include <string.h>

/* A one-shot sandbox has its watcher look before each call that writes. */
#define LOOK_MS 50

static struct identity identify(const char *path)
{
	struct stat st;
	return stat(path, &st) < 0 || !S_ISREG(st.st_mode)
		       ? (struct identity){ 0 }
		       : (struct identity){ st.st_dev, st.st_ino, 0, TIME_NS(st.st_ctim) };
}

static int add(struct inspector *inspector, const char *path, bool is_owners, struct error *err)
{
	struct arena *arena = &inspector->named.arena;
	VEC_EACH (known, &inspector->settings.files)
		if (known->is_owners == is_owners && strcmp(known->path, path) == 0)
			return 0;
	struct followed_file file = { arena_copy(arena, path, err), identify(path), is_owners };
	return file.path ? vec_add(arena, &inspector->settings.files, err, file) : -1;
}

int settings_add_survey(struct inspector *inspector, const struct git_survey *survey,
			struct error *err)
{
	VEC_EACH (path, &survey->apart)
		if (add(inspector, *path, false, err) < 0)
			return -1;
	return git_relative_add(&inspector->relative, &inspector->named.arena, survey, err);
}

/* Has the first look take up what has changed since the plan read it, of which no event tells. */
static int catch_up(struct inspector *inspector, struct error *err)
{
	const struct plan *plan = inspector->plan;
	for (const struct git_survey *survey = plan->survey; survey; survey = survey->next)
		VEC_EACH (path, &survey->configs)
			if (identify(*path).changed_ns >= plan->begun_ns &&
			    add(inspector, *path, false, err) < 0)
				return -1;
	VEC_EACH (file, &inspector->settings.files)
		if (file->seen.changed_ns >= plan->begun_ns)
			file->seen = (struct identity){ 0 };
	return 0;
}

int settings_start(struct inspector *inspector, struct error *err)
{
	const struct plan *plan = inspector->plan;
	for (const struct git_survey *survey = plan->survey; survey; survey = survey->next)
		if (settings_add_survey(inspector, survey, err) < 0)
			return -1;
	/* Root watches the others. */
	for (const struct git_owner *owner = plan->git_owners; owner; owner = owner->next)
		VEC_EACH (path, &owner->read)
			if (within_any(&plan->traps.roots, *path) &&
			    add(inspector, *path, true, err) < 0)
				return -1;
	return catch_up(inspector, err);
}

/* The sandbox's own file is there for a moment, before it is set aside. */
static bool is_hosts(const struct inspector *inspector, const char *written, ino_t inode)
{
	char path[PATH_MAX];
	if (!realpath(written, path))
		return false;
	if (!within_any(&inspector->plan->traps.roots, path))
		return !traps_is_writable(inspector->plan, path);
	const struct record *record = records_find(&inspector->records, path);
	return record ? records_protect(&inspector->records, path) &&
				record->identity.inode == inode
		      : path_is_fixed(inspector, path);
}

/* Any of them may include the file. */
static int survey_repositories(struct inspector *inspector, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	string_vec dirs = { 0 };
	const struct record *record = NULL;
	LIST_FOREACH (record, &inspector->records.all, link) {
		if (strcmp(path_name(record->path), "config") != 0 ||
		    !records_protect(&inspector->records, record->path))
			continue;
		char *dir = arena_copy(&arena, record->path, err);
		if (!dir || vec_add(&arena, &dirs, err, dir) < 0)
			return -1;
		path_cut_name(dir);
	}
	VEC_EACH (dir, &dirs)
		if (named_survey(inspector, *dir, NAMING_BY_HOST, err) < 0)
			return -1;
	return 0;
}

int settings_look(struct inspector *inspector, struct error *err)
{
	struct followed_files *settings = &inspector->settings;
	if (!inspector->client.protect || settings->files.count == 0 ||
	    (inspector->plan->one_shot && clock_now_ms() < settings->due_ms))
		return 0;
	settings->due_ms = clock_now_ms() + LOOK_MS;
	bool changed = false;
	VEC_EACH (file, &settings->files) {
		struct identity now = identify(file->path);
		if (!now.inode ||
		    (now.inode == file->seen.inode && now.changed_ns == file->seen.changed_ns) ||
		    !is_hosts(inspector, file->path, now.inode))
			continue;
		file->seen = now;
		changed = true;
		if (file->is_owners && inspector->client.replan)
			inspector->client.replan();
	}
	return changed ? survey_repositories(inspector, err) : 0;
}
