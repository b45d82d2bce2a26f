/* Names that come to be obeyed while the sandbox runs: where a new symlink leads, and what the
 * host's new git settings name. Like a plan's, they stay until the next plan. */
#include "traps/inspector.h"

#include "base/listing.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/git/survey.h"
#include "plan/resolve.h"
#include "plan/traps.h"

#include <string.h>
#include <sys/param.h>

#define NAME_LIMIT 10000

/* A copy of PLAN in which to resolve and survey. It asks root nothing. */
static struct plan scratch_of(const struct plan *plan)
{
	struct plan scratch = *plan;
	scratch.arena = (struct arena){ 0 };
	scratch.warnings = scratch.landmarks = (string_vec){ 0 };
	scratch.policy.monitor = NULL;
	return scratch;
}

/* A name that has been watched all along keeps its ordinary judgement. */
static bool is_known(const struct inspector *inspector, const struct trap_name *name)
{
	const struct trap_name *known = trap_find(inspector, name->path);
	return known && (name->kind == TRAP_PARENT || known->kind != TRAP_PARENT);
}

static bool can_be_replaced(const struct plan *plan, const char *path)
{
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", path);
	return path_cut_name(above) && traps_is_writable(plan, above);
}

/* Adds NAME, and the directories above it. */
static int add_name(struct inspector *inspector, struct trap_name name, struct error *err)
{
	struct named *named = &inspector->named;
	char path[PATH_MAX];
	text_cut(path, sizeof(path), "%s", name.path);
	for (; can_be_replaced(inspector->plan, path);
	     name = (struct trap_name){ .kind = TRAP_PARENT }, path_cut_name(path)) {
		name.path = path;
		name.dir_length = (size_t)(path_name(path) - path) - 1;
		if (is_known(inspector, &name))
			continue;
		AUTO_FREE char *copy = strdup(path);
		name.path = copy;
		if (!copy || vec_add(&named->arena, &named->names, err, name) < 0)
			return fail_memory(err);
		take_ptr(&copy);
	}
	return 0;
}

/* What has a watched name, and has not been judged, may be the sandbox's. It must not choose more
 * names. If it proves to be the host's, it is followed then. */
static bool awaits_judgement(const struct inspector *inspector, const char *path)
{
	char step[PATH_MAX];
	bool watched = false;
	text_cut(step, sizeof(step), "%s", path);
	do {
		const struct trap_name *trap = trap_find(inspector, step);
		if (records_protect(&inspector->records, step))
			return false;
		watched |= trap && (trap->kind != TRAP_PARENT || strcmp(step, path) == 0);
	} while (path_cut_name(step));
	return watched && within_any(&inspector->plan->traps.roots, path);
}

/* How many of the links that FOUND has passed come before the first such one. */
static size_t count_judged(const struct inspector *inspector, const struct resolved *found)
{
	size_t count = 0;
	while (count < found->links.count &&
	       !awaits_judgement(inspector, found->links.items[count].path))
		count++;
	return count;
}

static bool may_read(const void *inspector, const struct resolved *found)
{
	return count_judged(inspector, found) == found->links.count &&
	       !awaits_judgement(inspector, found->path);
}

