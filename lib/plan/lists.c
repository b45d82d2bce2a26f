/* The file policy's lists to pending rules: presets, anchors and globs. */
#include "plan/rules.h"

#include "base/path.h"
#include "base/text.h"
#include "plan/container.h"
#include "plan/crowded.h"
#include "plan/git/anchors.h"
#include "plan/git/projects.h"
#include "plan/shares.h"
#include "policy/filesystem.h"
#include "policy/sensitive.h"

#include <string.h>
#include <sys/stat.h>

static const struct list {
	const char *key;
	enum path_kind kind;
	enum access access;
	bool socket;
} lists[] = {
	{ "filesystem.write", PATH_HOST, ACCESS_WRITE, false },
	{ "filesystem.read", PATH_HOST, ACCESS_READ, false },
	{ "filesystem.hide", PATH_HIDDEN, ACCESS_NONE, false },
	{ "filesystem.sockets", PATH_HOST, ACCESS_READ, true },
	{ "filesystem.devices", PATH_DEVICE, ACCESS_WRITE, false },
};

struct pending_glob {
	struct pending_rule wanted;
	struct resolved base;
	size_t matches;
	bool follows;
};

static int count_match(struct planner *planner, struct pending_glob *glob, struct error *err)
{
	glob->matches++;
	planner->matches += !planner->plan->policy.unmounted;
	int room = planner->matches > GLOB_MATCH_LIMIT ? crowded_hide_one(planner, err) : 1;
	if (room == 0)
		return fail(err, "name the directories that hold the matches instead",
			    "%s: %s takes the matches of all globs past the limit of %d",
			    origin_text(&glob->wanted.rule.origin).text, glob->wanted.rule.rule,
			    GLOB_MATCH_LIMIT);
	return room < 0 ? -1 : 0;
}

/* The rest of the pattern is a glob of its own, for the next walk. */
static int on_link(void *arg, const void *tag, const char *path, const char *rest,
		   struct error *err)
{
	struct pending_glob *glob = (struct pending_glob *)tag;
	struct pending_rule wanted = glob->wanted;
	/* What the link leads to may be no directory, and nobody wrote this path. */
	wanted.quiet = true;
	wanted.lasting = glob->follows;
	return count_match(arg, glob, err) < 0 ? -1
					       : pending_add_glob(arg, &wanted, path, rest, err);
}

static int on_match(void *arg, const void *tag, const char *path, mode_t type, struct error *err)
{
	struct planner *planner = arg;
	struct pending_glob *glob = (struct pending_glob *)tag;
	if (glob->wanted.survey) {
		struct arena *arena = &planner->plan->arena;
		struct git_mark mark = { arena_copy(arena, path, err), type };
		return mark.path ? vec_add(arena, &glob->wanted.survey->marks, err, mark) : -1;
	}
	if ((glob->wanted.links_only && !S_ISLNK(type)) || (glob->wanted.beside && !S_ISREG(type)))
		return 0;
	if (path_within(path, glob->base.path) &&
	    rule_excepts(planner->plan, &glob->wanted.rule, glob->base.path, path))
		return 0;
	if (glob->follows && type != 0 && pending_is_own(planner, path))
		return 0;
	/* A symlink may lead out of the directory. */
	if (!S_ISLNK(type) && crowded_hides(planner, path))
		return 0;
	if (count_match(planner, glob, err) < 0)
		return -1;
	struct pending_rule wanted = glob->wanted;
	wanted.lasting = glob->follows;
	/* A restriction needs no second look at a plain match, and there may be thousands. */
	if (type != 0 && (S_ISLNK(type) || !glob->wanted.rule.only_restricts) &&
	    !glob->base.hostile)
		return pending_add(planner, &wanted, path, err);
	struct resolved found = { .path = arena_copy(&planner->plan->arena, path, err),
				  .presence = type == 0 ? BLOCKED : PRESENT,
				  .mode = type,
				  .hostile = glob->base.hostile,
				  .links = glob->base.links };
	wanted.rule.followed = glob->follows && type != 0 && !glob->base.hostile;
	return found.path ? pending_add_resolved(planner, &wanted, &found, err) : -1;
}

