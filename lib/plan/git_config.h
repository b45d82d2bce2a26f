/* Reads git's configuration syntax. Root plans for accounts, so it cannot ask git. */
#pragma once

#include "sys/error.h"

/* SECTION and KEY are as written, in any case; a subsection is left out. */
typedef int git_config_visit(void *arg, const char *section, const char *key, const char *value);

/* Calls VISIT for each setting in TEXT, which it overwrites, until VISIT returns -1. A key with no
 * value is "true". Where git would give up on a malformed line, this goes on to the next. */
MUST_CHECK int git_config_each(char *text, git_config_visit *visit, void *arg);
