/* What routes add to a plan: their hosts, their placeholders, and trust in the sandbox's CA. */
#include "plan/container.h"
#include "plan/in_place.h"
#include "plan/network.h"
#include "plan/resolve.h"

#include <string.h>
#include <sys/stat.h>

#define PLACEHOLDER "warden-placeholder"
#define CERTIFICATE_FILE RUN_DIR "/ca.pem"

/* Debian's, Fedora's, SUSE's and that of macOS. */
static const char *const system_bundles[] = { "/etc/ssl/certs/ca-certificates.crt",
					      "/etc/pki/tls/certs/ca-bundle.crt",
					      "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem", NULL };
static const char *const java_stores[] = { "/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts",
					   NULL };

static int add_trust_file(struct plan *plan, const char *path, enum trust_form form,
			  struct error *err)
{
	struct trust_file file = { in_place_path(plan, path, err), form };
	if (!file.path || vec_add(&plan->arena, &plan->network->trust_files, err, file) < 0)
		return -1;
	return plan_add_file(plan, file.path, "", 0, 0444, "the sandbox's CA", err);
}

/* Sets *SOURCE to the first of PATHS that the host has, if any, and stands in for it. */
static int replace_store(struct plan *plan, const char *const *paths, enum trust_form form,
			 const char **source, struct error *err)
{
	for (; *paths; paths++) {
		struct resolved found;
		if (resolve_path(plan, *paths, &found, err) < 0)
			return -1;
		if (found.presence != PRESENT || !S_ISREG(found.mode) || found.hostile)
			continue;
		*source = found.path;
		bool shown = plan->in_place || (form == TRUST_BUNDLE && container_image(plan)) ||
			     plan_shows_host(plan_lookup(plan, found.path));
		return shown ? add_trust_file(plan, found.path, form, err) : 0;
	}
	return 0;
}

/* The first two serve programs with a bundle of their own. Only a stage needs the rest. */
static int name_bundle(struct plan *plan, struct error *err)
{
	static const char *const names[] = { "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE",
					     "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
					     "CARGO_HTTP_CAINFO" };
	const char *path = in_place_path(plan, plan->network->system_bundle, err);
	for (size_t i = 0; i < (plan->in_place ? ARRAY_SIZE(names) : 2); i++)
		if (!path || plan_add_variable(plan, names[i], path, err) < 0)
			return -1;
	return 0;
}

static int add_trust(struct plan *plan, struct error *err)
{
	struct network_plan *network = plan->network;
	const char *alone = in_place_path(plan, CERTIFICATE_FILE, err);
	if (!alone || add_trust_file(plan, CERTIFICATE_FILE, TRUST_ALONE, err) < 0 ||
	    replace_store(plan, system_bundles, TRUST_BUNDLE, &network->system_bundle, err) < 0 ||
	    (!plan->in_place &&
	     replace_store(plan, java_stores, TRUST_JAVA, &network->java_store, err) < 0) ||
	    plan_add_variable(plan, "NODE_EXTRA_CA_CERTS", alone, err) < 0)
		return -1;
	if (!network->system_bundle)
		return fail(err, "install ca-certificates",
			    "routes need the host's trusted certificates, %s", system_bundles[0]);
	return name_bundle(plan, err);
}

static const struct setting *find_secret(const struct plan *plan, const char *id)
{
	VEC_EACH (secret, settings_list(&plan->policy.values, "secrets"))
		if (strcmp(secret->text, id) == 0)
			return secret;
	return NULL;
}

static int check_secrets(const struct plan *plan, struct error *err)
{
	VEC_EACH (secret, settings_list(&plan->policy.values, "secrets"))
		if (find_secret(plan, secret->text) != secret)
			return fail(err, "keep one", "%s: the secret %s is defined twice",
				    origin_text(&secret->origin).text, secret->text);
	return 0;
}