static bool holds_obeyed(const struct planner *planner, const char *dir)
{
	VEC_EACH (path, &planner->obeyed)
		if (path_within(*path, dir))
			return true;
	return false;
}

/* A later match is not put to the checks of a grant, so only a glob that needs none is kept. A
 * preset's is about what exists, unless it hides. */
static int keep_for_later(struct planner *planner, const struct pending_glob *pending,
			  const char *pattern, struct error *err)
{
	struct plan *plan = planner->plan;
	const struct plan_path *rule = &pending->wanted.rule;
	const char *base = pending->base.path;
	if (!plan->in_place ||
	    !(rule_is_written(rule) ||
	      (rule->kind == PATH_HIDDEN && rule->origin.source == SOURCE_PRESET)) ||
	    pending->wanted.socket || rule->kind == PATH_DEVICE)
		return 0;
	bool doubtful = pending->base.hostile || sensitive_is_system(base) ||
			sensitive_is_reserved(base) || within_any(&planner->secrets, base) ||
			within_any(&planner->obeyed, base) ||
			(rule->access == ACCESS_WRITE && holds_obeyed(planner, base));
	struct plan_glob glob = { base, arena_copy(&plan->arena, pattern, err), rule };
	struct plan_path *restriction = arena_alloc(&plan->arena, sizeof(*restriction), err);
	if (!glob.pattern || !restriction)
		return -1;
	if (doubtful) {
		/* The account's links may lead a restriction to its own files, and no further. */
		if (rule->access == ACCESS_WRITE ||
		    (pending->base.hostile && sensitive_is_system(base)))
			return 0;
		*restriction = *rule;
		restriction->only_restricts = true;
		glob.rule = restriction;
	}
	return vec_add(&plan->arena, &plan->globs, err, glob);
}

int pending_add_glob(struct planner *planner, const struct pending_rule *wanted, const char *base,
		     const char *pattern, struct error *err)
{
	struct plan *plan = planner->plan;
	struct pending_glob *pending = arena_alloc(&plan->arena, sizeof(*pending), err);
	if (!pending || resolve_path(plan, base, &pending->base, err) < 0)
		return -1;
	pending->wanted = *wanted;
	/* The rest of this glob is for this plan alone. */
	pending->wanted.lasting = false;
	pending->follows = wanted->lasting;
	if (pending_add_lasting(planner, wanted, &pending->base, pattern, err) < 0)
		return -1;
	if ((pending->base.presence == MISSING && wanted->quiet) ||
	    (pending->base.presence != PRESENT && (wanted->survey || wanted->beside)))
		return 0;
	if (pending->base.presence != PRESENT)
		return pending_add_resolved(planner, wanted, &pending->base, err);
	/* A link in a directory that is absent can still lead into a grant. */
	if ((!wanted->rule.only_restricts || wanted->links_only) && !pending->base.hostile &&
	    vec_add(&plan->arena, &planner->areas, err, pending->base.path) < 0)
		return -1;
	/* The survey knows what is in a git directory, which has hundreds of directories. */
	struct glob glob = { pending->base.path, pattern, pending, wanted->survey ? ".git" : NULL };
	if (keep_for_later(planner, pending, pattern, err) < 0)
		return -1;
	return vec_add(&plan->arena, &planner->globs, err, glob);
}

static int find_areas(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	VEC_EACH (rule, &plan->rules)
		if (plan_shows_host(rule) && !rule->only_restricts && !rule->state &&
		    vec_add(&plan->arena, &planner->areas, err, rule->source) < 0)
			return -1;
	VEC_EACH (mount, settings_list(&plan->policy.values, "filesystem.mounts")) {
		struct resolved host;
		if (resolve_path(plan, settings_text(mount->fields, "host"), &host, err) < 0 ||
		    vec_add(&plan->arena, &planner->areas, err, host.path) < 0)
			return -1;
	}
	return 0;
}

