#include "plan/git.h"

#include "plan/git_branches.h"
#include "plan/git_config.h"
#include "plan/git_files.h"
#include "plan/rules.h"
#include "sys/path.h"
#include "sys/text.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

/* Whether POINTER, relative to DIR, spells TARGET. Git writes real paths, so no link is followed:
 * the agent might have made one where a forgotten worktree used to be. */
static bool points_at(const char *dir, const char *pointer, const char *target)
{
	char base[PATH_MAX];
	char path[PATH_MAX];
	text_cut(base, sizeof(base), "%s", pointer[0] == '/' ? "" : dir);
	for (; text_starts_with(pointer, "../"); pointer += strlen("../"))
		path_cut_name(base);
	return text_format(path, sizeof(path), "%s/%s", base, pointer) == 0 && path_clean(path) &&
	       strcmp(path, target) == 0;
}

struct back_pointer {
	const struct git_tree *tree;
	bool found;
};

static int on_setting(void *arg, const char *section, const char *key, const char *value)
{
	struct back_pointer *back = arg;
	if (strcasecmp(section, "core") == 0 && strcasecmp(key, "worktree") == 0)
		back->found = points_at(back->tree->dir, value, back->tree->path);
	return 0;
}

/* Sets *SHARED to the repository that vouches for TREE as its submodule or worktree, if any. */
static int find_shared(struct git_survey *survey, const struct git_tree *tree, const char **shared)
{
	const char *above = NULL;
	const char *dot_git = git_join(survey, tree->path, ".git");
	AUTO_FREE char *pointer = git_read(survey, tree->dir, "gitdir", GIT_FILE_LIMIT);
	AUTO_FREE char *config = git_read(survey, tree->dir, "config", GIT_FILE_LIMIT);
	struct back_pointer back = { .tree = tree };
	if (!dot_git || !pointer || !config || git_config_each(config, on_setting, &back) < 0 ||
	    git_find(survey, tree->dir, "../../worktrees", S_IFDIR, &above) < 0)
		return -1;
	*shared = back.found ? tree->dir : NULL;
	/* By its place, not by its commondir: that proves nothing about the directory it names. */
	if (above && path_beneath(tree->dir, above) && points_at(tree->dir, pointer, dot_git))
		return git_find(survey, above, "..", S_IFDIR, shared);
	return 0;
}

/* The agent may have planted the .git file, and the back-pointer too in any directory that it could
 * once write. So only what is named like a git directory, outside the project, is granted. */
static bool may_share(const struct git_survey *survey, const struct git_tree *tree,
		      const char *shared)
{
	static const char *const names[] = { "*.git", "*/.bare", "*.git/modules/*",
					     "*.git/worktrees/*/modules/*" };
	if (path_within(tree->dir, survey->project))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (fnmatch(names[i], shared, 0) == 0)
			return true;
	return false;
}

/* The preset's path is the deeper one, and would win over what a person has asked for. */
static bool is_withheld(const struct git_survey *survey, const char *shared)
{
	VEC_EACH (rule, &survey->plan->rules) {
		if (!rule_is_written(rule) || rule->kind == PATH_LINK ||
		    rule->access == ACCESS_WRITE)
			continue;
		if (strcmp(rule->path, survey->project) == 0 ||
		    (rule->kind == PATH_HIDDEN && path_within(shared, rule->path)))
			return true;
	}
	return false;
}

static int add_shared(struct git_survey *survey, string_vec *paths)
{
	const struct git_tree *tree = survey->trees.items;
	if (!tree || !tree->dir || strcmp(tree->path, survey->project) != 0 ||
	    path_within(tree->dir, survey->project))
		return 0;
	const char *shared = NULL;
	if (find_shared(survey, tree, &shared) < 0)
		return -1;
	if (shared && is_withheld(survey, shared))
		return 0;
	if (shared && may_share(survey, tree, shared))
		return vec_add(&survey->plan->arena, paths, survey->err, shared);
	return plan_warn(
		survey->plan, NULL, survey->err,
		"%s/.git leads to a repository that is not shown to own it, so that is not "
		"made writable; run `git worktree repair`, or grant it yourself",
		tree->path);
}

static int add_all(struct git_survey *survey, const string_vec *found, string_vec *paths)
{
	VEC_EACH (path, found)
		if (vec_add(&survey->plan->arena, paths, survey->err, *path) < 0)
			return -1;
	return 0;
}

static int add_dirs(struct git_survey *survey, string_vec *paths)
{
	return add_all(survey, &survey->dirs, paths);
}

static int add_split_dirs(struct git_survey *survey, string_vec *paths)
{
	return survey->worktree_config ? add_dirs(survey, paths) : 0;
}

static int add_repositories(struct git_survey *survey, string_vec *paths)
{
	return add_all(survey, &survey->repositories, paths);
}

static int add_obeyed(struct git_survey *survey, string_vec *paths)
{
	return add_all(survey, &survey->obeyed, paths);
}

/* etc/presets/git.conf and git-strict.conf say what each stands for. */
static const struct {
	const char *name;
	int (*add)(struct git_survey *survey, string_vec *paths);
} anchors[] = {
	{ "<git-dir>", add_dirs },
	{ "<git-split-dir>", add_split_dirs },
	{ "<git-repository>", add_repositories },
	{ "<git-obeyed>", add_obeyed },
	{ "<git-shared>", add_shared },
	{ "<git-other-branch>", git_other_branches },
};

int git_expand_anchor(struct plan *plan, const char *anchor, const char *project, string_vec *paths,
		      struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(anchors); i++) {
		if (strcmp(anchor, anchors[i].name) != 0)
			continue;
		struct git_survey survey = { .plan = plan, .err = err, .project = project };
		return git_survey_run(&survey) < 0 ? -1 : anchors[i].add(&survey, paths);
	}
	return fail(err, NO_REMEDY, "%s is not an anchor", anchor);
}
