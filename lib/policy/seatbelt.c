/* The keys under `seatbelt`. */
#include "policy/keys.h"

#include <string.h>

#define SERVICE_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@"
#define SERVICE_MAX_LENGTH 127

static int check_profile(struct setting *value, const struct key_context *context,
			 struct error *err)
{
	static const char *const shipped[] = { "restrictive", "permissive" };
	for (size_t i = 0; i < ARRAY_SIZE(shipped); i++) {
		if (strcasecmp(value->text, shipped[i]) == 0) {
			value->text = shipped[i];
			return 0;
		}
	}
	if (!strchr(value->text, '/'))
		return fail(err, "write \"restrictive\", \"permissive\" or the path of a file",
			    "there is no profile \"%s\"", value->text);
	return key_check_path(value, context, err);
}

static int check_service(struct setting *value, const struct key_context *context,
			 struct error *err)
{
	(void)context;
	size_t length = strspn(value->text, SERVICE_BYTES);
	const char *rest = value->text + length;
	if (length == 0 || length > SERVICE_MAX_LENGTH || (*rest && strcmp(rest, "*") != 0))
		return fail(err, "write a name such as com.apple.trustd.agent; a * may end it",
			    "\"%s\" is not the name of a Mach service", value->text);
	return 0;
}

const struct policy_key seatbelt_keys[] = {
	{ "seatbelt.profile", KEY_TEXT, .fallback = "restrictive", .check = check_profile },
	{ "seatbelt.mach_services", KEY_LIST, .check = check_service },
	{ 0 },
};
