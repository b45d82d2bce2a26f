/* The git commands that can destroy work, and the options that make them. */
#pragma once

#include "helper/guard/git_rules.h"

extern const struct git_refusal git_out_of_memory;

/* Returns whether LINE's command is one of them, and if so sets *REFUSAL, to NULL if it may run. */
bool git_judge_command(const struct git_judge *judge, const struct git_line *line,
		       const struct git_refusal **refusal);
