/* A list of changes, for people and as JSON. */
#pragma once

#include "checkpoint/coverage.h"

#include <jansson.h>

struct summary {
	const struct coverage *coverage;
	baseline_vec baselines;
	change_vec changes;
	const char **reasons; /* for each change, why a person's tools will run it; or NULL */
	string_vec detached;  /* see worktrees.h */
};

/* Fills the last two. */
MUST_CHECK int summary_rank(struct summary *summary, struct arena *arena, struct error *err);

void summary_print(const struct summary *summary);
json_t *summary_describe(const struct summary *summary);

/* The length of the path of the directory that the change at INDEX is folded into as noise; or 0.
 */
size_t summary_noise_length(const struct summary *summary, size_t index);

/* Whether it is in a .git that nobody has named. git applies no patch that has such a path. */
bool summary_is_gits_own(const struct summary *summary, size_t index);

/* Fails for a path that was named, but is neither in the trees nor in the checkpoint. */
MUST_CHECK int summary_check_paths(const struct summary *summary, struct error *err);

/* Why an undo leaves a change with COVER. */
const char *summary_cover_text(enum cover cover);

/* Fails if part of the checkpoint could not be read. */
MUST_CHECK int summary_check_damage(const struct summary *summary, struct error *err);
