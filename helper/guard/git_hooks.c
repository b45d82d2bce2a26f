#include "helper/guard/git_hooks.h"

#include "base/listing.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

#define SYMLINK_MODE "120000 "

static bool is_watched(const struct git_query *query)
{
	VEC_EACH (entry, &query->hooks.planned)
		if (entry->access == GUARD_GIT_ROOT && path_within(query->top, entry->path))
			return true;
	return false;
}

static void add_planned(struct git_query *query, enum guard_access kind)
{
	VEC_EACH (entry, &query->hooks.planned)
		if (entry->access == kind)
			query_add_word(query->arena, &query->hooks.names, entry->path);
}

/* Where the hook PATH of the main work tree leads in it, if it is such a symlink; "/" if by an
 * absolute path; or NULL. TEXT is its text. */
static const char *follow_original(const struct git_query *query, const char *path,
				   char text[PATH_MAX])
{
	const char *main = query->hooks.main;
	ssize_t length =
		main ? readlink(query_format(query, "%s/%s", main, path), text, PATH_MAX - 1) : -1;
	if (length <= 0)
		return NULL;
	text[length] = '\0';
	if (*text == '/')
		return "/";
	char *dir = query_format(query, "/%s", path);
	const char *rest = text;
	for (path_cut_name(dir); text_starts_with(rest, "../"); rest += strlen("../"))
		if (!path_cut_name(dir))
			return NULL;
	char *target = query_format(query, "%s/%s", dir, rest);
	return path_clean(target) && target[1] ? target + 1 : NULL;
}

/* What those hooks lead to is watched too. */
static void add_targets(struct git_query *query)
{
	char text[PATH_MAX];
	string_vec *names = &query->hooks.names;
	for (size_t i = 0, count = names->count; i < count; i++) {
		const char *name = names->items[i];
		AUTO_LISTING DIR *listing =
			opendir(query_format(query, "%s/%s", query->hooks.main, name));
		for (const struct dirent *entry = NULL;
		     listing && name[strlen(name) - 1] == '/' && (entry = readdir(listing));) {
			const char *target = follow_original(
				query, query_format(query, "%s%s", name, entry->d_name), text);
			if (target && *target != '/')
				query_add_word(query->arena, names, target);
		}
	}
}

static void add_repositorys(struct git_query *query)
{
	const char *dir =
		query_locate(query, query_text(query, WORDS("rev-parse", "--git-common-dir")));
	if (!dir || query_access_at(query, query_format(query, "%s/config", dir)) == GUARD_WRITABLE)
		return;
	add_planned(query, GUARD_HOOKS);
	/* It may have been set since the plan was made. */
	const char *set =
		query_text(query, WORDS("config", "--local", "--includes", "core.hooksPath"));
	char *path = set && !strchr("/~", set[0]) ? query_format(query, "/%s", set) : NULL;
	if (path && path_clean(path) && path[1])
		query_add_word(query->arena, &query->hooks.names,
			       query_format(query, "%s/", path + 1));
	char *main = query_format(query, "%s", dir);
	if (strcmp(path_name(main), ".git") == 0 && path_cut_name(main)) {
		query->hooks.main = main;
		add_targets(query);
	}
}

static void find(struct git_query *query, bool is_linked)
{
	query->hooks = (struct relative_hooks){ .planned = query->hooks.planned };
	if (!is_watched(query))
		return;
	add_planned(query, GUARD_GLOBAL_HOOKS);
	if (is_linked)
		add_repositorys(query);
}

void git_hooks_find(struct git_query *query)
{
	struct stat st;
	find(query,
	     lstat(query_format(query, "%s/.git", query->top), &st) == 0 && !S_ISDIR(st.st_mode));
}

void git_hooks_find_for_new(struct git_query *query)
{
	find(query, true);
}

enum part {
	PART_NONE,
	PART_WAY, /* a directory above one, which may not be a symlink */
	PART_HOOK,
	PART_SCRIPT, /* which may not be one either */
};

static enum part part_of(const struct relative_hooks *hooks, const char *path)
{
	enum part part = PART_NONE;
	VEC_EACH (name, &hooks->names) {
		size_t length = strlen(*name);
		if (strcmp(path, *name) == 0)
			return PART_SCRIPT;
		if ((*name)[length - 1] == '/' && text_starts_with(path, *name) &&
		    !strchr(path + length, '/') && part == PART_NONE)
			part = PART_HOOK;
		if (text_starts_with(*name, path) && (*name)[strlen(path)] == '/')
			part = PART_WAY;
	}
	return part;
}

bool git_hooks_hold(const struct git_query *query, const char *path)
{
	return part_of(&query->hooks, path) >= PART_HOOK;
}

static bool is_same_link(const struct git_query *query, const char *tree, const char *path)
{
	char original[PATH_MAX];
	const char *text =
		follow_original(query, path, original)
			? query_text(query, WORDS("cat-file", "blob",
						  query_format(query, "%s:%s", tree, path)))
			: NULL;
	return text && strcmp(text, original) == 0;
}

bool git_hooks_refuse(const struct git_query *query, const char *tree, const char *path)
{
	enum part part = part_of(&query->hooks, path);
	/* A mode, a type, an object and the path. */
	const char *entry = part == PART_NONE
				    ? NULL
				    : query_text(query, WORDS("--literal-pathspecs", "ls-tree",
							      "--full-tree", tree, "--", path));
	if (!entry || text_starts_with(entry, SYMLINK_MODE))
		return entry && (part != PART_HOOK || !is_same_link(query, tree, path));
	if (part == PART_WAY || !text_starts_with(entry + strlen(SYMLINK_MODE), "blob "))
		return false;
	struct stat st;
	const char *main = query->hooks.main;
	const char *original = main ? query_format(query, "%s/%s", main, path) : NULL;
	const char *object =
		original && lstat(original, &st) == 0 && S_ISREG(st.st_mode)
			? query_text(query, WORDS("-C", main, "hash-object", "--", path))
			: NULL;
	return !object || !text_starts_with(entry + strlen(SYMLINK_MODE "blob "), object);
}

bool git_hooks_refuse_any(const struct git_query *query, const char *tree)
{
	string_vec tops = { 0 };
	VEC_EACH (name, &query->hooks.names)
		query_add_word(query->arena, &tops,
			       query_format(query, "%.*s", (int)strcspn(*name, "/"), *name));
	query_add_word(query->arena, &tops, NULL);
	return tops.items[0] && query_in_tree(query, tree, (char *const *)tops.items).count > 0;
}
