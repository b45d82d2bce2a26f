#include "tests/unit/unit.h"

#include "sys/session.h"

static const struct {
	const char *entry;
	bool login;
	bool exec;
} rows[] = {
	{ "PATH=/bin", true, true },
	{ "LC_TIME=C", true, true },
	{ "SSH_CONNECTION=::1 1 ::1 22", true, true },
	{ "EDITOR=vi", false, true },
	{ "LD_PRELOAD=/tmp/x.so", false, true },
	{ "PWD=/srv", false, true },
	{ "GIT_AUTHOR_NAME=A", false, true },
	{ "KEYBOARD=us", false, true },
	{ "TOKENIZERS_PARALLELISM=false", false, true },
	{ "DATABASE_URL=postgres://app@db:5432/app", false, true },
	{ "DATABASE_URL=postgres://app:pw@db/app", false, false },
	{ "DOPPLER_TOKEN=x", false, false },
	{ "GH_TOKEN=x", false, false },
	{ "AWS_ACCESS_KEY_ID=x", false, false },
	{ "AWS_SECRET_ACCESS_KEY=x", false, false },
	{ "GOOGLE_APPLICATION_CREDENTIALS=/x", false, false },
	{ "ANTHROPIC_API_KEY=x", false, false },
	{ "PGPASSWORD=x", false, false },
	{ "MYSQL_PWD=x", false, false },
	{ "npm_config__authToken=x", false, false },
	{ "SSH_AUTH_SOCK=/tmp/agent", false, false },
	{ "INNOCENT=ghp_0123456789abcdef", false, false },
	{ "no equals sign", false, false },
	{ "PASSED_TOKEN=x", true, true },
	{ "APP_SECRET=x", true, true },
};

static void test_what_enters(void **state)
{
	(void)state;
	char records[] = "shell=/bin/sh\0pass=PASSED_TOKEN\0pass=APP_*";
	struct session session = { records, sizeof(records) };
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (session_keeps(&session, ENVIRONMENT_LOGIN, rows[i].entry) != rows[i].login ||
		    session_keeps(&session, ENVIRONMENT_EXEC, rows[i].entry) != rows[i].exec)
			fail_msg("%s", rows[i].entry);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_what_enters) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