/* One walk, and one more for each link in a row that a glob passes. */
static int expand_globs(struct planner *planner, struct error *err)
{
	if (planner->globs.count > 0 && find_areas(planner, err) < 0)
		return -1;
	while (planner->globs.count > 0) {
		struct glob_walk walk = { planner->globs, planner->areas, on_match,
					  on_link,        planner,        0 };
		planner->globs = (glob_vec){ 0 };
		if (glob_walk(&walk, err) < 0)
			return -1;
		VEC_EACH (glob, &walk.globs) {
			const struct pending_glob *pending = glob->tag;
			const struct plan_path *rule = &pending->wanted.rule;
			if (pending->matches == 0 && !pending->wanted.quiet &&
			    rule_is_written(rule) && !rule->only_restricts &&
			    plan_warn(planner->plan, &rule->origin, err, "%s matches nothing",
				      rule->rule) < 0)
				return -1;
		}
	}
	return 0;
}

/* In strict mode, @base makes the home read-only. A person's own grant of it must still count. */
static bool home_is_granted(const struct policy *policy, const char *home)
{
	VEC_EACH (value, settings_list(&policy->values, "filesystem.write"))
		if (value->origin.source > SOURCE_PRESET && strcmp(value->text, home) == 0)
			return true;
	return false;
}

/* Returns 1, or 0 if VALUE does not apply. */
static int make_pending(struct plan *plan, const struct list *list, const struct setting *value,
			struct pending_rule *wanted, struct error *err)
{
	const struct policy *policy = &plan->policy;
	if (container_replaces(plan, value))
		return 0;
	*wanted = (struct pending_rule){ .socket = list->socket };
	struct plan_path *rule = &wanted->rule;
	rule->kind = list->kind;
	rule->access = list->access;
	rule->rank = setting_is_glob(value) ? RANK_GLOB : RANK_EXACT;
	rule->origin = value->origin;
	rule->only_restricts = list->access == ACCESS_NONE ||
			       value->origin.source == SOURCE_PROJECT ||
			       (setting_is_anchored(value) && list->access == ACCESS_READ);
	rule->rule = arena_format(&plan->arena, err, "%s \"%s\"", strchr(list->key, '.') + 1,
				  value->text);
	if (!rule->rule)
		return -1;
	if (value->origin.source != SOURCE_PRESET || list->access == ACCESS_NONE) {
		/* Seatbelt's profile holds the globs themselves. */
		wanted->lasting =
			list->access != ACCESS_WRITE && !list->socket &&
			!(plan->in_place && strcmp(policy_backend(policy), "seatbelt") == 0);
		return 1;
	}

	VEC_EACH (create, settings_list(&policy->values, "filesystem.create"))
		if (strcmp(create->text, value->text) == 0)
			wanted->creates = create->number ? S_IFDIR | 0755 : S_IFREG | 0644;
	bool is_home = strcmp(value->text, policy->account.home) == 0;
	/* Under `warden exec`, that is what "." comes to where there is no project. */
	if (is_home && (policy->use == POLICY_EXEC || home_is_granted(policy, value->text)))
		return 0;
	bool is_project = policy->project && strcmp(value->text, policy->project) == 0;
	if (!plan->strict || list->access != ACCESS_WRITE || is_project ||
	    !path_within(value->text, policy->account.home))
		return 1;
	rule->access = ACCESS_READ;
	rule->rule = "mode \"strict\"";
	rule->origin = settings_get(&policy->values, "mode")->origin;
	return is_home;
}

