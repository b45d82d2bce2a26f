/* The commands that put one commit's files, or the index's, in the work tree. */
#include "helper/guard/git_protected.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>

static char *const *pathspecs(const struct git_query *query, size_t skipped)
{
	return query->options.has[ALL_PATHS] ? NULL : query->options.operands + skipped;
}

/* Git leaves a file alone if the index already has the target's version. */
const char *git_find_in_switch(const struct git_query *query, const char *target)
{
	string_vec differing = query_between(query, query_head(query), target);
	return differing.count > 0 ? common_path(differing, query_staged(query, target, NULL))
				   : NULL;
}

const char *git_find_branch(const struct git_query *query, const char *name)
{
	const char *found = query_revision(query, query_format(query, "refs/heads/%s", name));
	if (!found)
		found = query_revision(query, name);
	if (found)
		return found;
	const char *remote = query_text(query, WORDS("config", "checkout.defaultRemote"));
	if (remote)
		found = query_revision(query,
				       query_format(query, "refs/remotes/%s/%s", remote, name));
	return found || strpbrk(name, "*?[")
		       ? found
		       : query_text(query,
				    WORDS("for-each-ref", "--count=1", "--format=%(objectname)",
					  query_format(query, "refs/remotes/*/%s", name)));
}

static bool is_submodule_link(const struct git_query *query, const struct guard_path *entry)
{
	return entry->access == GUARD_READ_ONLY && path_beneath(entry->path, query->top) &&
	       strcmp(path_name(entry->path), ".git") == 0;
}

static bool enters_submodules(const struct git_query *query)
{
	const bool *has = query->options.has;
	bool any = false;
	VEC_EACH (entry, &query->protection)
		any |= is_submodule_link(query, entry);
	if (!any || has[RECURSE] || has[NO_RECURSE])
		return any && has[RECURSE];
	const char *setting = query_text(query, WORDS("config", "--bool", "submodule.recurse"));
	return setting && strcmp(setting, "true") == 0;
}

/* Git rewrites the .git file of each submodule that it takes along. WORDS and PATHS list those. */
static const char *find_in_submodules(const struct git_query *query, const char *const *words,
				      char *const *paths)
{
	if (!enters_submodules(query))
		return NULL;
	struct git_answer answer = query_run(query, words, paths);
	for (char *path = answer.text; path < answer.text + answer.size; path += strlen(path) + 1) {
		if (query_access(query, path) != GUARD_PINNED)
			continue;
		const char *link = query_format(query, "%s/.git", path);
		if (query_access(query, link) == GUARD_READ_ONLY)
			return link;
	}
	return NULL;
}

static const char *find_in_move_to(const struct git_query *query, const char *target, bool forced)
{
	const char *path = forced ? first_path(query_changed(query, target, false, NULL))
				  : git_find_in_switch(query, target);
	if (path || !target)
		return path;
	return find_in_submodules(
		query,
		forced ? WORDS("ls-files", "-z", "--full-name", "--", query->top)
		       : WORDS("diff-tree", "-r", "--name-only", "-z", "HEAD", target),
		NULL);
}

/* Puts back PATHS from SOURCE, or from the index if that is NULL. */
static const char *find_in_paths(const struct git_query *query, const char *source, bool overlay,
				 char *const *paths)
{
	const char *path = first_path(source ? query_changed(query, source, overlay, paths)
					     : query_unstaged(query, paths));
	return path ? path
		    : find_in_submodules(query, WORDS("ls-files", "-z", "--full-name", "--"),
					 paths);
}

/* With --merge, git too starts by putting every file back. */
static const char *find_in_move(const struct git_query *query, const char *target)
{
	const bool *has = query->options.has;
	bool moves = query->options.count > 0 || has[ORPHAN];
	return has['f'] || moves ? find_in_move_to(query, target, has['f'] || has['m']) : NULL;
}

static const char *find_in_switch(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	if (options->has[ORPHAN])
		return find_in_move(query, query_empty_tree(query));
	return find_in_move(query, options->count > 0 ? git_find_branch(query, options->operands[0])
						      : "HEAD");
}

static const char *find_in_checkout(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	bool may_name_source = options->dashes ? options->before_dashes > 0 : options->count > 0;
	const char *source = NULL;
	if (may_name_source)
		source = (options->count == 1 ? git_find_branch
					      : query_revision)(query, options->operands[0]);
	if (may_name_source && options->dashes && !source)
		return NULL;
	size_t revisions = source != NULL;
	if (options->count == revisions && !options->has[ALL_PATHS])
		return find_in_move(query, source ? source : "HEAD");
	return find_in_paths(query, source, !options->has[NO_OVERLAY], pathspecs(query, revisions));
}

static const char *find_in_restore(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	if (options->has['S'] && !options->has['W'])
		return NULL;
	const char *source = options->has['S'] ? "HEAD" : NULL;
	if (options->has['s'] && !(source = query_revision(query, options->value['s'])))
		return NULL;
	return find_in_paths(query, source, false, pathspecs(query, 0));
}

static const char *find_in_reset(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	if (!options->has[HARD] && !options->has['m'] && !options->has['k'])
		return NULL;
	const char *target = options->count > 0 ? query_revision(query, options->operands[0])
						: query_head(query);
	return options->has['m'] ? first_path(query_staged(query, target, NULL))
				 : find_in_move_to(query, target, options->has[HARD]);
}

static const char *find_in_read_tree(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	if (!options->has['u'] || options->count == 0 || options->has['p'])
		return NULL;
	const char *target = query_revision(query, options->operands[options->count - 1]);
	return first_path(options->has[HARD] ? query_changed(query, target, false, NULL)
					     : query_staged(query, target, NULL));
}

