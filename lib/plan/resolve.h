/* Resolves a host path, and notices the links that the account could have made. The answer is only
 * a name: whoever acts on it opens it again, following no link. */
#pragma once

#include "plan/plan.h"

enum presence {
	PRESENT,
	MISSING, /* PATH is where it would be */
	BLOCKED, /* PATH is a directory on the way that cannot be searched */
};

struct passed_link {
	const char *path;
	const char *target;
	const char *rest; /* of the path that was being resolved, after the link */
	bool hostile;
};

struct resolved {
	const char *path; /* absolute, clean and free of links */
	enum presence presence;
	mode_t mode;         /* if PRESENT */
	bool hostile;        /* it passed a link that the account could have made */
	const char *nearest; /* if MISSING, the last directory that exists */
	bool nearest_open;   /* and whether the account might create entries in it */
	size_t cost; /* the components that the kernel had to look up, for callers with a budget */
	VEC(struct passed_link) links;
};

/* Makes landmarks of the links that FOUND has passed and, if WHOLE, of where it leads. */
MUST_CHECK int resolved_add_landmarks(struct plan *plan, const struct resolved *found, bool whole,
				      struct error *err);

/* PATH is absolute. The strings in OUT belong to PLAN. Fails only on a fault of the host, and
 * OUT's path is then where the fault is, or NULL. */
MUST_CHECK int resolve_path(struct plan *plan, const char *path, struct resolved *out,
			    struct error *err);

/* Adds to WAYS each name that FOUND has had as it was resolved: at each link, and at the end. */
MUST_CHECK int resolved_add_ways(struct plan *plan, const struct resolved *found, string_vec *ways,
				 struct error *err);
