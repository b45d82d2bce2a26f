/* Runs with the owner's rights. No text of the settings leaves here but the names of files. */
#include "plan/git/owners.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/git/files.h"
#include "plan/git/settings.h"
#include "plan/git/survey.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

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

/* Of the work tree PROJECT. Unlike a whole survey, this follows nothing else in that tree. */
static int read_repository(struct git_survey *survey)
{
	const char *dir = git_join(survey, survey->project, ".git");
	if (!dir)
		return -1;
	/* A missing one is watched for, but not where someone else could make it again and again.
	 */
	if (git_is_foreign(survey, file_access(dir, F_OK) == 0 ? dir : survey->project))
		return 0;
	AUTO_FREE char *link = git_read(survey, "", dir, GIT_FILE_LIMIT);
	if (link && text_starts_with(link, "gitdir: "))
		dir = git_join(survey, survey->project, link + strlen("gitdir: "));
	AUTO_FREE char *way =
		link && dir ? git_read(survey, dir, "commondir", GIT_FILE_LIMIT) : NULL;
	const char *common = way && way[0] ? git_join(survey, dir, way) : dir;
	if (!way || !common || git_settings_read(survey, git_join(survey, common, "config")) < 0 ||
	    git_settings_read(survey, git_join(survey, dir, "config.worktree")) < 0 ||
	    git_list(survey, common, "hooks", DT_LNK, &survey->obeyed) < 0)
		return -1;
	return file_access(dir, F_OK) < 0 ? 0 : git_survey_add_tree(survey, "", survey->project);
}

/* Relative paths are told only as what they name in TREE. */
static int put_repository(struct plan *plan, const char *tree, FILE *out, struct error *err)
{
	struct git_survey survey = { plan, err, .project = tree };
	if (git_attempt(&survey, read_repository) < 0 ||
	    put_ways(&survey, &survey.configs, GIT_OWNER_READ, out) < 0)
		return -1;
	if (survey.trees.count > 0 && (git_attempt(&survey, git_settings_read_global) < 0 ||
				       git_attempt(&survey, git_settings_find_hooks) < 0))
		return -1;
	if (survey.incomplete)
		put(out, GIT_OWNER_INCOMPLETE, "");
	return put_ways(&survey, &survey.obeyed, GIT_OWNER_OBEYED, out);
}

static int put_settings(struct git_survey *survey, int (*read)(struct git_survey *survey),
			FILE *out)
{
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

static int put_all(struct plan *plan, const char *share, const char *file, FILE *out,
		   struct error *err)
{
	char tree[PATH_MAX];
	struct git_survey survey = { plan, err, .project = file ?: "/" };
	put(out, GIT_OWNER_HOME, plan->policy.account.home);
	text_cut(tree, sizeof(tree), "%s", file ?: share ?: "/");
	if (file && strcmp(path_name(file), ".git") == 0 && path_cut_name(tree))
		return put_repository(plan, tree, out, err);
	while (!file && path_cut_name(tree))
		if (put_repository(plan, tree, out, err) < 0)
			return -1;
	return put_settings(&survey, file ? read_file : git_settings_read_global, out);
}

int git_owner_describe(const struct account *owner, const char *share, const char *file,
		       struct error *err)
{
	AUTO_FREE char *lines = NULL;
	size_t size = 0;
	AUTO_PLAN struct plan *plan = allocate(sizeof(*plan), err);
	FILE *out = plan ? open_memstream(&lines, &size) : NULL;
	if (!out)
		return fail_memory(err);
	/* As if the owner had run `warden exec`. */
	plan->policy = (struct policy){ .account = *owner, .use = POLICY_EXEC };
	int result = put_all(plan, share, file, out, err);
	if (ferror(out) | fclose(out))
		return fail_memory(err);
	return result < 0 ? -1 : file_seal(lines, size, err);
}
