#include "helper/guard/git_steps.h"
#include "helper/guard/git_mounts.h"

#include <err.h>
#include <string.h>

static const struct git_step *find_step(const char *command)
{
	const struct git_step *const tables[] = { git_aside_steps, git_clone_steps,
						  git_unsaved_steps, git_worktree_steps };
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct git_step *step = tables[i]; step->command; step++)
			if (strcmp(step->command, command) == 0)
				return step;
	return NULL;
}

int git_take_steps(const struct guard *guard, const char *paths_file, const struct git_line *line,
		   bool inner)
{
	const struct git_step *step = find_step(line->command);
	if (!step)
		return GO_ON;
	AUTO_ARENA struct arena arena = { 0 };
	struct git_call call = { guard,
				 { .arena = &arena, .program = guard->real, .line = line },
				 inner };
	struct git_options *options = &call.query.options;
	git_load_protection(&call.query, paths_file);
	if (git_options_parse(options, &arena, line->words, step->shorts, step->longs) < 0)
		errx(EXIT_REFUSED, "out of memory");
	return options->has[HELP] || options->has[HARMLESS] ? GO_ON : step->take(&call);
}
