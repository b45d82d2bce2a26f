#include "checkpoint/coverage.h"

#include "base/duration.h"
#include "plan/build.h"
#include "plan/glob.h"
#include "plan/late.h"
#include "plan/rules.h"
#include "traps/unlock.h"

#include <string.h>

static const char *const tree_keys[] = { "filesystem.share", "checkpoints.paths" };

static bool is_skipped(const struct coverage *coverage, const char *path)
{
	const setting_vec *patterns =
		settings_list(&coverage->plan->policy.values, "checkpoints.skip");
	const char *tree = patterns->count ? within_any(&coverage->trees, path) : NULL;
	VEC_EACH (pattern, patterns) {
		bool relative = pattern->number == 0;
		if (relative ? tree && glob_covers(pattern->text, path + strlen(tree))
			     : glob_covers(pattern->text, path))
			return true;
	}
	return false;
}

/* What takes something from PATH, though the plan has no row for it. */
static enum access access_by_rules(const struct plan *plan, const char *path)
{
	size_t length = 0;
	const struct plan_path *rule = late_find(plan, path, &length);
	enum access access = rule ? rule->access : ACCESS_WRITE;
	VEC_EACH (glob, &plan->globs)
		if (glob->rule->access < access && path_within(path, glob->base) &&
		    glob_covers(glob->pattern, path + (glob->base[1] ? strlen(glob->base) : 0)) &&
		    !rule_excepts(plan, glob->rule, glob->base, path))
			access = glob->rule->access;
	return access;
}

static enum cover cover_by_rows(const struct plan *plan, const char *path)
{
	const struct plan_path *entry = plan_lookup(plan, path);
	/* Where something else is mounted, the host's files are as good as hidden. */
	if (!plan_shows_host(entry) || strcmp(entry->path, entry->source) != 0)
		return COVER_HIDDEN;
	return entry->access == ACCESS_WRITE ? COVER_WRITABLE : COVER_READ_ONLY;
}

static enum cover find_cover(const void *arg, const char *path, bool thorough)
{
	const struct coverage *coverage = arg;
	if (is_skipped(coverage, path))
		return COVER_SKIPPED;
	enum cover cover = cover_by_rows(coverage->plan, path);
	enum access access = thorough || coverage->plan->in_place
				     ? access_by_rules(coverage->plan, path)
				     : ACCESS_WRITE;
	if (cover == COVER_HIDDEN || access == ACCESS_NONE)
		return COVER_HIDDEN;
	return access == ACCESS_READ ? COVER_READ_ONLY : cover;
}

static bool is_uniform(const void *arg, const char *dir)
{
	const struct plan *plan = ((const struct coverage *)arg)->plan;
	size_t next = plan_seek(plan, dir);
	next += next < plan->paths.count && strcmp(plan->paths.items[next].path, dir) == 0;
	return !plan->in_place && !settings_get(&plan->policy.values, "checkpoints.skip") &&
	       (next == plan->paths.count || !path_within(plan->paths.items[next].path, dir));
}

static bool is_obeyed(const void *arg, const char *path)
{
	const struct plan *plan = ((const struct coverage *)arg)->plan;
	const struct plan_path *row = plan_lookup(plan, path);
	return row && row->origin.source == SOURCE_PRESET && row->only_restricts &&
	       access_by_rules(plan, path) == ACCESS_WRITE;
}

bool coverage_is_writable(const struct coverage *coverage, const char *path)
{
	return cover_by_rows(coverage->plan, path) == COVER_WRITABLE;
}

bool coverage_hides_by_name(const struct coverage *coverage, const char *path)
{
	/* A rule that a link of the account's has led elsewhere loses that rank. */
	const struct plan_path *row = plan_lookup(coverage->plan, path);
	return (row && row->access == ACCESS_NONE && row->rank == RANK_EXACT) ||
	       late_hides_name(coverage->plan, path) ||
	       access_by_rules(coverage->plan, path) == ACCESS_NONE;
}

