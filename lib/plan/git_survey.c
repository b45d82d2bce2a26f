#include "plan/git_survey.h"

#include "plan/git_config.h"
#include "plan/git_files.h"
#include "sys/path.h"
#include "sys/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct config_file {
	struct git_survey *survey;
	const char *dir; /* what its relative paths start from */
	const char *owner;
};

/* Queues the directory NAME, from DIR, as a work tree. */
static int add_tree(struct git_survey *survey, const char *dir, const char *name)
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

/* Queues it as a git directory, if it has a file that the agent cannot have removed. */
static int add_dir(struct git_survey *survey, const char *dir, const char *name, const char **added)
{
	const char *config = NULL;
	const char *common = NULL;
	if (git_find(survey, dir, name, S_IFDIR, added) < 0 ||
	    (*added && (git_find(survey, *added, "config", S_IFREG, &config) < 0 ||
			git_find(survey, *added, "commondir", S_IFREG, &common) < 0)))
		return -1;
	if (!config && !common)
		*added = NULL;
	return *added && git_note(survey, &survey->dirs, *added) < 0 ? -1 : 0;
}

/* A restriction cannot cover what is not there, and a placeholder would litter the work tree. So
 * that draws a warning, if KEY names the setting. */
static int add_obeyed(struct git_survey *survey, const char *path, const char *key)
{
	struct resolved found;
	if (git_note(survey, &survey->obeyed, path) < 0 || git_resolve(survey, path, &found) < 0)
		return -1;
	if (!key || found.presence != MISSING || !path_within(found.path, survey->project) ||
	    strstr(found.path, "/.git/hooks"))
		return 0;
	return plan_warn(survey->plan, NULL, survey->err,
			 "%s in git's configuration names a missing path in %s: the agent can "
			 "create it, and git would obey it outside the sandbox",
			 key, survey->project);
}

/* Expands "~" and "~NAME". */
static const char *expand_home(struct git_survey *survey, const char *value)
{
	struct account other;
	struct error unknown;
	const char *home = value[0] == '~' ? survey->plan->policy.account.home : "";
	int length = value[0] == '~' ? (int)strcspn(value, "/") : 0;
	if (length > 1) {
		char name[ACCOUNT_NAME_SIZE];
		text_cut(name, sizeof(name), "%.*s", length - 1, value + 1);
		home = account_by_name(name, &other, &unknown) == 0 ? other.home : "/";
	}
	return arena_format(&survey->plan->arena, survey->err, "%s%.*s", home, PATH_MAX,
			    value + length);
}

static bool is_key(const char *section, const char *key, const char *want_section,
		   const char *want_key)
{
	return strcasecmp(section, want_section) == 0 && strcasecmp(key, want_key) == 0;
}

/* Every value counts, not only the last, and so does every conditional include. */
static int on_setting(void *arg, const char *section, const char *key, const char *value)
{
	const struct config_file *file = arg;
	struct git_survey *survey = file->survey;
	survey->worktree_config |= is_key(section, key, "extensions", "worktreeConfig");
	if (is_key(section, key, "core", "worktree"))
		return add_tree(survey, file->dir, value);
	bool hooks = is_key(section, key, "core", "hooksPath");
	if (!value[0] || !(hooks || is_key(section, key, "include", "path") ||
			   is_key(section, key, "includeIf", "path")))
		return 0;
	const char *written = expand_home(survey, value);
	const char *path = written ? git_join(survey, file->dir, written) : NULL;
	if (!path)
		return -1;
	if (hooks)
		return vec_add(&survey->plan->arena, &survey->hooks, survey->err,
			       (struct git_hooks){ written, file->owner });
	if (add_obeyed(survey, path, "include.path") < 0)
		return -1;
	return git_note(survey, &survey->configs, path) < 0 ? -1 : 0;
}

/* Reads PATH, and then the files that on_setting queues behind it. */
static int read_config(struct git_survey *survey, const char *path, const char *owner)
{
	size_t next = survey->configs.count;
	if (!path || git_note(survey, &survey->configs, path) < 0)
		return -1;
	for (; next < survey->configs.count; next++) {
		path = survey->configs.items[next];
		char *dir = arena_copy(&survey->plan->arena, path, survey->err);
		AUTO_FREE char *text = dir ? git_read(survey, "", path, GIT_FILE_LIMIT) : NULL;
		if (!text)
			return -1;
		path_cut_name(dir);
		if (git_config_each(text, on_setting, &(struct config_file){ survey, dir, owner }) <
		    0)
			return -1;
	}
	return 0;
}

static int on_submodule(void *arg, const char *section, const char *key, const char *value)
{
	const struct config_file *file = arg;
	return is_key(section, key, "submodule", "path") ? add_tree(file->survey, file->dir, value)
							 : 0;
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
	return text_starts_with(link, "gitdir: ")
		       ? add_dir(survey, path, link + strlen("gitdir: "), dir)
		       : 0;
}

