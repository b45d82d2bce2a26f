/* Which projects and repositories @git protects. PLAN->survey starts a list, linked by `next`, with
 * a survey for each project and one for each repository nested in it. Each names its git
 * directories, its work trees and the other paths that git obeys, missing ones too. The list is
 * empty without @git. */
#pragma once

#include "plan/git/survey.h"

/* Whether every repository at or beneath PATH is to be protected, even one that appears later. That
 * is all of each project if policy names @git, as `warden exec` does by default. An account that
 * does not name it gets it in the repositories that someone else owns, and in all that they hold:
 * their owner's `git status` runs in a nested one too. PATH is the host's, and free of links. */
bool git_protects(const struct plan *plan, const char *path);

/* Whether policy names @git, or a preset that lists it. */
bool git_is_named(const struct policy *policy);

/* Adds an empty survey of PROJECT to the plan, and returns it; or NULL. The caller fills its
 * `marks` and then calls git_projects_survey. */
MUST_CHECK struct git_survey *git_projects_add(struct plan *plan, const char *project,
					       struct error *err);

/* Surveys the projects, and the repositories that their marks point to. */
MUST_CHECK int git_projects_survey(struct plan *plan, struct error *err);
