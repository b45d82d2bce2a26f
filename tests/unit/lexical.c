#include "tests/unit/unit.h"

#include "policy/lexical.h"

#include <libconfig.h>

static const struct fault_case {
	const char *name;
	const char *text;
	unsigned line;
	const char *cause;
} faults[] = {
	{ "missing comma", "a = [\n\"x\"\n\"y\" ];", 2, "a comma is missing" },
	{ "missing comma between groups", "a = ( { }\n{ } );", 1, "a comma is missing" },
	{ "joined strings", "a = \"x\" \"y\";", 1, "a comma or a key is missing" },
	{ "open comment", "a = 1;\n/* note\nb = 2;", 2, "comment is never closed" },
	{ "open string", "a = 1;\nb = \"x;\nc = \"y\";", 2, "string is never closed" },
	{ "open group", "a = 1;\nb = {\nc = 1;", 2, "never closed with }" },
	{ "wrong closer", "a = [ 1\n);", 2, "] should close what line 1 opened" },
	{ "curly quotes", "\na = \xe2\x80\x9cx\xe2\x80\x9d;", 2, "a curly quote" },
	{ "curly quotes within", "a = [ \"x\xe2\x80\x9d, \xe2\x80\x9cy\" ];", 1, "a curly quote" },
	{ "single quotes", "a = 'x';", 1, "a single quote" },
	{ "no-break space", "a\xc2\xa0= 1;", 1, "a no-break space" },
	{ "wrapped integer", "a = 4294967297;", 1, "too large" },
	{ "leading zero", "a = 010;", 1, "leading zero" },
	{ "two points", "a = 1.5.0;", 1, "not a number" },
	{ "unit", "a = 2G;", 1, "not a number" },
	{ "bare word", "a = strict;", 1, "strict is not a value" },
	{ "YAML", "network:\n  allow:\n    - x", 1, "YAML" },
	{ "YAML document", "---\na: 1", 1, "YAML" },
	{ "JSON", "\n{ \"a\": 1 }", 2, "JSON" },
	{ "TOML", "[network]\n", 1, "TOML" },
	{ "include", "@include \"/tmp\"\n", 1, "@include" },
	{ "dotted key", "network.allow = 1;", 1, "has a dot" },
	{ "escaped NUL", "a = \"x\\x00y\";", 1, "NUL" },
	{ "no value", "a = 1;\nb =\n", 2, "no value" },
	{ "too deep", "a = ((((((((( 1 )))))))));", 1, "nested more than 8" },
};

static void test_faults_are_named_at_their_line(void **state)
{
	(void)state;
	for (const struct fault_case *row = faults; row < faults + ARRAY_SIZE(faults); row++) {
		AUTO_FREE char *text = strdup(row->text);
		struct error err = { 0 };
		unsigned line = 0;
		if (lexical_check(text, strlen(text), &line, &err) == 0 || line != row->line ||
		    !strstr(err.cause, row->cause))
			fail_msg("%s: line %u: %s", row->name, line, err.cause);
	}
}

/* Returns TEXT as libconfig prints it after the check, or NULL if either refuses it. */
static char *parsed(const char *text, bool *checked)
{
	AUTO_FREE char *copy = strdup(text);
	struct error err;
	unsigned line = 0;
	*checked = lexical_check(copy, strlen(copy), &line, &err) == 0;
	__attribute__((cleanup(config_destroy))) config_t config = { 0 };
	config_init(&config);
	if (!*checked || !config_read_string(&config, copy))
		return NULL;
	char *printed = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&printed, &size);
	config_write(&config, out);
	fclose(out);
	return printed;
}

static void test_harmless_spellings_mean_the_same(void **state)
{
	(void)state;
	static const char *const spellings[] = {
		"\357\273\277a = [ \"x\", \"/*#\" ];\nb = 0;\n",
		"a = [ \"x\", \"/*#\" ];\r\nb = 0;\r\n",
		"# note\ra = [ \"x\", \"/*#\" ];\rb = 0;\r",
		"a = [ \"x\", \"/*#\", ];\nb = 0;\n",
		"a = ( \"x\", \"/*#\", /* more */ );\nb = 0; # no newline",
		"a:[\"x\",\"/*#\"] b=0 // \"",
	};
	bool checked = false;
	AUTO_FREE char *clean = parsed("a = [ \"x\", \"/*#\" ];\nb = 0;\n", &checked);
	assert_non_null(strstr(clean, "\"/*#\""));
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		AUTO_FREE char *other = parsed(spellings[i], &checked);
		assert_non_null(other);
		assert_string_equal(other, clean);
	}
}

static void test_utf16_is_refused(void **state)
{
	(void)state;
	char text[] = "\xff\xfe"
		      "a\0=\0";
	struct error err;
	unsigned line = 0;
	assert_int_equal(lexical_check(text, sizeof(text) - 1, &line, &err), -1);
	assert_non_null(strstr(err.cause, "UTF-16"));
}

/* So nobody is ever told just "syntax error". */
static void test_what_passes_the_check_parses(void **state)
{
	(void)state;
	static const char *const tokens[] = { "=", "=", ";", ",",     "[",     "]",  "(",
					      ")", "{", "}", "\"s\"", "\"s\"", "12", "true" };
	unsigned seed = 1;
	int passed = 0;
	for (int round = 0; round < 200000; round++) {
		char text[256] = "k = ";
		for (unsigned i = 0, count = pick(&seed, 8); i < count; i++) {
			size_t used = strlen(text);
			unsigned choice = pick(&seed, ARRAY_SIZE(tokens) + 2);
			if (choice < ARRAY_SIZE(tokens))
				snprintf(text + used, sizeof(text) - used, "%s ", tokens[choice]);
			else
				snprintf(text + used, sizeof(text) - used, "k%u = ", i);
		}
		bool checked = false;
		AUTO_FREE char *printed = parsed(text, &checked);
		if (checked && !printed)
			fail_msg("libconfig refuses: %s", text);
		passed += checked;
	}
	assert_true(passed > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_faults_are_named_at_their_line),
		cmocka_unit_test(test_harmless_spellings_mean_the_same),
		cmocka_unit_test(test_utf16_is_refused),
		cmocka_unit_test(test_what_passes_the_check_parses),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