static int search_tree(struct git_survey *survey, size_t index)
{
	struct config_file file = { .survey = survey, .dir = survey->trees.items[index].path };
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
	    (back[0] && path_cut_name(back) && add_tree(survey, dir, back) < 0))
		return -1;
	if (!common[0] || !is_repository)
		return 0;
	return plan_warn(survey->plan, NULL, survey->err,
			 "%s/commondir makes git take its hooks and configuration from elsewhere, "
			 "and git never puts one there: remove it before you run git",
			 dir);
}

static int visit_dir(struct git_survey *survey, size_t index)
{
	const char *dir = survey->dirs.items[index];
	const char *config = NULL;
	if (git_find(survey, dir, "config", S_IFREG, &config) < 0)
		return -1;
	if (config && (git_note(survey, &survey->repositories, dir) < 0 ||
		       read_config(survey, git_join(survey, dir, "config"), dir) < 0 ||
		       (strcmp(path_name(dir), ".git") == 0 && add_tree(survey, dir, "..") < 0)))
		return -1;
	return visit_worktree_dir(survey, dir, config);
}

static int search_dir(struct git_survey *survey, size_t index)
{
	const char *dir = survey->dirs.items[index];
	/* A hook is often a link to a script in the work tree. */
	if (git_list(survey, dir, "hooks", DT_LNK, &survey->obeyed) < 0 ||
	    read_config(survey, git_join(survey, dir, "config.worktree"), dir) < 0 ||
	    add_dirs_within(survey, dir, "worktrees", NULL) < 0)
		return -1;
	return add_modules(survey, dir);
}

static int read_global_configs(struct git_survey *survey)
{
	const struct policy *policy = &survey->plan->policy;
	bool is_caller = policy->use == POLICY_EXEC;
	const char *home = policy->account.home;
	const char *const places[][2] = {
		{ "/etc", "gitconfig" },
		{ "/usr/local/etc", "gitconfig" },
		{ home, ".gitconfig" },
		{ home, ".config/git/config" },
		{ is_caller ? getenv("XDG_CONFIG_HOME") : NULL, "git/config" },
		{ survey->project, is_caller ? getenv("GIT_CONFIG_GLOBAL") : NULL },
		{ survey->project, is_caller ? getenv("GIT_CONFIG_SYSTEM") : NULL },
	};
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (!places[i][0] || places[i][0][0] != '/' || !places[i][1])
			continue;
		const char *path = git_join(survey, places[i][0], places[i][1]);
		/* Nobody outside the sandbox obeys a confined account's own settings. */
		if (read_config(survey, path, NULL) < 0 ||
		    (is_caller && git_note(survey, &survey->obeyed, path) < 0))
			return -1;
	}
	return 0;
}

static bool belongs_to(const struct git_tree *tree, const char *owner)
{
	if (!tree->dir || !owner)
		return tree->dir != NULL;
	if (!path_within(tree->dir, owner))
		return false;
	const char *rest = tree->dir + strlen(owner);
	return !rest[0] || (text_starts_with(rest, "/worktrees/") && !strstr(rest, "/modules/"));
}

/* Any setting protects in any tree, but only the tree's own draws a warning. */
static int add_hooks(struct git_survey *survey, const struct git_tree *tree)
{
	VEC_EACH (hooks, &survey->hooks) {
		const char *path = git_join(survey, tree->path, hooks->written);
		const char *key = belongs_to(tree, hooks->owner) ? "core.hooksPath" : NULL;
		if (!path || add_obeyed(survey, path, key) < 0 ||
		    git_list(survey, "", path, DT_LNK, &survey->obeyed) < 0)
			return -1;
	}
	return 0;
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
		if (!dot_git || (faccessat(AT_FDCWD, dot_git, F_OK, AT_SYMLINK_NOFOLLOW) == 0 &&
				 add_tree(survey, "", path) < 0))
			return -1;
		if (survey->trees.count == 0 &&
		    (git_find(survey, path, "objects", S_IFDIR, &objects) < 0 ||
		     (objects && add_dir(survey, "", path, &bare) < 0)))
			return -1;
	} while (path_cut_name(path));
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

/* Hooks run at the top of a work tree, or in the repository if it has none. */
static int find_hooks(struct git_survey *survey)
{
	const char *first = survey->dirs.count > 0 ? survey->dirs.items[0] : "";
	if (strcmp(first, survey->project) == 0 &&
	    add_hooks(survey, &(struct git_tree){ first, first }) < 0)
		return -1;
	VEC_EACH (tree, &survey->trees)
		if (add_hooks(survey, tree) < 0)
			return -1;
	return 0;
}

int git_survey_run(struct git_survey *survey)
{
	if (git_attempt(survey, walk) < 0)
		return -1;
	if (survey->trees.count + survey->dirs.count == 0)
		return 0;
	return git_attempt(survey, read_global_configs) < 0 ? -1 : git_attempt(survey, find_hooks);
}
