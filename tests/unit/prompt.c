/* Which keys count in `warden watch`. A pipe stands for the keyboard. */
#include "tests/unit/unit.h"

#include "shell/warden/watch_prompt.h"

static int keyboard = -1;

static int plug_in(void **state)
{
	(void)state;
	int ends[2];
	if (pipe(ends) < 0 || dup2(ends[0], STDIN_FILENO) < 0)
		return -1;
	keyboard = ends[1];
	return 0;
}

static char type(struct prompt *prompt, const char *keys)
{
	assert_int_equal(write(keyboard, keys, strlen(keys)), strlen(keys));
	return prompt_key(prompt, 0);
}

static void let_time_pass(struct prompt *prompt)
{
	assert_true(prompt_is_deaf(prompt));
	prompt->deaf_until_ms = 1;
}

static void a_new_question_needs_a_still_keyboard(void **state)
{
	(void)state;
	struct prompt prompt = { .active = true };
	prompt_deafen(&prompt);
	assert_int_equal(type(&prompt, "a"), '\0');
	/* Typed in time, and read late. */
	let_time_pass(&prompt);
	assert_int_equal(type(&prompt, "a"), '\0');
	let_time_pass(&prompt);
	assert_int_equal(type(&prompt, ""), '\0');
	assert_int_equal(type(&prompt, "a"), 'a');
}

static void only_a_single_key_answers_and_quitting_always_works(void **state)
{
	(void)state;
	struct prompt prompt = { .active = true };
	assert_int_equal(type(&prompt, "d"), 'd');
	assert_int_equal(type(&prompt, "apt update\n"), '\0');
	assert_int_equal(type(&prompt, "q"), 'q');
	assert_int_equal(type(&prompt, "\3"), 'q');
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_question_needs_a_still_keyboard),
		cmocka_unit_test(only_a_single_key_answers_and_quitting_always_works),
	};
	return cmocka_run_group_tests(tests, plug_in, NULL);
}
