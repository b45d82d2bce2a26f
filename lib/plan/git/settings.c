#include "plan/git/settings.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/git/config.h"
#include "plan/git/files.h"
#include "plan/git/keys.h"
#include "plan/git/owners.h"
#include "plan/git/survey.h"
#include "plan/shares.h"

#include <dirent.h>
#include <string.h>

struct config_file {
	struct git_survey *survey;
	const char *dir;   /* what its relative paths start from */
	string_vec *queue; /* the files to read with it */
};

/* Expands "~" and "~NAME". */
static const char *expand_home(struct git_survey *survey, const char *value)
{
	struct account other;
	struct error unknown;
	const struct git_owner *owner = NULL;
	if (value[0] == '~' && git_owner_find(survey, NULL, &owner) < 0)
		return NULL;
	const char *home = value[0] == '~' ? survey->plan->policy.account.home : "";
	if (owner && owner->home)
		home = owner->home;
	int length = value[0] == '~' ? (int)strcspn(value, "/") : 0;
	if (length > 1) {
		char name[ACCOUNT_NAME_SIZE];
		text_cut(name, sizeof(name), "%.*s", length - 1, value + 1);
		home = account_by_name(name, &other, &unknown) == 0 ? other.home : "/";
	}
	return arena_format(&survey->plan->arena, survey->err, "%s%.*s", home, PATH_MAX,
			    value + length);
}

static bool is_key(const char *section, const char *key, const char *want_section,
		   const char *want_key)
{
	return strcasecmp(section, want_section) == 0 && strcasecmp(key, want_key) == 0;
}

static int add_include(const struct config_file *file, const char *value)
{
	struct git_survey *survey = file->survey;
	const char *written = expand_home(survey, value);
	const char *path = written ? git_join(survey, file->dir, written) : NULL;
	if (!path || git_note(survey, &survey->obeyed, path) < 0 ||
	    git_note(survey, &survey->apart, path) < 0)
		return -1;
	return git_note(survey, file->queue, path) < 0 ? -1 : 0;
}

static int note_hooks(const struct config_file *file, const char *value, bool is_program)
{
	struct git_survey *survey = file->survey;
	struct git_hooks hooks = { expand_home(survey, value), is_program };
	/* The join is only for its cost, which bounds how many there are. */
	if (!hooks.written || !git_join(survey, file->dir, hooks.written))
		return -1;
	return vec_add(&survey->plan->arena, &survey->hooks, survey->err, hooks);
}

static int on_script(void *file, const char *path)
{
	return note_hooks(file, path, true);
}

static int add_named(struct config_file *file, enum git_key_kind kind, const char *value)
{
	if (!value[0] || text_starts_with(value, "%(prefix)/"))
		return 0;
	if (kind == GIT_KEY_INCLUDE)
		return add_include(file, value);
	if (kind == GIT_KEY_HOOKS)
		return note_hooks(file, value, false);
	return kind == GIT_KEY_COMMAND ? git_command_each_script(value, on_script, file) : 0;
}

/* Every value counts, not only the last, and so does every conditional include. */
static int on_setting(void *arg, const char *section, const char *key, const char *value)
{
	struct config_file *file = arg;
	struct git_survey *survey = file->survey;
	survey->worktree_config |= is_key(section, key, "extensions", "worktreeConfig");
	if (is_key(section, key, "core", "worktree"))
		return git_survey_add_tree(survey, file->dir, value);
	enum git_key_kind kind = git_key_kind(section, key, value);
	if (!text_starts_with(value, GIT_OPTIONAL))
		return add_named(file, kind, value);
	/* An older git takes the prefix for a part of the name. */
	if (kind != GIT_KEY_COMMAND && add_named(file, kind, value) < 0)
		return -1;
	return add_named(file, kind, value + strlen(GIT_OPTIONAL));
}

static int add_owners(struct git_survey *survey, const struct git_owner *owner)
{
	survey->incomplete |= owner->incomplete;
	VEC_EACH (hooks, &owner->hooks)
		if (vec_add(&survey->plan->arena, &survey->hooks, survey->err, *hooks) < 0)
			return -1;
	VEC_EACH (path, &owner->obeyed)
		if (git_note(survey, &survey->obeyed, *path) < 0)
			return -1;
	return 0;
}

int git_settings_ask_owner(struct git_survey *survey, const char *file)
{
	const struct git_owner *owner = NULL;
	if (git_owner_find(survey, file, &owner) < 0)
		return -1;
	return owner ? add_owners(survey, owner) : 0;
}

/* A file in a closed home seems to be missing. The owner tells of what the account cannot read. */
static int ask_owner(struct git_survey *survey, const char *path, const struct resolved *found,
		     bool included)
{
	if (shares_hold(survey->plan, found->path) ||
	    (!included && (file_access(path, R_OK) == 0 || errno != EACCES)))
		return 0;
	return git_settings_ask_owner(survey, path);
}

/* Whether the account cannot have chosen what the settings PATH include. In a share the watcher
 * sees to that, but only in a git directory. A symlink goes by its own place, as its includes do.
 */
