#include "plan/git/survey.h"

#include "base/path.h"
#include "base/text.h"
#include "plan/git/config.h"
#include "plan/git/files.h"
#include "plan/git/settings.h"
#include "plan/shares.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

int git_survey_add_tree(struct git_survey *survey, const char *dir, const char *name)
{
	struct git_tree tree = { 0 };
	if (git_find(survey, dir, name, S_IFDIR, &tree.path) < 0)
		return -1;
	if (!tree.path)
		return 0;
	VEC_EACH (known, &survey->trees)
		if (strcmp(known->path, tree.path) == 0)
			return 0;
	return vec_add(&survey->plan->arena, &survey->trees, survey->err, tree);
}

/* Queues the directory NAME, from DIR, as a git directory, if it has a file that the agent cannot
 * have removed. What is in any other directory, no watcher has inspected. */
static int add_dir(struct git_survey *survey, const char *dir, const char *name, const char **added)
{
	const char *config = NULL;
	const char *common = NULL;
	if (git_find(survey, dir, name, S_IFDIR, added) < 0 ||
	    (*added && (git_find(survey, *added, "config", S_IFREG, &config) < 0 ||
			git_find(survey, *added, "commondir", S_IFREG, &common) < 0)))
		return -1;
	if ((!config && !common) || !git_dir_is_used(*added))
		*added = NULL;
	return *added && git_note(survey, &survey->dirs, *added) < 0 ? -1 : 0;
}

struct modules_file {
	struct git_survey *survey;
	const char *dir;
};

static int on_submodule(void *arg, const char *section, const char *key, const char *value)
{
	const struct modules_file *file = arg;
	bool is_path = strcasecmp(section, "submodule") == 0 && strcasecmp(key, "path") == 0;
	return is_path ? git_survey_add_tree(file->survey, file->dir, value) : 0;
}

/* Finds the git directory that a work tree names. */
static int visit_tree(struct git_survey *survey, size_t index)
{
	const char *path = survey->trees.items[index].path;
	const char **dir = &survey->trees.items[index].dir;
	const char *dot_git = git_join(survey, path, ".git");
	if (!dot_git || git_find(survey, path, ".git", S_IFDIR, dir) < 0)
		return -1;
	/* By its own name, so that a link there is held in place too. */
	if (*dir && git_note(survey, &survey->dirs, dot_git) < 0)
		return -1;
	AUTO_FREE char *link = git_read(survey, path, ".git", GIT_FILE_LIMIT);
	if (!link || (link[0] && git_note(survey, &survey->obeyed, dot_git) < 0))
		return -1;
	if (!text_starts_with(link, "gitdir: "))
		return 0;
	const char *target = link + strlen("gitdir: ");
	struct resolved found;
	if (add_dir(survey, path, target, dir) < 0)
		return -1;
	if (*dir || !shares_hold(survey->plan, path))
		return 0;
	/* Its repository may be in a closed home. The account's own ".git" cannot lead there. */
	if (git_resolve(survey, git_join(survey, path, target), &found) < 0)
		return -1;
	bool is_accounts =
		found.hostile || shares_hold(survey->plan, found.path) ||
		!git_is_foreign(survey, found.presence == MISSING ? found.nearest : found.path);
	return is_accounts ? 0 : git_settings_ask_owner(survey, dot_git);
}

static int search_tree(struct git_survey *survey, size_t index)
{
	struct modules_file file = { .survey = survey, .dir = survey->trees.items[index].path };
	if (!survey->trees.items[index].dir)
		return 0;
	AUTO_FREE char *modules = git_read(survey, file.dir, ".gitmodules", GIT_FILE_LIMIT);
	return modules ? git_config_each(modules, on_submodule, &file) : -1;
}

/* Queues the outermost git directories at any depth in NAME. Unless INNER is NULL, adds to it the
 * directories that those hold. */
static int add_dirs_within(struct git_survey *survey, const char *dir, const char *name,
			   string_vec *inner)
{
	string_vec queue = { 0 };
	if (git_list(survey, dir, name, DT_DIR, &queue) < 0)
		return -1;
	for (size_t i = 0; i < queue.count; i++) {
		const char *added = NULL;
		if (add_dir(survey, "", queue.items[i], &added) < 0)
			return -1;
		string_vec *next = added ? inner : &queue;
		if (next && git_list(survey, "", queue.items[i], DT_DIR, next) < 0)
			return -1;
	}
	return 0;
}

/* A submodule's name may hold slashes, and the agent can dress up a directory on the way as a git
 * directory. So the search goes on inside each, except where git keeps its bulk, and where a branch
 * may be named "config". */
static int add_modules(struct git_survey *survey, const char *dir)
{
	string_vec inner = { 0 };
	if (add_dirs_within(survey, dir, "modules", &inner) < 0)
		return -1;
	for (size_t i = 0; i < inner.count; i++) {
		const char *name = path_name(inner.items[i]);
		const char *added = NULL;
		bool bulk = strcmp(name, "objects") == 0 || strcmp(name, "refs") == 0 ||
			    strcmp(name, "rr-cache") == 0;
		if (add_dir(survey, "", inner.items[i], &added) < 0 ||
		    (!bulk && git_list(survey, "", inner.items[i], DT_DIR, &inner) < 0))
			return -1;
	}
	return 0;
}

