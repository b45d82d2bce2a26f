#include "plan/git.h"

#include "plan/git_branches.h"
#include "plan/git_files.h"
#include "plan/git_shared.h"

#include <string.h>

static int add_dirs(struct git_survey *survey, string_vec *paths)
{
	return git_add_all(survey, &survey->dirs, paths);
}

static int add_split_dirs(struct git_survey *survey, string_vec *paths)
{
	return survey->worktree_config ? add_dirs(survey, paths) : 0;
}

static int add_repositories(struct git_survey *survey, string_vec *paths)
{
	return git_add_all(survey, &survey->repositories, paths);
}

/* What an incomplete survey has missed may lie anywhere in a git directory. */
static int add_obeyed(struct git_survey *survey, string_vec *paths)
{
	if (survey->incomplete && add_dirs(survey, paths) < 0)
		return -1;
	return git_add_all(survey, &survey->obeyed, paths);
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
	{ "<git-shared>", git_shared },
	{ "<git-other-branch>", git_other_branches },
};

/* The planner asks for all of one project's anchors in a row. */
static int survey_once(struct plan *plan, const char *project, struct error *err)
{
	if (plan->survey && strcmp(plan->survey->project, project) == 0) {
		plan->survey->err = err;
		return 0;
	}
	plan->survey = arena_alloc(&plan->arena, sizeof(*plan->survey), err);
	if (!plan->survey)
		return -1;
	*plan->survey = (struct git_survey){ .plan = plan, .err = err, .project = project };
	return git_survey_run(plan->survey);
}

int git_expand_anchor(struct plan *plan, const char *anchor, const char *project, string_vec *paths,
		      struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(anchors); i++)
		if (strcmp(anchor, anchors[i].name) == 0)
			return survey_once(plan, project, err) < 0
				       ? -1
				       : anchors[i].add(plan->survey, paths);
	return fail(err, NO_REMEDY, "%s is not an anchor", anchor);
}
