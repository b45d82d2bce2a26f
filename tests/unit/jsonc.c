#include "tests/unit/unit.h"

#include "import/jsonc.h"

static const struct row {
	const char *text;
	const char *meaning; /* as plain JSON; NULL if it is refused */
	unsigned line;       /* of the fault */
} rows[] = {
	{ "\xef\xbb\xbf{\r\n\"a\": 1 // one\r\n}\r\n", "{\"a\":1}", 0 },
	{ "{\"a\": [1, /* x */ ], // y\n}// z", "{\"a\":[1]}", 0 },
	{ "{ // old Mac\r\"a\": 1\r}", "{\"a\":1}", 0 },
	{ "{\"a\": \"src/**/x,]\", \"b\": \"//\"}", "{\"a\":\"src/**/x,]\",\"b\":\"//\"}", 0 },
	{ "{\"a\": \"\\\"/*\", \"b\": \"\\\\\" /* \" */}", "{\"a\":\"\\\"/*\",\"b\":\"\\\\\"}", 0 },
	{ "{/*/ \"a\": 1 */}", "{}", 0 },
	{ "{\"a\": [,]}", NULL, 1 },
	{ "{\"a\": [1,,]}", NULL, 1 },
	{ "{\"a\": 1/**/2}", NULL, 1 },
	{ "{/*\n\n*/ \"a\": 1\n\"b\": 2}", NULL, 4 },
	{ "{}\n/* open", NULL, 2 },
	{ "{\"a\": 1,\n\"a\": 2}", NULL, 2 },
	{ "{\"a\": \"\\u0000\"}", NULL, 1 },
	{ "{\"a\": \"\\", NULL, 1 },
	{ "[]", NULL, 1 },
	{ "", NULL, 1 },
};

static void comments_and_commas_change_nothing_else(void **state)
{
	(void)state;
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		AUTO_FREE char *text = strdup(row->text);
		struct error err;
		unsigned line = 0;
		json_auto_t *root = jsonc_parse(text, strlen(row->text), &line, &err);
		AUTO_FREE char *meaning = root ? json_dumps(root, JSON_COMPACT) : NULL;
		assert_string_equal(meaning ? meaning : "refused",
				    row->meaning ? row->meaning : "refused");
		assert_int_equal(root ? 0 : line, row->line);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		comments_and_commas_change_nothing_else) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
