#include "helper/guard/git_protected.h"

#include "base/path.h"
#include "base/text.h"
#include "helper/guard/git_hooks.h"
#include "helper/guard/git_mounts.h"
#include "helper/guard/launch.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>

static const struct git_check *find_check(const char *command)
{
	const struct git_check *const tables[] = { git_tree_checks, git_history_checks,
						   git_record_checks };
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct git_check *check = tables[i]; check->command; check++)
			if (strcmp(check->command, command) == 0)
				return check;
	return NULL;
}

/* Keeps what bears on the files of the work tree. Returns whether any of those is protected. */
static bool narrow(struct git_query *query)
{
	guard_path_vec *all = &query->protection;
	bool any =
		guard_paths_lookup(all, query_format(query, "%s/", query->top)) != GUARD_WRITABLE;
	size_t kept = 0;
	VEC_EACH (entry, all) {
		bool inside = path_beneath(entry->path, query->top);
		if (inside ? strstr(entry->path + strlen(query->top), "/.git/") != NULL
			   : !path_within(query->top, entry->path))
			continue;
		any |= inside && entry->access != GUARD_WRITABLE &&
		       strcmp(entry->path + strlen(query->top), "/.git") != 0;
		all->items[kept++] = *entry;
	}
	all->count = kept;
	git_hooks_find(query);
	return any || query->hooks.names.count > 0;
}

static const char *find_remedy(const struct git_query *query, const struct git_check *check,
			       const char *path)
{
	if (strcmp(path_name(query_format(query, "/%s", path)), ".git") == 0)
		return "add --no-recurse-submodules, and then run `git submodule update`";
	if (text_is_among(check->command, WORDS("add", "stage")) &&
	    query_access(query, path) == GUARD_HIDDEN)
		return "leave that path out, or " ASK_A_PERSON;
	if (check->records)
		return query_format(query,
				    "unstage it with `git reset -- ':/%s'`, and stage the rest "
				    "with `git add -A -- :/ ':/!%s'`",
				    path, path);
	bool checkout = strcmp(check->command, "checkout") == 0;
	if (text_is_among(check->command, WORDS("restore", "rm", "mv", "checkout-index")) ||
	    (checkout && query->options.count > query->options.before_dashes))
		return "leave that path out, or " ASK_A_PERSON;
	if (checkout || strcmp(check->command, "switch") == 0)
		return "check the branch out in a new directory, with `git worktree add DIR "
		       "BRANCH`, or " ASK_A_PERSON;
	return ASK_A_PERSON;
}

static int refuse(const struct guard *guard, const struct git_query *query,
		  const struct git_check *check, const char *path)
{
	enum guard_access access = query_access(query, path);
	const char *verb = check->records ? "record a change to" : "have to change";
	const char *state = access == GUARD_HIDDEN ? "hidden" : "read-only";
	if (access == GUARD_SET_ASIDE) {
		state = "set aside";
	} else if (access != GUARD_HIDDEN && !check->records &&
		   faccessat(AT_FDCWD, query_format(query, "%s/%s", query->top, path), F_OK,
			     AT_SYMLINK_NOFOLLOW) < 0) {
		verb = "have to create";
		state = "not allowed";
	} else if (access == GUARD_WRITABLE) {
		state = "kept like the main work tree's";
	}
	const char *reason = query_format(
		query, "%s would %s %s, which is %s in this sandbox, so nothing was changed",
		check->command, verb, path, state);
	return launch_refuse(guard, reason, find_remedy(query, check, path));
}

int git_check_protected(const struct guard *guard, const char *paths_file,
			const struct git_line *line)
{
	const struct git_check *check = find_check(line->command);
	if (!check)
		return 0;
	AUTO_ARENA struct arena arena = { 0 };
	struct git_query query = {
		.arena = &arena, .program = guard->real, .line = line, .records = check->records
	};
	git_load_protection(&query, paths_file);
	if (git_options_parse(&query.options, &arena, line->words, check->shorts, check->longs) < 0)
		errx(EXIT_REFUSED, "out of memory");
	if (query.options.has[HELP] || query.options.has[HARMLESS])
		return 0;
	query.top = query_text(&query, WORDS("rev-parse", "--show-toplevel"));
	const char *path = query.top && narrow(&query) ? check->find(&query) : NULL;
	return path ? refuse(guard, &query, check, path) : 0;
}
