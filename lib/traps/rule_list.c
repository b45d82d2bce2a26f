#include "traps/rule_list.h"

#include "base/path.h"

#include <string.h>

size_t rule_list_seek(const struct rule_list *list, const char *path)
{
	size_t low = 0;
	for (size_t high = list->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (path_compare(list->items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct rule_entry *rule_list_find(const struct rule_list *list, const char *path)
{
	size_t at = rule_list_seek(list, path);
	return at < list->count && strcmp(list->items[at].path, path) == 0 ? &list->items[at]
									   : NULL;
}

int rule_list_add(struct rule_list *list, const char *path, struct rule_entry entry,
		  struct error *err)
{
	size_t at = rule_list_seek(list, path);
	struct rule_entry *items = realloc(list->items, (list->count + 1) * sizeof(*items));
	if (items)
		list->items = items;
	if (!items || !(entry.path = strdup(path)))
		return fail_memory(err);
	memmove(items + at + 1, items + at, (list->count++ - at) * sizeof(*items));
	items[at] = entry;
	return 0;
}

void rule_list_remove_at(struct rule_list *list, size_t at)
{
	free(list->items[at].path);
	list->count--;
	memmove(list->items + at, list->items + at + 1, (list->count - at) * sizeof(*list->items));
}

void rule_list_remove_within(struct rule_list *list, const char *path)
{
	size_t first = rule_list_seek(list, path);
	size_t end = first;
	for (; end < list->count && path_within(list->items[end].path, path); end++)
		free(list->items[end].path);
	if (end > first)
		memmove(list->items + first, list->items + end,
			(list->count - end) * sizeof(*list->items));
	list->count -= end - first;
}

void rule_list_free(struct rule_list *list)
{
	rule_list_remove_within(list, "/");
	free(take_ptr(&list->items));
}
