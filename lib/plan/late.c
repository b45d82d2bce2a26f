#include "plan/late.h"

#include "base/path.h"
#include "base/text.h"
#include "os/system_paths.h"
#include "plan/rules.h"

#include <string.h>
#include <sys/stat.h>

const struct plan_path late_socket_rule = {
	.mode = S_IFSOCK,
	.kind = PATH_HIDDEN,
	.rank = RANK_FIXED,
	.only_restricts = true,
	.optional = true,
	.rule = "a socket of the host that filesystem.sockets does not list",
	.origin.file = "built in",
};

const struct plan_path late_pin_rule = { .kind = PATH_PIN, .access = ACCESS_WRITE };

static bool is_host_tree(const struct plan_path *entry)
{
	return entry->kind == PATH_HOST && !entry->implied && !entry->state && S_ISDIR(entry->mode);
}

/* Whether ENTRY shows its files at another place than the mount above it does. */
static bool is_view(const struct plan_path *entry)
{
	const struct plan_path *above = entry->parent;
	if (entry->kind != PATH_HOST || entry->implied || entry->state)
		return false;
	return !plan_shows_host(above) || !path_within(entry->source, above->source) ||
	       strcmp(entry->source + strlen(above->source), entry->path + strlen(above->path)) !=
		       0;
}

static bool overlaps_rule(const struct plan *plan, const char *tree)
{
	VEC_EACH (glob, &plan->late.rules)
		if (path_within(glob->base, tree) ||
		    (glob->pattern[0] && path_within(tree, glob->base)))
			return true;
	return false;
}

/* Only an account's own processes run in its home, and presets show programs and no servers. A
 * backend that cannot mount keeps the sandbox from sockets by its own means. */
static bool may_get_sockets(const struct plan *plan, const struct plan_path *entry)
{
	return !plan->in_place && !sensitive_is_system(entry->source) && !entry->only_restricts &&
	       (rule_is_written(entry) ||
		(plan->policy.use == POLICY_EXEC && entry->access == ACCESS_WRITE));
}

static int add_once(struct plan *plan, string_vec *list, const char *path, struct error *err)
{
	VEC_EACH (known, list)
		if (strcmp(*known, path) == 0)
			return 0;
	return vec_add(&plan->arena, list, err, path);
}

static void mark_checked(struct plan *plan)
{
	VEC_EACH (entry, &plan->paths)
		entry->checked = !plan->one_shot && is_host_tree(entry) &&
				 overlaps_rule(plan, entry->source);
}

int late_finish(struct plan *plan, struct error *err)
{
	struct late_plan *late = &plan->late;
	mark_checked(plan);
	VEC_EACH (entry, &plan->paths) {
		if (entry->kind != PATH_HOST || entry->state)
			continue;
		bool sockets = S_ISDIR(entry->mode) && may_get_sockets(plan, entry);
		bool rules = is_view(entry) && S_ISDIR(entry->mode) &&
			     overlaps_rule(plan, entry->source);
		late->checks |= entry->checked;
		if ((is_view(entry) &&
		     vec_add(&plan->arena, &late->views, err,
			     (struct trap_view){ entry->source, entry->path }) < 0) ||
		    (sockets && add_once(plan, &late->socket_roots, entry->source, err) < 0) ||
		    ((sockets || rules) && add_once(plan, &late->roots, entry->source, err) < 0))
			return -1;
	}
	return 0;
}

/* The next row after *NEXT by which the sandbox has PATH, and where. NULL after the last. */
static const struct plan_path *next_showing(const struct plan *plan, const char *path, size_t *next,
					    char inside[PATH_MAX])
{
	while (*next < plan->late.views.count) {
		const struct trap_view *view = &plan->late.views.items[(*next)++];
		if (!path_within(path, view->source) ||
		    text_format(inside, PATH_MAX, "%s%s", view->path, path + strlen(view->source)) <
			    0)
			continue;
		const struct plan_path *entry = plan_lookup(plan, inside);
		if (plan_shows_host(entry) && path_within(path, entry->source))
			return entry;
	}
	return NULL;
}

static int add_match(const struct plan *plan, struct late_match *match, struct plan *out,
		     struct error *err)
{
	struct stat st;
	/* What is behind a closed directory may be anything. */
	if (lstat(match->path, &st) < 0) {
		match->missing = errno != EACCES;
		if (match->missing)
			return 0;
		st.st_mode = S_IFREG;
	}
	VEC_EACH (view, &plan->late.views) {
		struct plan_path rule = *match->rule;
		if (!path_within(match->path, view->source))
			continue;
		rule.path = arena_format(&out->arena, err, "%s%s", view->path,
					 match->path + strlen(view->source));
		rule.source = arena_copy(&out->arena, match->path, err);
		rule.only_restricts = rule.optional = true;
		rule.mode = st.st_mode & S_IFMT;
		if (!rule.path || !rule.source || plan_add_rule(out, &rule, err) < 0)
			return -1;
	}
	return 0;
}

