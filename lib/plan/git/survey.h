/* Finds what git would obey in a project. It runs nothing, and every file that it reads is hostile:
 * it finds too much rather than too little, and puts no file's text in a message. */
#pragma once

#include "plan/git/findings.h"
#include "plan/plan.h"

/* Queues the directory NAME, from DIR, as a work tree. */
MUST_CHECK int git_survey_add_tree(struct git_survey *survey, const char *dir, const char *name);

/* Fills SURVEY, in which the caller has set the fields before `marks`. Unless it protects all, it
 * starts only from a repository that someone else owns, and protects all if that is PROJECT. */
MUST_CHECK int git_survey_run(struct git_survey *survey);

/* The same for only the settings in the git directory PROJECT, and its main work tree. */
MUST_CHECK int git_survey_settings(struct git_survey *survey);