static bool is_owners(const struct git_survey *survey, const char *path)
{
	char above[PATH_MAX];
	char real[PATH_MAX];
	text_cut(above, sizeof(above), "%s", path);
	path_cut_name(above);
	return git_is_foreign(survey, path) ||
	       (realpath(above, real) && shares_hold(survey->plan, real) && git_dir_is_used(real));
}

static int read_file(struct git_survey *survey, string_vec *queue, const char *path, bool included)
{
	struct resolved found;
	struct stat st;
	char *dir = arena_copy(&survey->plan->arena, path, survey->err);
	if (!dir || git_resolve(survey, path, &found) < 0)
		return -1;
	if (survey->may_read && !survey->may_read(survey->arg, &found))
		return 0;
	bool is_file = found.presence == PRESENT && S_ISREG(found.mode);
	AUTO_FREE char *text =
		git_read_direct(survey, is_file ? found.path : NULL, GIT_FILE_LIMIT, &st);
	if (!text)
		return -1;
	bool follows = survey->plan->policy.use == POLICY_ACCOUNT && queue == &survey->configs;
	if (!text[0])
		return follows ? ask_owner(survey, path, &found, included) : 0;
	if (follows && included &&
	    resolved_add_landmarks(survey->plan, &found, true, survey->err) < 0)
		return -1;
	path_cut_name(dir);
	return git_config_each(text, on_setting, &(struct config_file){ survey, dir, queue });
}

int git_settings_read(struct git_survey *survey, const char *path)
{
	if (!path)
		return -1;
	bool doubted = survey->plan->policy.use == POLICY_ACCOUNT && !is_owners(survey, path);
	string_vec *queue = doubted ? &survey->doubted : &survey->configs;
	size_t first = queue->count;
	if (git_note(survey, queue, path) < 0)
		return -1;
	for (size_t next = first; next < queue->count; next++)
		if (read_file(survey, queue, queue->items[next], next > first) < 0)
			return -1;
	return 0;
}

/* Where root does not plan, as for a one-shot login, they can be read only in an open home. */
static const char *owners_home(const struct git_survey *survey, struct account *owner)
{
	struct stat st;
	struct error unknown;
	bool found = survey->dirs.count > 0 && lstat(survey->dirs.items[0], &st) == 0 &&
		     st.st_uid != survey->plan->policy.account.uid &&
		     account_by_uid(st.st_uid, owner, &unknown) == 0;
	return found ? owner->home : NULL;
}

/* The git that runs outside an account's sandbox is that of the repository's owner. */
int git_settings_read_global(struct git_survey *survey)
{
	const struct git_owner *told = NULL;
	const struct git_owner *lender = NULL;
	if (git_owner_find(survey, NULL, &told) < 0 || (told && add_owners(survey, told) < 0) ||
	    git_owner_of_share(survey, &lender) < 0 ||
	    (lender && lender != told && add_owners(survey, lender) < 0))
		return -1;
	const struct policy *policy = &survey->plan->policy;
	bool is_caller = policy->use == POLICY_EXEC;
	struct account owner;
	/* Nobody outside the sandbox obeys a confined account's own settings, and with those it
	 * could use up the budget before the owner's are read. */
	const char *home = is_caller ? policy->account.home
			   : told    ? NULL
				     : owners_home(survey, &owner);
	const char *const places[][2] = {
		{ "/etc", "gitconfig" },
		{ "/usr/local/etc", "gitconfig" },
		{ home, ".gitconfig" },
		{ home, ".config/git/config" },
		{ is_caller ? getenv("XDG_CONFIG_HOME") : NULL, "git/config" },
		{ survey->project, is_caller ? getenv("GIT_CONFIG_GLOBAL") : NULL },
		{ survey->project, is_caller ? getenv("GIT_CONFIG_SYSTEM") : NULL },
	};
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (!places[i][0] || places[i][0][0] != '/' || !places[i][1])
			continue;
		const char *path = git_join(survey, places[i][0], places[i][1]);
		if (git_settings_read(survey, path) < 0 ||
		    git_note(survey, &survey->apart, path) < 0 ||
		    (is_caller && git_note(survey, &survey->obeyed, path) < 0))
			return -1;
	}
	return 0;
}

/* Any setting protects in any tree. */
static int add_hooks(struct git_survey *survey, const char *tree)
{
	VEC_EACH (hooks, &survey->hooks) {
		const char *path = git_join(survey, tree, hooks->written);
		const char *dir = NULL;
		if (!path || (hooks->is_program && git_find(survey, "", path, S_IFDIR, &dir) < 0))
			return -1;
		/* As in `node .`, which must not make the whole work tree read-only. */
		if (dir)
			continue;
		if (git_note(survey, &survey->obeyed, path) < 0 ||
		    git_list(survey, "", path, DT_LNK, &survey->obeyed) < 0)
			return -1;
	}
	return 0;
}

/* Hooks run at the top of a work tree; but in the git directory if it has none, or is pushed to. */
int git_settings_find_hooks(struct git_survey *survey)
{
	VEC_EACH (dir, &survey->dirs)
		if (add_hooks(survey, *dir) < 0)
			return -1;
	VEC_EACH (tree, &survey->trees)
		if (add_hooks(survey, tree->path) < 0)
			return -1;
	return 0;
}
