#include "plan/git/projects.h"

#include "base/file.h"
#include "base/path.h"
#include "plan/git/files.h"
#include "plan/late.h"
#include "plan/shares.h"

#include <string.h>

/* Past either, a project's nested repositories are protected without being surveyed. The second is
 * in the units of a survey's own budget. */
#define NESTED_LIMIT 5000
#define NESTED_BUDGET (32 << 20)

bool git_protects(const struct plan *plan, const char *path)
{
	for (const struct git_survey *survey = plan->survey; survey; survey = survey->next)
		if (survey->protects_all && path_within(path, survey->project))
			return true;
	return false;
}

bool git_is_named(const struct policy *policy)
{
	VEC_EACH (preset, settings_list(&policy->values, "filesystem.presets"))
		if (strcmp(preset->text, "@git") == 0)
			return true;
	return policy->use == POLICY_EXEC;
}

struct git_survey *git_projects_add(struct plan *plan, const char *project, struct error *err)
{
	struct git_survey **end = &plan->survey;
	while (*end)
		end = &(*end)->next;
	*end = arena_alloc(&plan->arena, sizeof(**end), err);
	if (*end)
		**end = (struct git_survey){ .plan = plan,
					     .err = err,
					     .project = project,
					     .protects_all = git_is_named(&plan->policy) ||
							     shares_hold(plan, project) };
	return *end;
}

/* As a submodule or a linked worktree of a repository that has been surveyed. */
static bool is_known(const struct plan *plan, const char *path)
{
	for (const struct git_survey *survey = plan->survey; survey; survey = survey->next) {
		VEC_EACH (tree, &survey->trees)
			if (tree->dir && strcmp(tree->path, path) == 0)
				return true;
		VEC_EACH (dir, &survey->dirs)
			if (strcmp(*dir, path) == 0)
				return true;
	}
	return false;
}

struct candidate {
	const char *place; /* the work tree, or the bare repository */
	const char *dir;   /* its .git, or the same */
};
typedef VEC(struct candidate) candidate_vec;

static int by_place(const void *left, const void *right)
{
	return path_compare(((const struct candidate *)left)->place,
			    ((const struct candidate *)right)->place);
}

/* Outer ones first, since they decide whether the inner ones are protected. */
static int find_candidates(struct git_survey *outer, candidate_vec *candidates)
{
	struct arena *arena = &outer->plan->arena;
	VEC_EACH (mark, &outer->marks) {
		bool bare = strcmp(path_name(mark->path), "refs") == 0;
		if (mark->type == 0 || strstr(mark->path, "/.git/"))
			continue;
		char *place = arena_copy(arena, mark->path, outer->err);
		if (!place)
			return -1;
		path_cut_name(place);
		struct candidate found = { place, bare ? place : mark->path };
		if (strcmp(place, outer->project) != 0 && (!bare || git_dir_is_used(place)) &&
		    vec_add(arena, candidates, outer->err, found) < 0)
			return -1;
	}
	if (candidates->count > 1)
		qsort(candidates->items, candidates->count, sizeof(*candidates->items), by_place);
	return 0;
}

/* Makes PATH read-only as a whole. This is no fault, or the agent could lock out all who share its
 * project. */
static int give_up(struct git_survey *outer, const char *path, const char *what)
{
	if (vec_add(&outer->plan->arena, &outer->obeyed, outer->err, path) < 0)
		return -1;
	return plan_warn(outer->plan, NULL, outer->err,
			 "%s holds too many repositories to survey, so %s read-only; remove some, "
			 "or grant a directory further down",
			 outer->project, what);
}

static int survey_nested(struct git_survey *outer)
{
	struct plan *plan = outer->plan;
	candidate_vec candidates = { 0 };
	size_t count = 0;
	size_t spent = 0;
	if (find_candidates(outer, &candidates) < 0)
		return -1;
	VEC_EACH (found, &candidates) {
		bool covered = git_protects(plan, found->place);
		if ((!covered && !git_is_foreign(outer, found->dir)) ||
		    is_known(plan, found->place))
			continue;
		if (++count > NESTED_LIMIT)
			return give_up(outer, outer->project, "all of it is");
		struct git_survey *inner = git_projects_add(plan, found->place, outer->err);
		if (!inner)
			return -1;
		inner->nested = true;
		inner->protects_all = covered;
		if ((spent > NESTED_BUDGET ? give_up(outer, found->place, "some of them are")
					   : git_survey_run(inner)) < 0)
			return -1;
		spent += inner->spent_in_all;
	}
	/* Its owner can open a closed directory again, and it may hold a repository. In one that
	 * can be searched but not listed, the account can reach a repository whose name it knows.
	 */
	VEC_EACH (mark, &outer->marks)
		if (mark->type == 0 &&
		    (git_protects(plan, mark->path) ||
		     (git_is_foreign(outer, mark->path) && file_access(mark->path, X_OK) == 0)) &&
		    vec_add(&plan->arena, &outer->obeyed, outer->err, mark->path) < 0)
			return -1;
	return 0;
}

/* With one that is not watched for, no project is safe: any could get a work tree that obeys it. */
static int add_relative(struct plan *plan, struct error *err)
{
	struct git_relative *relative = &plan->traps.relative;
	for (const struct git_survey *survey = plan->survey; survey && !relative->incomplete;
	     survey = survey->next)
		if (git_relative_add(relative, &plan->arena, survey, err) < 0)
			return -1;
	for (struct git_survey *survey = plan->survey; survey && relative->incomplete;
	     survey = survey->next)
		if (survey->protects_all &&
		    (git_note(survey, &survey->obeyed, survey->project) < 0 ||
		     (!survey->nested &&
		      plan_warn(plan, NULL, err,
				"git's settings name over %d hooks and scripts by a relative path, "
				"so %s is read-only; remove some, or give them absolute paths",
				GIT_RELATIVE_LIMIT, survey->project) < 0)))
			return -1;
	return 0;
}

static int pin(struct plan *plan, const char *dir, const char *name, struct error *err)
{
	struct stat st;
	struct plan_path rule = late_pin_rule;
	rule.path = rule.source = arena_format(&plan->arena, err, "%s/%s", dir, name);
	if (!rule.path)
		return -1;
	return lstat(rule.path, &st) == 0 ? plan_add_rule(plan, &rule, err) : 0;
}

/* Without these, the next plan would not know the directory, nor so what its settings name. */
static int add_pins(struct plan *plan, struct error *err)
{
	for (const struct git_survey *survey = plan->survey; survey; survey = survey->next)
		VEC_EACH (dir, &survey->used)
			if (strcmp(path_name(*dir), ".git") != 0 &&
			    (pin(plan, *dir, "objects", err) < 0 ||
			     pin(plan, *dir, "refs", err) < 0))
				return -1;
	return 0;
}

int git_projects_survey(struct plan *plan, struct error *err)
{
	for (struct git_survey *survey = plan->survey; survey; survey = survey->next) {
		survey->err = err;
		survey->protects_all |= git_protects(plan, survey->project);
		if (git_survey_run(survey) < 0)
			return -1;
	}
	for (struct git_survey *survey = plan->survey; survey && !survey->nested;
	     survey = survey->next)
		if (survey_nested(survey) < 0)
			return -1;
	return add_pins(plan, err) < 0 ? -1 : add_relative(plan, err);
}
