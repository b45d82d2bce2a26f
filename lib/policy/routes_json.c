/* Routes from policy to JSON, and from there to the form in which they decide. */
#include "policy/policy.h"
#include "policy/routes.h"
#include "sys/json_text.h"

#include <string.h>

static json_t *describe_words(const struct settings *fields, const char *key)
{
	json_t *list = json_array();
	VEC_EACH (word, settings_list(fields, key))
		list = json_append(list, json_string(word->text));
	return list;
}

static json_t *describe_route(const struct setting *route)
{
	const struct settings *fields = route->fields;
	const char *secret = settings_text(fields, "secret");
	const char *header = settings_text(fields, "header");
	const char *value = settings_text(fields, "value");
	const char *user = settings_text(fields, "basic_user");
	if (secret && !header)
		header = "Authorization";
	if (secret && !value && !user)
		value = strcasecmp(header, "Authorization") == 0 ? "Bearer " SECRET_MARK
								 : SECRET_MARK;
	return json_pack("{ss so so so ss* ss* ss* ss*}", "host", route->text, "origin",
			 json_text(origin_text(&route->origin).text), "methods",
			 describe_words(fields, "methods"), "paths",
			 describe_words(fields, "paths"), "secret", secret, "header", header,
			 "value", value, "basic_user", user);
}

json_t *routes_describe(const struct policy *policy)
{
	json_auto_t *list = json_array();
	if (!settings_is(&policy->values, "network.mode", "proxy"))
		return take_ptr(&list);
	VEC_EACH (route, settings_list(&policy->values, "routes"))
		if (json_array_append_new(list, describe_route(route)) < 0)
			return NULL;
	return take_ptr(&list);
}

/* *COPY is NULL if TEXT is no string. */
static int copy_text(struct arena *arena, json_t *text, const char **copy, struct error *err)
{
	*copy = json_is_string(text) ? arena_copy(arena, json_string_value(text), err) : NULL;
	return json_is_string(text) && !*copy ? -1 : 0;
}

static int copy_words(struct arena *arena, json_t *list, string_vec *words, struct error *err)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *word = NULL;
		if (copy_text(arena, json_array_get(list, i), &word, err) < 0 ||
		    vec_add(arena, words, err, word) < 0)
			return -1;
	}
	return 0;
}

static int read_route(struct arena *arena, json_t *item, struct route *route, struct error *err)
{
	const char *host = json_string_value(json_object_get(item, "host"));
	if (!host)
		return fail(err, NO_REMEDY, "a route has no host");
	if (target_parse(host, strlen(host), &route->target, err) < 0 ||
	    copy_text(arena, json_object_get(item, "origin"), &route->origin, err) < 0 ||
	    copy_text(arena, json_object_get(item, "secret"), &route->secret, err) < 0 ||
	    copy_text(arena, json_object_get(item, "header"), &route->header, err) < 0 ||
	    copy_text(arena, json_object_get(item, "value"), &route->value, err) < 0 ||
	    copy_text(arena, json_object_get(item, "basic_user"), &route->basic_user, err) < 0 ||
	    copy_words(arena, json_object_get(item, "methods"), &route->methods, err) < 0)
		return -1;
	return copy_words(arena, json_object_get(item, "paths"), &route->paths, err);
}

int routes_from_json(struct arena *arena, json_t *list, route_vec *routes, struct error *err)
{
	if (!json_is_array(list))
		return fail(err, NO_REMEDY, "cannot read the routes");
	for (size_t i = 0; i < json_array_size(list); i++) {
		struct route route = { 0 };
		if (read_route(arena, json_array_get(list, i), &route, err) < 0 ||
		    vec_add(arena, routes, err, route) < 0)
			return -1;
	}
	return 0;
}
