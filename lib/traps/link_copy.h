/* Replaces a tree's hard links to files outside by copies, so that a sandbox cannot change those
 * files. Needs the account's rights over files, and Linux. */
#pragma once

#include "plan/hard_links.h"
#include "plan/plan.h"

/* How a copy's temporary name starts. */
#define LINK_COPY_PREFIX ".warden-copy-"

struct link_pass {
	const struct plan *plan;
	struct link_search search; /* its time also ends the copying */
	long long search_ms;       /* adds up the time that was not spent on copies */
	bool whole; /* no sandbox runs yet, and to leave one that it could change is a failure */
	bool unsettled; /* set if some were changing, so that another pass is due */
	void (*before_copy)(const char *path);
};

/* Returns how many files it has copied, or -1. It leaves those that the plan does not let the
 * sandbox write, and those that it cannot copy whole. */
MUST_CHECK long link_copy_tree(struct link_pass *pass, const char *tree, struct error *err);
