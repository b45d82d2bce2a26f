/* The settings of other sandboxes, which `warden import` may find in a project. */
#include "tests/fuzz/fuzz.h"

#include "import/import.h"
#include "import/jsonc.h"
#include "policy/lexical.h"

#include <libconfig.h>

FUZZ(jsonc)
{
	struct error err;
	unsigned line = 0;
	char *text = input_text(input);
	size_t size = strlen(text);
	json_auto_t *plain = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
	json_auto_t *stripped = jsonc_parse(text, size, &line, &err);
	/* Nothing in a string is taken for a comment. */
	REQUIRE(!json_is_object(plain) || json_equal(plain, stripped));
	if (stripped)
		return;
	REQUIRE(line >= 1 && line <= size + 1);
	require_printable(err.cause);
}

/* Whatever the settings hold stays in a string or a comment of the policy. */
static void require_sound(const char *policy)
{
	struct error err;
	unsigned line = 0;
	AUTO_FREE char *text = strdup(policy);
	REQUIRE(text && lexical_check(text, strlen(text), &line, &err) == 0);
	config_t config;
	config_init(&config);
	REQUIRE(config_read_string(&config, text) == CONFIG_TRUE);
	config_destroy(&config);
}

FUZZ(import)
{
	static const struct account account = { "agent", "/home/agent", "/bin/sh", 1000, 1000 };
	AUTO_FREE char *here = getcwd(NULL, 0);
	struct import_request request = { "settings.json", NULL, &account, here,
					  input_byte(input) & 1 };
	struct imported result = { 0 };
	struct error err;
	char *text = input_text(input);
	REQUIRE(here);
	if (import_settings(&request, text, strlen(text), &result, &err) == 0) {
		require_sound(result.policy);
		VEC_EACH (note, &result.notes)
			require_printable(*note);
	}
	arena_free(&result.arena);
}
