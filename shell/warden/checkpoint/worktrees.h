/* Linked worktrees of which a checkpoint holds only a half. */
#pragma once

#include "checkpoint/changes.h"
#include "checkpoint/coverage.h"

/* Adds to DETACHED those outside the trees that CHANGES have added to a repository. */
MUST_CHECK int worktrees_find_detached(const struct coverage *coverage, const change_vec *changes,
				       struct arena *arena, string_vec *detached,
				       struct error *err);

/* Prints a line on what an undo does to each of those, and to one whose repository is outside. */
void worktrees_print_notes(const struct coverage *coverage, const string_vec *detached);