int late_derive(const struct plan *plan, struct late_match *matches, size_t count, struct plan *out,
		struct error *err)
{
	*out = *plan;
	out->arena = (struct arena){ 0 };
	out->rules = out->paths = (path_vec){ 0 };
	out->pins = (pin_vec){ 0 };
	VEC_EACH (rule, &plan->rules)
		if (!rule->followed && plan_add_rule(out, rule, err) < 0)
			return -1;
	for (size_t i = 0; i < count; i++)
		if (add_match(plan, &matches[i], out, err) < 0)
			return -1;
	if (plan_apply_precedence(out, err) < 0)
		return -1;
	mark_checked(out);
	return 0;
}

/* The length of the shortest start of PATH that GLOB matches; or 0. */
static size_t match_length(const struct plan_glob *glob, const char *path)
{
	size_t base = glob->base[1] ? strlen(glob->base) : 0;
	size_t length = 0;
	if (!path_within(path, glob->base) || !glob_covers(glob->pattern, path + base))
		return 0;
	char step[PATH_MAX];
	text_cut(step, sizeof(step), "%s", path);
	do
		length = strlen(step);
	while (length > base && path_cut_name(step) && step[1] &&
	       glob_covers(glob->pattern, step + base));
	return length;
}

/* As precedence has it, for a match of RULE at the first LENGTH bytes of PATH. */
static bool takes_away(const struct plan *bare, const struct plan_path *rule, const char *path,
		       size_t length)
{
	char inside[PATH_MAX];
	size_t next = 0;
	for (const struct plan_path *entry = NULL;
	     (entry = next_showing(bare, path, &next, inside));) {
		size_t depth = strlen(entry->source);
		if (entry->access > rule->access &&
		    (entry->only_restricts || length > depth ||
		     (length == depth && entry->rank <= rule->rank)))
			return true;
	}
	return false;
}

const struct plan_path *late_find(const struct plan *bare, const char *path, size_t *length)
{
	const struct plan_path *found = NULL;
	VEC_EACH (glob, &bare->late.rules) {
		size_t matched = match_length(glob, path);
		if (matched > 0 && (!found || glob->rule->access < found->access) &&
		    !rule_excepts(bare, glob->rule, glob->base, path) &&
		    takes_away(bare, glob->rule, path, matched)) {
			found = glob->rule;
			*length = matched;
		}
	}
	return found;
}

bool late_is_writable(const struct plan *plan, const char *path)
{
	char inside[PATH_MAX];
	size_t next = 0;
	size_t length = 0;
	for (const struct plan_path *entry = NULL;
	     (entry = next_showing(plan, path, &next, inside));)
		if (entry->access == ACCESS_WRITE)
			return !late_find(plan, path, &length);
	return false;
}

bool late_hides_name(const struct plan *plan, const char *path)
{
	VEC_EACH (glob, &plan->late.rules)
		if (glob->rule->access == ACCESS_NONE && match_length(glob, path) > 0 &&
		    !rule_excepts(plan, glob->rule, glob->base, path))
			return true;
	return false;
}

bool late_exposes_socket(const struct plan *bare, const char *path)
{
	char inside[PATH_MAX];
	size_t next = 0;
	return !bare->in_place && !within_any(&bare->late.sockets, path) &&
	       next_showing(bare, path, &next, inside);
}

static size_t count_components(const char *path)
{
	size_t count = 0;
	for (; (path = strchr(path, '/')); path++)
		count++;
	return count;
}

static bool may_match_beneath(const struct plan_glob *glob, const char *dir)
{
	if (!path_within(dir, glob->base))
		return path_within(glob->base, dir);
	const char *rest = dir + (glob->base[1] ? strlen(glob->base) : 0);
	return strstr(glob->pattern, "/**") ||
	       count_components(rest) < count_components(glob->pattern) ||
	       glob_covers(glob->pattern, rest);
}

enum late_interest late_interest(const struct plan *bare, const char *dir)
{
	char inside[PATH_MAX];
	size_t next = 0;
	if (!next_showing(bare, dir, &next, inside))
		return LATE_NONE;
	VEC_EACH (glob, &bare->late.rules)
		if (may_match_beneath(glob, dir))
			return LATE_RULES;
	return within_any(&bare->late.socket_roots, dir) ? LATE_SOCKETS : LATE_NONE;
}
