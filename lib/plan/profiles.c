#include "plan/profiles.h"

#include "base/listing.h"
#include "base/places.h"
#include "base/text.h"
#include "plan/container.h"
#include "plan/guards_find.h"
#include "plan/home.h"
#include "plan/network.h"
#include "plan/resolve.h"
#include "policy/network.h"
#include "policy/profiles.h"

#include <string.h>
#include <sys/stat.h>

#define SETTINGS_DIR WARDEN_DATADIR "/settings"
#define WHY "a profile's settings"

/* Returns 1 and fills FOUND if ABOVE/NAME is a directory that the sandbox has not led to; or 0. */
static int find_dir(struct plan *plan, const char *above, const char *name, struct resolved *found,
		    struct error *err)
{
	const char *path = arena_format(&plan->arena, err, "%s/%s", above, name);
	if (!path || resolve_path(plan, path, found, err) < 0)
		return -1;
	return found->presence == PRESENT && S_ISDIR(found->mode) && !found->hostile;
}

/* /etc is the host's, so the mount point must be there. What an administrator keeps in it stands.
 */
static int add_settings(struct plan *plan, const char *name, struct error *err)
{
	struct resolved source;
	struct resolved place;
	int found = find_dir(plan, SETTINGS_DIR, name, &source, err);
	if (found > 0)
		found = find_dir(plan, REAL_ETC, name, &place, err);
	if (found <= 0)
		return found;
	if (!guard_is_visible(plan, place.path) || !listing_is_empty(place.path))
		return 0;
	return plan_add_bind(plan, source.path, place.path, WHY, err);
}

static bool keeps_tokens_of(const struct plan *plan, const struct profile *profile)
{
	VEC_EACH (route, settings_list(&profile->values, "routes")) {
		const char *url = settings_text(route->fields, "oauth");
		if (url && routes_find_token_url(&plan->network->routes, url))
			return true;
	}
	return false;
}

/* The proxy refuses the caller's own tokens, so the tool would ask for a login, and save stand-ins
 * over them. A missing file counts too, as the caller may log in outside at any time. */
static int check_own_login(struct plan *plan, const struct profile *profile, struct error *err)
{
	string_vec files = { 0 };
	const char *usual = home_places_expand(plan, plan->home, profile->tokens, err);
	if (!usual || vec_add(&plan->arena, &files, err, usual) < 0 ||
	    home_places_add_moved(plan, &plan->own_home->places, usual, &files, err) < 0)
		return -1;
	VEC_EACH (file, &files) {
		struct resolved found;
		if (resolve_path(plan, *file, &found, err) < 0)
			return -1;
		const struct plan_path *entry = plan_lookup(plan, found.path);
		if (home_shows_real(entry) && entry->access == ACCESS_WRITE)
			return fail(err, "drop that grant or its preset, or give the profile a key",
				    "a login to %s's subscription would replace your own in %s, "
				    "which the sandbox can write (%s)",
				    profile->name, *file, origin_text(&entry->origin).text);
	}
	return 0;
}

/* By the token URL, since a route of the caller's own does the same as the profile's. */
static int check_own_logins(struct plan *plan, struct error *err)
{
	AUTO_POLICY struct policy scratch = { .account = plan->policy.account,
					      .use = plan->policy.use };
	string_vec names = { 0 };
	bool logs_in = false;
	if (!plan->own_home || !network_is_proxied(plan))
		return 0;
	VEC_EACH (route, &plan->network->routes)
		logs_in |= route->issues_tokens;
	if (logs_in && profile_names(&scratch.arena, &names, err) < 0)
		return -1;
	VEC_EACH (name, &names) {
		struct profile profile;
		if (profile_read(&scratch, *name, &profile, err) < 0 ||
		    (profile.tokens && keeps_tokens_of(plan, &profile) &&
		     check_own_login(plan, &profile, err) < 0))
			return -1;
	}
	return 0;
}

int profiles_plan_build(struct plan *plan, struct error *err)
{
	if (check_own_logins(plan, err) < 0)
		return -1;
	if (plan->in_place || container_image(plan))
		return 0;
	VEC_EACH (entry, settings_list(&plan->policy.values, "profiles"))
		if (add_settings(plan, entry->text, err) < 0)
			return -1;
	return 0;
}

bool profiles_show_settings(const struct plan *plan, const char *name)
{
	char path[PATH_MAX];
	text_cut(path, sizeof(path), REAL_ETC "/%s", name);
	const struct plan_path *row = plan_lookup(plan, path);
	return row && strcmp(row->rule, WHY) == 0;
}

/* An agent's profile has the name of its program, and its first route is to the model. Whoever has
 * allowed that host in another way needs no advice, and one that cannot be read gives none. */
bool profile_is_lacking(struct plan *plan, const char *name, struct target *model)
{
	AUTO_POLICY struct policy scratch = { .account = plan->policy.account,
					      .use = plan->policy.use };
	struct profile profile;
	route_vec routes = { 0 };
	struct error ignored;
	/* With a subscription, it has its model elsewhere. */
	VEC_EACH (entry, settings_list(&plan->policy.values, "profiles"))
		if (strcmp(entry->text, name) == 0)
			return false;
	if (!network_is_proxied(plan) || profile_read(&scratch, name, &profile, &ignored) < 0 ||
	    profile.has_repositories ||
	    routes_load(&scratch.arena, settings_list(&profile.values, "routes"), &routes,
			&ignored) < 0 ||
	    routes.count == 0)
		return false;
	*model = routes.items[0].target;
	struct decision decision = network_decide(&plan->network->rules, model);
	return !decision.allowed && decision.reason == REASON_UNLISTED;
}

int profiles_find_lacking(struct plan *plan, string_vec *names, struct error *err)
{
	string_vec all = { 0 };
	struct target model;
	struct error ignored;
	if (profile_names(&plan->arena, &all, &ignored) < 0)
		return 0;
	VEC_EACH (name, &all)
		if (profile_is_lacking(plan, *name, &model) &&
		    vec_add(&plan->arena, names, err, *name) < 0)
			return -1;
	return 0;
}