/* What Vim, Emacs and nano keep beside a file holds its text too. */
static int add_side_files(struct planner *planner, struct pending_rule wanted, const char *base,
			  const char *pattern, struct error *err)
{
	static const char *const forms[][2] = { { "", "~" },         { "", ".sw[a-p]" },
						{ ".", ".sw[a-p]" }, { ".", ".un~" },
						{ "#", "#" },        { "", ".save" } };
	struct arena *arena = &planner->plan->arena;
	struct stat st;
	char name[2 * NAME_MAX + 2] = "/";
	char *dir = arena_copy(arena, base, err);
	if (!dir)
		return -1;
	if (*pattern ? strcmp(path_name(pattern), "*") == 0 || strcmp(path_name(pattern), "**") == 0
		     : stat(base, &st) == 0 && !S_ISREG(st.st_mode))
		return 0;
	if (!*pattern) {
		size_t used = 1;
		for (const char *at = path_name(base); *at && used + 2 < sizeof(name);
		     name[used++] = *at++)
			if (strchr("*?[\\", *at))
				name[used++] = '\\';
		path_cut_name(dir);
		pattern = name;
	}
	wanted.quiet = wanted.beside = true;
	wanted.rule.rank = RANK_GLOB;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *last = path_name(pattern);
		const char *side = arena_format(arena, err, "%.*s%s%s%s", (int)(last - pattern),
						pattern, forms[i][0], last, forms[i][1]);
		if (!side || pending_add_glob(planner, &wanted, dir, side, err) < 0)
			return -1;
	}
	return 0;
}

/* BASE stands for the literal part of VALUE. */
static int add_value(struct planner *planner, const struct list *list, const struct setting *value,
		     const char *base, struct error *err)
{
	struct plan *plan = planner->plan;
	struct pending_rule wanted;
	int applies = make_pending(plan, list, value, &wanted, err);
	if (applies <= 0)
		return applies;
	/* A restriction may name a file by where `mounts` shows it. */
	VEC_EACH (mount, settings_list(&plan->policy.values, "filesystem.mounts")) {
		if (list->access == ACCESS_WRITE || list->socket || !path_within(base, mount->text))
			continue;
		base = arena_format(&plan->arena, err, "%s%s", settings_text(mount->fields, "host"),
				    base + strlen(mount->text));
		if (!base)
			return -1;
		wanted.rule.only_restricts = true;
		break;
	}
	const char *pattern = setting_is_glob(value) ? value->text + value->number : "";
	if (list->access == ACCESS_NONE && rule_is_written(&wanted.rule) &&
	    add_side_files(planner, wanted, base, pattern, err) < 0)
		return -1;
	return *pattern ? pending_add_glob(planner, &wanted, base, pattern, err)
			: pending_add_exact(planner, &wanted, base, err);
}

/* START stands for the anchor. */
static int add_anchored(struct planner *planner, const struct anchored *each, const char *start,
			struct error *err)
{
	const struct setting *value = each->value;
	int length = (int)strcspn(value->text, "/");
	const char *base = arena_format(&planner->plan->arena, err, "%s%.*s", start,
					(int)value->number - length, value->text + length);
	return base ? add_value(planner, each->list, value, base, err) : -1;
}

static bool is_about_git(const struct anchored *each)
{
	return !path_within(each->value->text, "<project>");
}

/* Adds the values that start with "<project>", and for the others the search for repositories. */
static int add_project(struct planner *planner, const char *project, struct error *err)
{
	bool surveys = false;
	VEC_EACH (each, &planner->anchored) {
		surveys |= is_about_git(each);
		if (!is_about_git(each) &&
		    shares_allow_preset(planner->plan, each->value, project) &&
		    add_anchored(planner, each, project, err) < 0)
			return -1;
	}
	if (!surveys)
		return 0;
	struct pending_rule search = { .rule.only_restricts = true,
				       .quiet = true,
				       .survey = git_projects_add(planner->plan, project, err) };
	if (!search.survey || pending_add_glob(planner, &search, project, "/**/.git", err) < 0)
		return -1;
	/* A bare repository has no name to be known by. */
	return pending_add_glob(planner, &search, project, "/**/refs", err);
}

