/* Which content of a file that the sandbox has written can run a program. */
#include "traps/content.h"

#include <string.h>

#include "unit.h"

static void git_loses_only_what_runs_a_program(void **state)
{
	(void)state;
	static const struct {
		const char *text;
		const char *clean; /* NULL: none of it is kept */
	} cases[] = {
		{ "", "" },
		{ "[core]\n\tbare = false # fsmonitor = x\n",
		  "[core]\n\tbare = false # fsmonitor = x\n" },
		{ "[core]\nfsmonitor = true\n", "[core]\nfsmonitor = true\n" },
		{ "[core]\nFSMonitor = ./x\nbare\n", "[core]\n\nbare\n" },
		{ "\xef\xbb\xbf[core]\r\npager=x\r\nbare=0\r\n", "[core]\r\n\nbare=0\r\n" },
		{ "[a][core]pager=x", "[a][core]" },
		{ "[core]pager=\"x\\\nbare = 1\"\nb=2", "[core]\nb=2" },
		{ "[user]name=\"a;\\\n[core]pager=x\"", "[user]name=\"a;\\\n[core]pager=x\"" },
		{ "[user]name=a#\\\n[core]pager=x", "[user]name=a#\\\n[core]" },
		{ "[user]name=a\\\\\n[core]pager=x", "[user]name=a\\\\\n[core]" },
		{ "[filter \"a\\\"]\"]clean=x\nrequired", "[filter \"a\\\"]\"]\nrequired" },
		{ "[filter.a]smudge=x", "[filter.a]" },
		{ "[includeIf \"gitdir:/\"]path=x", "[includeIf \"gitdir:/\"]" },
		{ "[hook \"a\"]command=x\nevent=pre-commit", "[hook \"a\"]\nevent=pre-commit" },
		{ "[core]hooksPath=:(optional)x", "[core]" },
		{ "[core]worktree=../a\nWorkTree=../b", "[core]worktree=../a\n" },
		{ "pager=x", NULL },
		{ "[core]a b=\\\npager=x", NULL },
		{ "[core\n]pager=x", NULL },
		{ "[core \"a", NULL },
		{ "[user]name=\"a\n", NULL },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *clean = NULL;
		size_t size = 0;
		FILE *out = open_memstream(&clean, &size);
		int removed =
			content_clean_git_config(cases[i].text, strlen(cases[i].text), "../a", out);
		assert_int_equal(fclose(out), 0);
		if (!cases[i].clean) {
			assert_int_equal(removed, -1);
			continue;
		}
		assert_string_equal(clean, cases[i].clean);
		assert_int_equal(removed > 0, strcmp(cases[i].text, clean) != 0);
	}
	static const char hidden[] = "#\0\n[core]pager=x";
	assert_int_equal(content_clean_git_config(hidden, sizeof(hidden) - 1, NULL, stdout), -1);
}

static void a_stopped_rebase_runs_no_program(void **state)
{
	(void)state;
	static const struct {
		int (*clean)(const char *text, size_t size, FILE *out);
		const char *text;
		int removed;
	} cases[] = {
		{ content_clean_rebase_list, "pick 1 exec\n# x, exec\n\nedit 2", 0 },
		{ content_clean_rebase_list, "exec a\n\t x\tb\r\npick 1\nx c", 3 },
		{ content_check_strategy, "ort\n", 0 },
		{ content_check_strategy, "ort/x\n", -1 },
		{ content_check_strategy, "", -1 },
		{ content_check_pick_options,
		  "[options]\n\tstrategy = ort\n\tstrategy-option = a\n", 0 },
		{ content_check_pick_options, "[options]\n\tstrategy = ort\\\n/x\n", -1 },
		{ content_check_pick_options, "[options]Strategy=a/b", -1 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		FILE *out = tmpfile();
		assert_non_null(out);
		if (cases[i].clean(cases[i].text, strlen(cases[i].text), out) != cases[i].removed)
			fail_msg("wrong of %s", cases[i].text);
		assert_int_equal(fclose(out), 0);
	}
}

static void choices_have_only_the_listed_keys(void **state)
{
	(void)state;
	static const struct {
		const char *text;
		bool harmless;
	} cases[] = {
		{ " \r\n", true },
		{ "\xef\xbb\xbf{\"model\": \"a\",\r\n\"permissions\": {\"allow\": [\"x\"]}}",
		  true },
		{ "{\"hooks\": {}}", false },
		{ "{\"\\u0068ooks\": {}}", false },
		{ "{\"mode\": 1}", false },
		{ "{\"permissions\": {\"defaultMode\": \"bypassPermissions\"}}", false },
		{ "{\"permissions\": 1}", false },
		{ "{\"permissions\": {\"x\": 1}, \"permissions\": {}}", false },
		{ "{} {\"hooks\": {}}", false },
		{ "// a\n{}", false },
		{ "[]", false },
	};
	struct setting words[] = { { .text = "model" }, { .text = "permissions.allow" } };
	setting_vec keys = { words, ARRAY_SIZE(words), ARRAY_SIZE(words) };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (content_is_choices(cases[i].text, strlen(cases[i].text), &keys) !=
		    cases[i].harmless)
			fail_msg("wrong of %s", cases[i].text);
}

static void a_symbolic_ref_stays_in_refs(void **state)
{
	(void)state;
	static const char *const harmless[] = { "",
						"0123abcd\n",
						"ref: refs/heads/a.b\n",
						"ref:\t refs/x",
						"ref: HEAD\n",
						"ref: refs/heads/.invalid" };
	static const char *const astray[] = {
		"ref: x/y\n",   "ref:config",    "ref: refs/../config\n",
		"ref: /refs/x", "ref: HEAD/x\n", "ref: refs/.a.warden-aside"
	};
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		assert_true(content_ref_is_in_refs(harmless[i]));
	for (size_t i = 0; i < ARRAY_SIZE(astray); i++)
		assert_false(content_ref_is_in_refs(astray[i]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(git_loses_only_what_runs_a_program),
		cmocka_unit_test(a_stopped_rebase_runs_no_program),
		cmocka_unit_test(choices_have_only_the_listed_keys),
		cmocka_unit_test(a_symbolic_ref_stays_in_refs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
