#include "plan/git/relative.h"

#include "base/path.h"
#include "base/text.h"
#include "plan/git/findings.h"

#include <limits.h>
#include <string.h>

int git_relative_add_one(struct git_relative *relative, git_hooks_vec *list, struct arena *arena,
			 struct git_hooks hooks, struct error *err)
{
	char path[PATH_MAX];
	if (hooks.written[0] == '/' || text_format(path, sizeof(path), "/%s", hooks.written) < 0)
		return 0;
	if (!path_clean(path))
		text_cut(path, sizeof(path), "%s", hooks.written);
	if (!path[1])
		return 0;
	VEC_EACH (known, list)
		if (known->is_program == hooks.is_program && strcmp(known->written, path) == 0)
			return 0;
	if (list->count == GIT_RELATIVE_LIMIT) {
		relative->incomplete = true;
		return 0;
	}
	hooks.written = arena_copy(arena, path, err);
	return hooks.written ? vec_add(arena, list, err, hooks) : -1;
}

int git_relative_add(struct git_relative *relative, struct arena *arena,
		     const struct git_survey *survey, struct error *err)
{
	for (size_t i = 0; i < survey->hooks.count; i++)
		if (git_relative_add_one(relative,
					 i < survey->own_hooks ? &relative->own : &relative->global,
					 arena, survey->hooks.items[i], err) < 0)
			return -1;
	return 0;
}