static int use_secret(struct plan *plan, const struct route *route, struct error *err)
{
	const struct setting *secret = find_secret(plan, route->secret);
	if (!secret)
		return fail(err, "give the id of an entry of secrets, never the secret itself",
			    "%s: the route's secret is not defined", route->origin);
	if (settings_get(secret->fields, "env") && plan->policy.use != POLICY_EXEC)
		return fail(
			err, "use file or command",
			"%s: the secret %s comes from a variable, which only \"warden exec\" has",
			origin_text(&secret->origin).text, secret->text);
	VEC_EACH (used, &plan->network->secrets)
		if (used->fields == secret->fields)
			return 0;
	return vec_add(&plan->arena, &plan->network->secrets, err, *secret);
}

/* The entry by which a connection that is not the route's could reach its server, or NULL. */
static const char *find_way_round(const struct network_rules *rules, const struct route *route)
{
	if (strcmp(rules->unlisted, "log") == 0)
		return "unlisted = \"log\"";
	VEC_EACH (rule, &rules->allow) {
		struct address address;
		bool same_port = rule->port == route->target.port || rule->port == PORT_ANY ||
				 (rule->port == PORT_NONE && route->target.port == PORT_HTTPS);
		bool own = strcmp(rule->host, route->target.host) == 0;
		if (own ? rule->port != route->target.port && rule->port != PORT_NONE
			: same_port && (strcmp(rule->host, "*") == 0 ||
					address_parse(rule->host, &address)))
			return rule->text;
	}
	return NULL;
}

static int warn_of_route(struct plan *plan, const struct route *route, struct error *err)
{
	const struct network_rules *rules = &plan->network->rules;
	struct target_text name = target_text(&route->target);
	struct decision decision = network_decide(rules, &route->target);
	if (decision.reason == REASON_DENIED)
		return plan_warn(plan, NULL, err, "the route to %s (%s) is denied by \"%s\" (%s)",
				 name.text, route->origin, decision.rule->text,
				 decision.rule->origin);
	const char *way = find_way_round(rules, route);
	if (!way || (route->methods.count == 0 && route->paths.count == 0))
		return 0;
	return plan_warn(
		plan, NULL, err,
		"the methods and paths of the route to %s (%s) do not hold for what reaches "
		"that server by its address or another port, as %s may allow; no secret "
		"goes that way",
		name.text, route->origin, way);
}

static int allow_routes(struct plan *plan, struct error *err)
{
	struct network_plan *network = plan->network;
	VEC_EACH (route, &network->routes)
		if ((route->secret && use_secret(plan, route, err) < 0) ||
		    warn_of_route(plan, route, err) < 0)
			return -1;
	VEC_EACH (route, &network->routes)
		if (host_rules_add(&plan->arena, &network->rules.allow,
				   target_text(&route->target).text, ROUTE_RULE, route->origin,
				   err) < 0)
			return -1;
	host_rules_sort(&network->rules.allow);
	VEC_EACH (route, settings_list(&plan->policy.values, "routes")) {
		const char *name = settings_text(route->fields, "placeholder");
		if (name && plan_add_variable(plan, name, PLACEHOLDER, err) < 0)
			return -1;
	}
	return 0;
}

int network_plan_routes(struct plan *plan, struct error *err)
{
	route_vec *routes = &plan->network->routes;
	json_auto_t *list = routes_describe(&plan->policy);
	if (routes_from_json(&plan->arena, list, routes, err) < 0 || check_secrets(plan, err) < 0)
		return -1;
	if (routes->count > 0 && plan->one_shot && plan->policy.use == POLICY_ACCOUNT)
		return fail(
			err, "set require_pam = true, and log in through PAM",
			"%s: a one-shot login can have no routes, as its proxy runs as the account",
			routes->items[0].origin);
	if (routes->count == 0)
		return 0;
	return allow_routes(plan, err) < 0 ? -1 : add_trust(plan, err);
}
