/* Finds the host's files that command guards cover and run. */
#pragma once

#include "plan/plan.h"

/* Whether the sandbox shows the host's PATH, which is free of links, at that same path. */
bool guard_is_visible(const struct plan *plan, const char *path);

/* Adds to FILES each distinct visible program that NAME reaches through PATH, the standard
 * directories and links. */
MUST_CHECK int guard_find_files(struct plan *plan, const char *name, string_vec *files,
				struct error *err);

/* The real path of the program PATH. For a confined account, only root may be able to change it,
 * since a login service may run it. Returns NULL with ERR filled on failure. */
MUST_CHECK const char *guard_find_wrapper(struct plan *plan, const char *path, struct error *err);
