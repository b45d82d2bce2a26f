#include "traps/symlinks.h"

#include "base/path.h"
#include "base/text.h"
#include "os/system_paths.h"
#include "plan/late.h"
#include "plan/resolve.h"
#include "plan/rules.h"

#include <string.h>
#include <sys/stat.h>

static int remember(struct rule_list *list, const char *path, const struct plan_path *rule,
		    struct error *err)
{
	struct rule_entry *known = rule_list_find(list, path);
	if (known && rule->access < known->rule->access)
		known->rule = rule;
	return known || list->count >= GLOB_MATCH_LIMIT
		       ? 0
		       : rule_list_add(list, path, (struct rule_entry){ .rule = rule }, err);
}

static int cover_way(struct symlinks *links, const char *path, const struct plan_path *rule,
		     struct error *err)
{
	struct resolved target;
	struct error ignored; /* the sandbox cannot get past such a fault either */
	struct plan scratch = *links->bare;
	scratch.arena = (struct arena){ 0 };
	bool resolved = resolve_path(&scratch, path, &target, &ignored) == 0;
	AUTO_ARENA __attribute__((unused)) struct arena strings = scratch.arena;
	VEC_EACH (link, &target.links)
		if (remember(&links->passed, link->path, rule, err) < 0 ||
		    links->cover(links->arg, link->path, &late_pin_rule, err) < 0)
			return -1;
	if (!resolved || target.links.count == 0 || target.presence == BLOCKED ||
	    sensitive_is_system(target.path) || path_within(path, target.path))
		return 0;
	if (remember(&links->targets, target.path, rule, err) < 0)
		return -1;
	return target.presence == PRESENT ? links->cover(links->arg, target.path, rule, err) : 0;
}

int symlinks_add(struct symlinks *links, const char *path, const struct plan_path *rule,
		 struct error *err)
{
	return remember(&links->matches, path, rule, err) < 0 ? -1
							      : cover_way(links, path, rule, err);
}

void symlinks_see(struct symlinks *links, const char *path)
{
	struct stat st;
	size_t next = rule_list_seek(&links->targets, path);
	bool on_a_way = rule_list_find(&links->passed, path) ||
			(next < links->targets.count &&
			 path_beneath(links->targets.items[next].path, path));
	links->stale |= on_a_way && lstat(path, &st) == 0 && S_ISLNK(st.st_mode);
}

int symlinks_renew(struct symlinks *links, struct error *err)
{
	size_t count = links->stale ? links->matches.count : 0;
	links->stale = false;
	for (size_t i = 0; i < count; i++)
		if (cover_way(links, links->matches.items[i].path, links->matches.items[i].rule,
			      err) < 0)
			return -1;
	return 0;
}

const struct plan_path *symlinks_find(const struct symlinks *links, const char *path,
				      size_t *length)
{
	char step[PATH_MAX];
	if (links->targets.count == 0)
		return NULL;
	text_cut(step, sizeof(step), "%s", path);
	do {
		const struct rule_entry *target = rule_list_find(&links->targets, step);
		if (target) {
			*length = strlen(step);
			return target->rule;
		}
	} while (path_cut_name(step));
	return NULL;
}

void symlinks_free(struct symlinks *links)
{
	rule_list_free(&links->matches);
	rule_list_free(&links->passed);
	rule_list_free(&links->targets);
}
