#include "helper/guard/git_rules.h"

#include "helper/guard/git_commands.h"

#include <fnmatch.h>
#include <string.h>

/* Git itself refuses an alias that leads back to itself. */
#define ALIAS_DEPTH 8

static const struct git_refusal sets_alias = {
	"an alias or help.autocorrect given for one command hides what it does",
	"write the command out",
};
static const struct git_refusal sets_hooks = {
	"setting core.hooksPath for one command skips the repository's hooks",
	"fix what the hooks report, and run it without that setting",
};
static const struct git_refusal includes = {
	"a file that is included for one command hides what it sets",
	"give each setting with -c",
};
static const struct git_refusal sets_push = {
	"a remote's push or mirror setting can force a push that the command line does not show",
	"name the branches to push",
};

static const struct {
	const char *pattern;
	const struct git_refusal *refusal;
} settings[] = {
	{ "alias.*", &sets_alias },        { "help.autocorrect", &sets_alias },
	{ "core.hooksPath", &sets_hooks }, { "include.path", &includes },
	{ "includeIf.*", &includes },      { "remote.*.push", &sets_push },
	{ "remote.*.mirror", &sets_push },
};

static const struct git_refusal *judge_at_depth(const struct git_judge *judge, char **argv,
						unsigned depth);

static size_t count_words(char *const *words)
{
	size_t count = 0;
	while (words && words[count])
		count++;
	return count;
}

/* "git", LINE's global options, FIRST and SECOND, as one argv. NULL if out of memory. */
static char **join(struct arena *arena, const struct git_line *line, char *const *first,
		   char *const *second)
{
	size_t most = line->global_count + count_words(first) + count_words(second) + 2;
	struct error ignored;
	char **argv = arena_alloc(arena, most * sizeof(*argv), &ignored);
	if (!argv)
		return NULL;
	char **out = argv;
	*out++ = "git";
	for (size_t i = 0; i < line->global_count; i++)
		*out++ = line->globals[i];
	while (*first)
		*out++ = *first++;
	while (second && *second)
		*out++ = *second++;
	return argv;
}

char *git_ask(const struct git_judge *judge, const struct git_line *line,
	      const char *const *question, char *const *more)
{
	char **argv = join(judge->arena, line, (char *const *)question, more);
	return argv ? judge->ask(judge->arena, argv, judge->context) : NULL;
}

const struct git_refusal *git_judge_setting(const char *setting)
{
	AUTO_FREE char *key = strndup(setting, strcspn(setting, "="));
	if (!key)
		return &git_out_of_memory;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (fnmatch(settings[i].pattern, key, FNM_CASEFOLD) == 0)
			return settings[i].refusal;
	return NULL;
}

/* Judges one command of an alias, with ARGUMENTS after it. In a SHELL alias it need not be git. */
static const struct git_refusal *judge_expansion(const struct git_judge *judge,
						 const struct git_line *line, char *text,
						 bool shell, char *const *arguments, unsigned depth)
{
	struct error ignored;
	char **words = arena_alloc(judge->arena, (strlen(text) + 1) * sizeof(*words), &ignored);
	if (!words)
		return &git_out_of_memory;
	if (git_split_words(text, words) == 0 || (shell && strcmp(words[0], "git") != 0))
		return NULL;
	char **argv = join(judge->arena, line, words + shell, arguments);
	return argv ? judge_at_depth(judge, argv, depth + 1) : &git_out_of_memory;
}

static const struct git_refusal *judge_alias(const struct git_judge *judge,
					     const struct git_line *line, unsigned depth)
{
	static const char *const get[] = { "config", "--get", NULL };
	struct error ignored;
	char *key = arena_format(judge->arena, &ignored, "alias.%s", line->command);
	if (!key)
		return &git_out_of_memory;
	char *text = git_ask(judge, line, get, (char *[]){ key, NULL });
	if (!text)
		return NULL;
	if (text[0] != '!')
		return judge_expansion(judge, line, text, false, line->words + 1, depth);

	/* The git in a shell alias never reaches the launcher. This is no shell parser: it finds
	 * the plain commands, and gives the arguments to the last. */
	const struct git_refusal *refusal = NULL;
	for (text++; text && !refusal;) {
		char *command = strsep(&text, ";&|(){}\n");
		refusal = judge_expansion(judge, line, command, true, text ? NULL : line->words + 1,
					  depth);
	}
	return refusal;
}

static const struct git_refusal *judge_at_depth(const struct git_judge *judge, char **argv,
						unsigned depth)
{
	struct git_line line = git_line_split(argv);
	if (!line.command)
		return NULL;
	const struct git_refusal *refusal = NULL;
	for (size_t i = 0; i < line.global_count && !refusal; i++) {
		const char *setting = git_line_setting(&line, i);
		refusal = setting ? git_judge_setting(setting) : NULL;
	}
	if (refusal || git_judge_command(judge, &line, &refusal))
		return refusal;
	return git_line_is_plain(&line) || depth >= ALIAS_DEPTH ? NULL
								: judge_alias(judge, &line, depth);
}

const struct git_refusal *git_judge_line(const struct git_judge *judge, char **argv)
{
	return judge_at_depth(judge, argv, 0);
}
