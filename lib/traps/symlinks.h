/* The host's symlinks whose names match a `hide` or `read` rule. The rule covers what one leads to,
 * also if the host makes that later or changes the way there. Each link on the way is pinned: were
 * the sandbox to remove one, the next plan would show its target. */
#pragma once

#include "traps/rule_list.h"

/* The lists start zeroed, and only grow. */
struct symlinks {
	const struct plan *bare;
	/* Puts RULE, which may be late_pin_rule, in force for PATH. */
	int (*cover)(void *arg, const char *path, const struct plan_path *rule, struct error *err);
	void *arg;
	struct rule_list matches;
	struct rule_list passed; /* every link on their ways */
	struct rule_list targets;
	bool stale;
};

MUST_CHECK int symlinks_add(struct symlinks *links, const char *path, const struct plan_path *rule,
			    struct error *err);

/* PATH has appeared. If it is a link on the way of any, symlinks_renew follows them all again. */
void symlinks_see(struct symlinks *links, const char *path);
MUST_CHECK int symlinks_renew(struct symlinks *links, struct error *err);

/* As late_find, for a PATH that is a target or beneath one. */
const struct plan_path *symlinks_find(const struct symlinks *links, const char *path,
				      size_t *length);

void symlinks_free(struct symlinks *links);
