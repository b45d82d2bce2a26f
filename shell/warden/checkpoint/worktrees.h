/* Linked worktrees of which a checkpoint holds only a half. */
#pragma once

#include "checkpoint/changes.h"
#include "checkpoint/coverage.h"

/* Prints a line for each, on what an undo does to it. */
void worktrees_print_notes(const struct coverage *coverage, const change_vec *changes);