static int add_repository(struct planner *planner, const struct anchored *each,
			  struct git_survey *survey, struct error *err)
{
	const char *text = each->value->text;
	char anchor[32];
	string_vec starts = { 0 };
	text_cut(anchor, sizeof(anchor), "%.*s", (int)strcspn(text, "/"), text);
	if (git_expand_anchor(survey, anchor, &starts, err) < 0)
		return -1;
	VEC_EACH (start, &starts)
		if (add_anchored(planner, each, *start, err) < 0)
			return -1;
	return 0;
}

/* Adds the values that start with no anchor, and keeps the others for later. */
static int add_lists(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	for (const struct list *list = lists; list < lists + ARRAY_SIZE(lists); list++) {
		VEC_EACH (value, settings_list(&plan->policy.values, list->key)) {
			if (setting_is_anchored(value)) {
				struct anchored kept = { list, value };
				if (vec_add(&plan->arena, &planner->anchored, err, kept) < 0)
					return -1;
				continue;
			}
			const char *base =
				arena_format(&plan->arena, err, "%.*s",
					     value->number ? (int)value->number : 1, value->text);
			if (!base || add_value(planner, list, value, base, err) < 0)
				return -1;
		}
	}
	return 0;
}

static int find_projects(struct plan *plan, string_vec *projects, struct error *err)
{
	const char *here = plan->policy.project;
	if (here && vec_add(&plan->arena, projects, err, here) < 0)
		return -1;
	VEC_EACH (rule, &plan->rules)
		if (rule->kind == PATH_HOST && rule->access == ACCESS_WRITE &&
		    S_ISDIR(rule->mode) && rule_is_written(rule) &&
		    vec_add(&plan->arena, projects, err, rule->path) < 0)
			return -1;
	VEC_EACH (mount, settings_list(&plan->policy.values, "filesystem.mounts"))
		if (!settings_number(mount->fields, "readonly") &&
		    vec_add(&plan->arena, projects, err, settings_text(mount->fields, "host")) < 0)
			return -1;
	return 0;
}

static bool is_repeated(const string_vec *paths, const char *const *path)
{
	for (const char *const *earlier = paths->items; earlier < path; earlier++)
		if (strcmp(*earlier, *path) == 0)
			return true;
	return false;
}

/* A standing sandbox's ceiling must come before the search for what to hide. A one-shot sandbox has
 * none, and saves a walk. */
static int expand_granting_globs(struct planner *planner, struct error *err)
{
	struct arena *arena = &planner->plan->arena;
	glob_vec all = planner->globs;
	glob_vec later = { 0 };
	planner->globs = (glob_vec){ 0 };
	VEC_EACH (glob, &all) {
		const struct pending_glob *pending = glob->tag;
		glob_vec *list = pending->wanted.rule.only_restricts && !planner->plan->one_shot
					 ? &later
					 : &planner->globs;
		if (vec_add(arena, list, err, *glob) < 0)
			return -1;
	}
	int result = expand_globs(planner, err);
	planner->globs = later;
	return result;
}

int rules_add_grants(struct planner *planner, struct error *err)
{
	if (add_lists(planner, err) < 0 || expand_granting_globs(planner, err) < 0)
		return -1;
	return find_projects(planner->plan, &planner->plan->projects, err);
}

int rules_add_searches(struct planner *planner, struct error *err)
{
	const string_vec *projects = &planner->plan->projects;
	VEC_EACH (project, projects)
		if (!is_repeated(projects, project) && add_project(planner, *project, err) < 0)
			return -1;
	if (expand_globs(planner, err) < 0 || git_projects_survey(planner->plan, err) < 0)
		return -1;
	for (struct git_survey *survey = planner->plan->survey; survey; survey = survey->next)
		VEC_EACH (each, &planner->anchored)
			if (is_about_git(each) && add_repository(planner, each, survey, err) < 0)
				return -1;
	return expand_globs(planner, err);
}