/* Without --force, it only makes the files that are missing. */
static const char *find_in_checkout_index(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	char *const *paths = options->has['a'] ? (char *[]){ ".", NULL } : pathspecs(query, 0);
	if (options->has['n'] && !options->has['f'])
		return NULL;
	if (paths && !*paths)
		return NULL;
	return first_path((options->has['f'] ? query_unstaged : query_deleted)(query, paths));
}

static const char *find_in_stash_push(const struct git_query *query, char *const *paths)
{
	const bool *has = query->options.has;
	const char *head = query_revision(query, "HEAD");
	const char *path = first_path(has['S'] ? query_staged(query, head, paths)
					       : query_changed(query, head, false, paths));
	if (path || !(has['u'] || has['a']))
		return path;
	return first_path(query_untracked(query, has['a'], paths));
}

/* A stash's first parent is the commit that it was made on, and its third holds untracked files. */
static const char *find_in_stash_apply(const struct git_query *query, const char *name, bool moves)
{
	if (!name)
		name = "0";
	if (!name[strspn(name, "0123456789")])
		name = query_format(query, "refs/stash@{%s}", name);
	const char *stash = query_revision(query, name);
	if (!stash)
		return NULL;
	const char *base = query_format(query, "%s^1", stash);
	const char *untracked = query_revision(query, query_format(query, "%s^3", stash));
	const char *path = moves ? git_find_in_switch(query, base) : NULL;
	if (!path)
		path = first_path(query_between(query, base, stash));
	return path || !untracked
		       ? path
		       : first_path(query_between(query, query_empty_tree(query), untracked));
}

static const char *find_in_stash(const struct git_query *query)
{
	const char *action = query->line->words[1];
	char *const *operands = query->options.operands;
	if (!action || action[0] == '-')
		return find_in_stash_push(query, pathspecs(query, 0));
	if (strcmp(action, "push") == 0)
		return find_in_stash_push(query, pathspecs(query, 1));
	if (strcmp(action, "save") == 0)
		return find_in_stash_push(query, NULL);
	if (strcmp(action, "branch") == 0 && operands[1])
		return find_in_stash_apply(query, operands[2], true);
	return text_is_among(action, WORDS("apply", "pop"))
		       ? find_in_stash_apply(query, operands[1], false)
		       : NULL;
}

static const char *find_in_rm(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	if (options->has['n'] || (options->count == 0 && !options->has[ALL_PATHS]))
		return NULL;
	return first_path(query_paths(query, WORDS("ls-files", "-z", "--full-name", "--"),
				      pathspecs(query, 0)));
}

static const char *find_in_mv(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	if (options->count < 2)
		return NULL;
	/* What the destination already holds stays. */
	options->operands[options->count - 1] = NULL;
	return find_in_rm(query);
}

/* clang-format off */
#define SUBMODULES { "recurse-submodules", optional_argument, NULL, RECURSE }, \
		   PLAIN("no-recurse-submodules", NO_RECURSE)
const struct git_check git_tree_checks[] = {
	{ "checkout", find_in_checkout, "-fmb:B:t::",
	  LONGS(FLAG("force", 'f'), FLAG("merge", 'm'), SKIP("orphan"), VALUE("conflict", 'm'),
		PLAIN("no-overlay", NO_OVERLAY), SUBMODULES, FROM_FILE), false },
	{ "switch", find_in_switch, "-fmc:C:t::",
	  LONGS(FLAG("force", 'f'), FLAG("discard-changes", 'f'), FLAG("merge", 'm'),
		VALUE("conflict", 'm'), SKIP("force-create"), SKIP("create"),
		VALUE("orphan", ORPHAN), SUBMODULES), false },
	{ "restore", find_in_restore, "-SWs:",
	  LONGS(FLAG("staged", 'S'), FLAG("worktree", 'W'), VALUE("source", 's'),
		SKIP("conflict"), SUBMODULES, FROM_FILE), false },
	{ "reset", find_in_reset, "-",
	  LONGS(PLAIN("hard", HARD), PLAIN("merge", 'm'), PLAIN("keep", 'k'), SUBMODULES,
		FROM_FILE), false },
	{ "read-tree", find_in_read_tree, "-u",
	  LONGS(PLAIN("reset", HARD), VALUE("prefix", 'p'), SKIP("index-output")), false },
	{ "checkout-index", find_in_checkout_index, "-afn",
	  LONGS(FLAG("all", 'a'), FLAG("force", 'f'), PLAIN("no-create", 'n'), SKIP("stage"),
		PLAIN("stdin", ALL_PATHS), PLAIN("temp", HARMLESS), VALUE("prefix", HARMLESS)), false },
	{ "sparse-checkout", git_find_in_sparse, "-",
	  LONGS(PLAIN("cone", 'c'), PLAIN("no-cone", 'n'), PLAIN("stdin", 'i')), false },
	{ "stash", find_in_stash, "-uaSm:",
	  LONGS(FLAG("include-untracked", 'u'), FLAG("all", 'a'), FLAG("staged", 'S'),
		PLAIN("index", IGNORED), SKIP("message"), FROM_FILE), false },
	{ "rm", find_in_rm, "-n",
	  LONGS(FLAG("dry-run", 'n'), FLAG("cached", HARMLESS), FROM_FILE), false },
	{ "mv", find_in_mv, "-n", LONGS(FLAG("dry-run", 'n')), false },
	{ 0 },
};
/* clang-format on */