static int visit_worktree_dir(struct git_survey *survey, const char *dir, bool is_repository)
{
	AUTO_FREE char *common = git_read(survey, dir, "commondir", GIT_FILE_LIMIT);
	AUTO_FREE char *back = common ? git_read(survey, dir, "gitdir", GIT_FILE_LIMIT) : NULL;
	const char *added = NULL;
	if (!back || (common[0] && add_dir(survey, dir, common, &added) < 0) ||
	    (back[0] && path_cut_name(back) && git_survey_add_tree(survey, dir, back) < 0))
		return -1;
	if (!common[0] || !is_repository)
		return 0;
	return plan_warn(survey->plan, NULL, survey->err,
			 "%s/commondir makes git take its hooks and configuration from elsewhere, "
			 "and git never puts one there: remove it before you run git",
			 dir);
}

static int add_used(struct git_survey *survey, const char *dir, bool has_config)
{
	const char *real = NULL;
	/* Only a ".git" is queued by a name that may be a link, or without such a file. */
	if (strcmp(path_name(dir), ".git") != 0)
		real = dir;
	else if (has_config && git_find(survey, "", dir, S_IFDIR, &real) < 0)
		return -1;
	return real ? vec_add(&survey->plan->arena, &survey->used, survey->err, real) : 0;
}

static int visit_dir(struct git_survey *survey, size_t index)
{
	const char *dir = survey->dirs.items[index];
	const char *config = NULL;
	if (git_find(survey, dir, "config", S_IFREG, &config) < 0 ||
	    add_used(survey, dir, config) < 0)
		return -1;
	if (config &&
	    (git_note(survey, &survey->repositories, dir) < 0 ||
	     git_settings_read(survey, git_join(survey, dir, "config")) < 0 ||
	     (strcmp(path_name(dir), ".git") == 0 && git_survey_add_tree(survey, dir, "..") < 0)))
		return -1;
	return visit_worktree_dir(survey, dir, config);
}

static int search_dir(struct git_survey *survey, size_t index)
{
	const char *dir = survey->dirs.items[index];
	/* A hook is often a link to a script in the work tree. */
	if (git_list(survey, dir, "hooks", DT_LNK, &survey->obeyed) < 0 ||
	    git_settings_read(survey, git_join(survey, dir, "config.worktree")) < 0 ||
	    add_dirs_within(survey, dir, "worktrees", NULL) < 0)
		return -1;
	return add_modules(survey, dir);
}

/* Whether the survey is to start from DIR, the .git or the bare repository at PLACE. */
static bool starts_from(struct git_survey *survey, const char *place, const char *dir)
{
	if (survey->protects_all)
		return true;
	bool foreign = git_is_foreign(survey, dir);
	survey->protects_all = foreign && strcmp(place, survey->project) == 0;
	return foreign;
}

/* Like git, looks upwards: the hooks of a repository above may lie in the project. */
static int add_start(struct git_survey *survey)
{
	char path[PATH_MAX];
	text_cut(path, sizeof(path), "%s", survey->project);
	do {
		const char *dot_git = git_join(survey, path, ".git");
		const char *objects = NULL;
		const char *bare = NULL;
		if (!dot_git ||
		    (faccessat(AT_FDCWD, dot_git, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0 &&
		     starts_from(survey, path, dot_git) &&
		     git_survey_add_tree(survey, "", path) < 0))
			return -1;
		if (survey->trees.count == 0 &&
		    (git_find(survey, path, "objects", S_IFDIR, &objects) < 0 ||
		     (objects && git_find(survey, path, "refs", S_IFDIR, &objects) < 0) ||
		     (objects && starts_from(survey, path, path) &&
		      add_dir(survey, "", path, &bare) < 0)))
			return -1;
	} while (!survey->nested && path_cut_name(path));
	return 0;
}

/* Each step may lengthen either queue. Visits come before searches, which the agent can flood, so
 * that the project's own git directory and settings are known before the budget can run out. */
static int walk(struct git_survey *survey)
{
	struct {
		const size_t *count;
		int (*take)(struct git_survey *survey, size_t index);
		size_t next;
	} steps[] = {
		{ &survey->dirs.count, visit_dir, 0 },
		{ &survey->trees.count, visit_tree, 0 },
		{ &survey->dirs.count, search_dir, 0 },
		{ &survey->trees.count, search_tree, 0 },
	};
	if (add_start(survey) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(steps);) {
		if (steps[i].next == *steps[i].count)
			i++;
		else if (steps[i].take(survey, steps[i].next++) < 0)
			return -1;
		else
			i = 0;
	}
	return 0;
}

static int read_settings(struct git_survey *survey)
{
	const char *dir = survey->project;
	if (git_note(survey, &survey->dirs, dir) < 0 ||
	    git_settings_read(survey, git_join(survey, dir, "config")) < 0 ||
	    git_settings_read(survey, git_join(survey, dir, "config.worktree")) < 0)
		return -1;
	return strcmp(path_name(dir), ".git") == 0 ? git_survey_add_tree(survey, dir, "..") : 0;
}

static int find_hooks(struct git_survey *survey)
{
	survey->own_hooks = survey->hooks.count;
	return git_attempt(survey, git_settings_read_global) < 0
		       ? -1
		       : git_attempt(survey, git_settings_find_hooks);
}

int git_survey_settings(struct git_survey *survey)
{
	return git_attempt(survey, read_settings) < 0 ? -1 : find_hooks(survey);
}

int git_survey_run(struct git_survey *survey)
{
	if (git_attempt(survey, walk) < 0)
		return -1;
	/* Settings can name a script in a share that holds no repository. */
	if (survey->trees.count + survey->dirs.count == 0 &&
	    !shares_hold(survey->plan, survey->project))
		return 0;
	return find_hooks(survey);
}
