/* The part of a survey that follows git's settings to the files that they make git obey. */
#pragma once

#include "plan/git/findings.h"

/* Reads the configuration file PATH and those that it includes. A PATH of NULL is an earlier
 * failure, and is passed on. */
MUST_CHECK int git_settings_read(struct git_survey *survey, const char *path);

/* Has the repository's owner read FILE, as owners.h has it. The account must not have chosen it. */
MUST_CHECK int git_settings_ask_owner(struct git_survey *survey, const char *file);

/* As git_settings_read, for the system's files and the user's. */
MUST_CHECK int git_settings_read_global(struct git_survey *survey);

/* Adds to what is obeyed the hooks and programs that the settings name, in each work tree. */
MUST_CHECK int git_settings_find_hooks(struct git_survey *survey);