static int add_ways(struct inspector *inspector, struct plan *scratch, struct trap_name name,
		    struct error *err)
{
	string_vec ways = { 0 };
	struct resolved found;
	const char *path = name.path;
	/* git makes these itself, so they are judged by where they point. */
	if (strcasecmp(path_name(path), ".git") == 0)
		return 0;
	if (resolve_path(scratch, path, &found, err) < 0)
		return -1;
	found.links.count = MIN(found.links.count, count_judged(inspector, &found) + 1);
	bool ends = count_judged(inspector, &found) == found.links.count;
	if (resolved_add_ways(scratch, &found, &ways, err) < 0)
		return -1;
	ways.count -= !ends;
	VEC_EACH (way, &ways) {
		name.path = *way;
		/* A link to a directory above it would have the whole project made read-only. */
		if ((found.presence == BLOCKED || !path_beneath(path, *way)) &&
		    add_name(inspector, name, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_hosts(const struct inspector *inspector, const struct item *item)
{
	char dir[PATH_MAX];
	text_cut(dir, sizeof(dir), "%s", item->path);
	path_cut_name(dir);
	enum naming naming = inspector->named.judging;
	if (naming == NAMING_BY_HOST || records_protect(&inspector->records, dir))
		return true;
	const struct record *known = records_find_file(&inspector->records, &item->identity);
	return (known && known->standing == STANDING_PROTECTED) ||
	       (S_ISDIR(item->mode) && listing_is_empty(item->path)) ||
	       (!ON_MACOS && naming == NAMING_IN_DOUBT &&
		share_holds_hosts_content(inspector, item));
}

/* Those of a directory that was there before it came to hold hooks. */
static int on_hook(struct inspector *inspector, const char *path, const void *unused,
		   struct error *err)
{
	(void)unused;
	return named_inspect_hook(inspector, path, err);
}

/* Each of these returns NAMED_REFUSED, 0 or -1. */
static int judge_path(struct inspector *inspector, const char *path, struct error *err)
{
	AUTO_ITEM struct item item = { path, .trap = trap_find(inspector, path) };
	int found = item.trap ? item_open(inspector, &item, err) : 0;
	if (found <= 0 || (item.trap->kind == TRAP_PARENT && !S_ISLNK(item.mode)))
		return found < 0 ? -1 : 0;
	if (!is_hosts(inspector, &item))
		return NAMED_REFUSED;
	if (judge_trap(inspector, &item, err) < 0)
		return -1;
	return S_ISDIR(item.mode) ? inspect_each(inspector, path, on_hook, NULL, err) : 0;
}

static int on_name(struct inspector *inspector, const char *path, const void *glob,
		   struct error *err)
{
	return trap_matches(glob, path) ? judge_path(inspector, path, err) : 0;
}

static int judge(struct inspector *inspector, struct trap_name name, struct error *err)
{
	char dir[PATH_MAX];
	if (name.kind != TRAP_GLOB)
		return judge_path(inspector, name.path, err);
	text_cut(dir, sizeof(dir), "%.*s", (int)name.dir_length, name.path);
	return inspect_each(inspector, dir, on_name, &name, err);
}

void named_forget(struct named *named, size_t first)
{
	while (named->names.count > first)
		free((char *)named->names.items[--named->names.count].path);
}

/* Judges what has the names from FIRST on. A symlink among them adds more. */
static int judge_from(struct inspector *inspector, size_t first, enum naming naming,
		      struct error *err)
{
	struct named *named = &inspector->named;
	int result = 0;
	if (named->judging)
		return 0;
	named->judging = naming;
	if (naming != NAMING_BY_HOST && named->names.count > first && first > NAME_LIMIT)
		result = NAMED_REFUSED;
	for (size_t i = first; result == 0 && i < named->names.count; i++)
		result = judge(inspector, named->names.items[i], err);
	named->judging = NAMING_NONE;
	if (result == NAMED_REFUSED)
		named_forget(named, first);
	return result;
}

int named_add(struct inspector *inspector, struct trap_name name, struct error *err)
{
	struct plan scratch = scratch_of(inspector->plan);
	size_t first = inspector->named.names.count;
	int result = add_ways(inspector, &scratch, name, err);
	arena_free(&scratch.arena);
	return result < 0 ? -1 : judge_from(inspector, first, NAMING_BY_SANDBOX, err);
}

static int add_beneath(struct inspector *inspector, struct plan *scratch, trap_name_vec names,
		       const char *link, struct error *err)
{
	VEC_EACH (name, &names)
		if (name->kind != TRAP_PARENT && path_beneath(name->path, link) &&
		    add_ways(inspector, scratch, *name, err) < 0)
			return -1;
	return 0;
}

int named_follow_link(struct inspector *inspector, const struct item *link, enum naming naming,
		      struct error *err)
{
	struct plan scratch = scratch_of(inspector->plan);
	size_t first = inspector->named.names.count;
	if (identity_is_same(&inspector->named.doubted, &link->identity))
		naming = NAMING_IN_DOUBT;
	struct trap_name itself = { link->path, .choices = link->trap ? link->trap->choices : NULL,
				    .by_git = !link->trap || link->trap->by_git };
	bool added =
		((link->trap && link->trap->kind == TRAP_PARENT) ||
		 add_ways(inspector, &scratch, itself, err) == 0) &&
		add_beneath(inspector, &scratch, inspector->named.names, link->path, err) == 0 &&
		add_beneath(inspector, &scratch, scratch.traps.names, link->path, err) == 0;
	arena_free(&scratch.arena);
	int result = added ? judge_from(inspector, first, naming, err) : -1;
	return result == NAMED_REFUSED ? item_set_aside(inspector, link, err) : result;
}

bool named_holds_hooks(const struct inspector *inspector, const char *dir)
{
	const struct trap_name *trap = trap_find(inspector, dir);
	return (trap && trap->kind != TRAP_PARENT) ||
	       (strcmp(path_name(dir), "hooks") == 0 && records_find(&inspector->records, dir));
}

int named_inspect_hook(struct inspector *inspector, const char *path, struct error *err)
{
	char dir[PATH_MAX];
	AUTO_ITEM struct item item = { .path = path };
	if (inspector->first_scan || !inspector->client.protect)
		return 0;
	text_cut(dir, sizeof(dir), "%s", path);
	path_cut_name(dir);
	if (!records_protect(&inspector->records, dir) || !named_holds_hooks(inspector, dir))
		return 0;
	int found = item_open(inspector, &item, err);
	if (found <= 0 || !S_ISLNK(item.mode) || strstr(item.name, ASIDE_SUFFIX))
		return found < 0 ? -1 : 0;
	return named_follow_link(inspector, &item, NAMING_BY_HOST, err);
}

static int add_obeyed(struct inspector *inspector, struct git_survey *survey, struct error *err)
{
	if (git_survey_settings(survey) < 0 || settings_add_survey(inspector, survey, err) < 0)
		return -1;
	if (inspector->relative.incomplete && !inspector->plan->traps.relative.incomplete)
		return fail(err, "remove some, or give them absolute paths",
			    "git's settings name over %d hooks and scripts by a relative path",
			    GIT_RELATIVE_LIMIT);
	VEC_EACH (path, &survey->obeyed)
		if (add_ways(inspector, survey->plan, (struct trap_name){ *path, .by_git = true },
			     err) < 0)
			return -1;
	return 0;
}

int named_survey(struct inspector *inspector, const char *git_dir, enum naming naming,
		 struct error *err)
{
	struct plan scratch = scratch_of(inspector->plan);
	struct git_survey survey = { &scratch, err, .project = git_dir, .may_read = may_read,
				     .arg = inspector };
	size_t first = inspector->named.names.count;
	int result = add_obeyed(inspector, &survey, err);
	arena_free(&scratch.arena);
	if (survey.unanswered && naming == NAMING_BY_HOST && inspector->client.replan)
		inspector->client.replan();
	return result < 0 ? -1 : judge_from(inspector, first, naming, err);
}
