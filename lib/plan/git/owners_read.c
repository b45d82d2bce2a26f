/* Runs with the owner's rights. No text of the settings leaves here but the names of files. */
#include "plan/git/owners.h"

#include "base/file.h"
#include "plan/git/files.h"
#include "plan/git/settings.h"

#include <stdio.h>

static void put(FILE *out, enum git_owner_line kind, const char *text)
{
	fprintf(out, "%c%s%c", kind, text, '\0');
}

/* The planner may be unable to follow a link that is in the home. */
static int put_ways(struct git_survey *survey, const string_vec *paths, enum git_owner_line kind,
		    FILE *out)
{
	VEC_EACH (path, paths) {
		string_vec ways = { 0 };
		struct stat st;
		struct resolved found;
		if (resolve_path(survey->plan, *path, &found, survey->err) < 0 ||
		    resolved_add_ways(survey->plan, &found, &ways, survey->err) < 0)
			return -1;
		ways.count -= found.presence == BLOCKED;
		/* Not /dev/null, which is written all the time. */
		VEC_EACH (way, &ways)
			if (lstat(*way, &st) < 0 || !(S_ISCHR(st.st_mode) || S_ISFIFO(st.st_mode)))
				put(out, kind, *way);
	}
	return 0;
}

static int read_file(struct git_survey *survey)
{
	return git_settings_read(survey, survey->project);
}

static int put_all(struct git_survey *survey, int (*read)(struct git_survey *survey), FILE *out)
{
	put(out, GIT_OWNER_HOME, survey->plan->policy.account.home);
	if (git_attempt(survey, read) < 0 ||
	    put_ways(survey, &survey->configs, GIT_OWNER_READ, out) < 0)
		return -1;
	size_t absolute = 0;
	VEC_EACH (hooks, &survey->hooks)
		if (hooks->written[0] == '/')
			survey->hooks.items[absolute++] = *hooks;
		else
			put(out, hooks->is_program ? GIT_OWNER_PROGRAM : GIT_OWNER_HOOKS,
			    hooks->written);
	survey->hooks.count = absolute;
	if (vec_add(&survey->plan->arena, &survey->trees, survey->err,
		    (struct git_tree){ "/", NULL }) < 0 ||
	    git_attempt(survey, git_settings_find_hooks) < 0)
		return -1;
	if (survey->incomplete)
		put(out, GIT_OWNER_INCOMPLETE, "");
	return put_ways(survey, &survey->obeyed, GIT_OWNER_OBEYED, out);
}

int git_owner_describe(const struct account *owner, const char *file, struct error *err)
{
	AUTO_FREE char *lines = NULL;
	size_t size = 0;
	AUTO_PLAN struct plan *plan = allocate(sizeof(*plan), err);
	FILE *out = plan ? open_memstream(&lines, &size) : NULL;
	if (!out)
		return fail_memory(err);
	/* As if the owner had run `warden exec`. */
	plan->policy = (struct policy){ .account = *owner, .use = POLICY_EXEC };
	struct git_survey survey = { plan, err, .project = file ?: "/" };
	int result = put_all(&survey, file ? read_file : git_settings_read_global, out);
	if (ferror(out) | fclose(out))
		return fail_memory(err);
	return result < 0 ? -1 : file_seal(lines, size, err);
}
