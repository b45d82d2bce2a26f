/* What Podman and Docker change in a plan. */
#pragma once

#include "plan/plan.h"

/* The image that takes the place of the host's system directories, or NULL. */
const char *container_image(const struct plan *plan);

/* Whether VALUE is one of those directories, and the image is to show in its place. */
bool container_replaces(const struct plan *plan, const struct setting *value);

/* Adds to DIRS those that PLAN's engine obeys or keeps its state in. "~" is the home. */
MUST_CHECK int container_engine_dirs(struct plan *plan, string_vec *dirs, struct error *err);
