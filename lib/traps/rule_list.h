/* Paths, sorted, each with the rule that covers it. */
#pragma once

#include "plan/plan.h"

/* Zeroed, it is empty. Each entry owns its path. */
struct rule_list {
	struct rule_entry {
		char *path;
		const struct plan_path *rule;
		long long judged_ns; /* of an own file: only a later call explains a write */
	} * items;
	size_t count;
};

/* Where PATH is, or would be. All that is beneath it follows. */
size_t rule_list_seek(const struct rule_list *list, const char *path);

struct rule_entry *rule_list_find(const struct rule_list *list, const char *path);

/* ENTRY gets a copy of PATH, which must not be listed yet. */
MUST_CHECK int rule_list_add(struct rule_list *list, const char *path, struct rule_entry entry,
			     struct error *err);

void rule_list_remove_at(struct rule_list *list, size_t at);
void rule_list_remove_within(struct rule_list *list, const char *path);
void rule_list_free(struct rule_list *list);