/* An entry with "!" drops a share whichever file has it, and a path that an earlier file lists. */
static bool is_dropped(const struct policy *policy, const struct setting *value, bool share)
{
	VEC_EACH (other, settings_list(&policy->values, "checkpoints.paths"))
		if (other->number < 0 && strcmp(other->text, value->text) == 0 &&
		    (share || other->origin.layer >= value->origin.layer))
			return true;
	return false;
}

bool coverage_is_wanted(const struct policy *policy)
{
	for (size_t i = 0; i < ARRAY_SIZE(tree_keys); i++)
		VEC_EACH (value, settings_list(&policy->values, tree_keys[i]))
			if (!is_dropped(policy, value, i == 0))
				return true;
	return false;
}

static int add_tree(struct coverage *coverage, const char *spelled, bool quiet, struct error *err)
{
	AUTO_FREE char *real = realpath(spelled, NULL);
	const char *path = arena_copy(&coverage->arena, real ? real : spelled, err);
	string_vec *trees = &coverage->trees;
	if (!path || vec_add(&coverage->arena, &coverage->listed, err, path) < 0)
		return -1;
	if (!coverage_is_writable(coverage, path))
		return quiet ? 0 : vec_add(&coverage->arena, &coverage->passed, err, path);
	if (within_any(trees, path))
		return 0;
	for (size_t i = trees->count; i-- > 0;)
		if (path_within(trees->items[i], path))
			trees->items[i] = trees->items[--trees->count];
	return vec_add(&coverage->arena, trees, err, path);
}

int coverage_find(struct coverage *coverage, const struct plan *plan, const char *also,
		  struct error *err)
{
	const struct policy *policy = &plan->policy;
	coverage->plan = plan;
	coverage->scope = (struct scope){ policy->account.uid, find_cover, is_uniform, coverage,
					  .is_obeyed = is_obeyed };
	if (also && add_tree(coverage, also, false, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(tree_keys); i++)
		VEC_EACH (value, settings_list(&policy->values, tree_keys[i]))
			if (!is_dropped(policy, value, i == 0) &&
			    add_tree(coverage, value->text, i == 0 || policy->use == POLICY_EXEC,
				     err) < 0)
				return -1;
	return 0;
}

void coverage_free(struct coverage *coverage)
{
	arena_free(&coverage->arena);
}

/* Returns how many it has opened, or -1. */
static int open_closed(const struct plan *plan, const char *also, struct unlocked *unlocked,
		       struct error *err)
{
	AUTO_COVERAGE struct coverage coverage = { 0 };
	size_t before = unlocked->dirs.count;
	if (coverage_find(&coverage, plan, also, err) < 0)
		return -1;
	VEC_EACH (row, &plan->paths) {
		if (!within_any(&coverage.listed, row->path) ||
		    access_by_rules(plan, row->path) != ACCESS_WRITE)
			continue;
		AUTO_CLOSE int dir = unlock_open(unlocked, row->path, false);
		(void)dir;
	}
	return (int)(unlocked->dirs.count - before);
}

int coverage_see_through(struct plan **plan, const char *also, struct error *err)
{
	struct unlocked unlocked = { .owner = (*plan)->policy.account.uid };
	int opened = 1;
	for (int depth = 0; opened > 0 && depth < NODE_DEPTH_LIMIT; depth++) {
		opened = open_closed(*plan, also, &unlocked, err);
		if (opened > 0 && plan_renew(plan, err) < 0)
			opened = -1;
	}
	unlock_restore(&unlocked);
	return opened < 0 ? -1 : 0;
}

static time_t seconds(const struct policy *policy, const char *key)
{
	time_t length = 0;
	return duration_parse(settings_text(&policy->values, key), &length) ? length : 0;
}

time_t coverage_interval(const struct policy *policy)
{
	return seconds(policy, "checkpoints.every");
}

struct take coverage_take(const struct coverage *coverage, enum checkpoint_kind kind,
			  const char *label)
{
	const struct policy *policy = &coverage->plan->policy;
	uint64_t megabytes = (uint64_t)settings_number(&policy->values, "checkpoints.max_mb");
	return (struct take){ &coverage->scope, coverage->trees,
			      seconds(policy, "checkpoints.keep"), megabytes << 20,
			      .checkpoint = { .kind = kind, .label = label } };
}
