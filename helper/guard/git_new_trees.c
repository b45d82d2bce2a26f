/* A clone or a new worktree does not make the files that would be set aside, so that none is
 * recorded as deleted. One that is set aside while git makes it can also fail the checkout. */
#include "helper/guard/git_hooks.h"
#include "helper/guard/git_protected.h"
#include "helper/guard/git_steps.h"

#include "base/path.h"

#include <err.h>
#include <string.h>

#define POST_CHECKOUT "hooks/post-checkout"

/* Where the directory NAME is, or will be. Returns NULL if the rest is best left to git: it leads
 * through a missing directory and back, or to a work tree in which nothing may be reset. */
static const char *locate_new(const struct git_query *query, const char *name)
{
	char *path = name[0] == '/' ? query_format(query, "%s", name)
				    : query_format(query, "%s/%s", query_locate(query, "."), name);
	char *above = query_format(query, "%s", path);
	while (access(above, F_OK) < 0 && path_cut_name(above))
		continue;
	path = query_format(query, "%s/%s", query_locate(query, above), path + strlen(above));
	return path_clean(path) && access(query_format(query, "%s/.git", path), F_OK) < 0 ? path
											  : NULL;
}

static void cut_end(char *text, const char *end)
{
	size_t length = strlen(text);
	if (length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0)
		text[length - strlen(end)] = '\0';
}

static void cut_slashes(char *text)
{
	for (size_t length = strlen(text); length > 0 && text[length - 1] == '/';)
		text[--length] = '\0';
}

/* The directory that git would choose for a clone of ADDRESS. */
static const char *name_clone(const struct git_query *query, const char *address)
{
	char *text = query_format(query, "/%s", address);
	cut_slashes(text);
	cut_end(text, "/.git");
	cut_slashes(text);
	char *name = text + strlen(text);
	while (name > text && !strchr("/:", name[-1]))
		name--;
	cut_end(name, access(query_locate(query, query_format(query, "%s/", address)), F_OK) < 0 &&
				      errno == ENOTDIR
			      ? ".bundle"
			      : ".git");
	return name;
}

static bool holds_protected(const struct git_query *query)
{
	VEC_EACH (entry, &query->protection)
		if (entry->access != GUARD_WRITABLE && path_beneath(entry->path, query->top))
			return true;
	return false;
}

/* Runs git with the line's global options, WORDS and MORE, for the caller to see. */
static int run_shown(const struct git_query *query, const char *const *words, char *const *more)
{
	return launch_and_wait(query->program, query_argv(query, words, more));
}

/* Runs the line itself, with --no-checkout as its last option, and with the operand MORE or NULL.
 */
static int run_without_checkout(const struct git_query *query, const char *more)
{
	string_vec words = { 0 };
	char **word = query->line->words;
	for (; *word && strcmp(*word, "--") != 0; word++)
		query_add_word(query->arena, &words, *word);
	query_add_word(query->arena, &words, "--no-checkout");
	if (!*word)
		query_add_word(query->arena, &words, "--");
	for (; *word; word++)
		query_add_word(query->arena, &words, *word);
	query_add_word(query->arena, &words, NULL);
	return run_shown(query, words.items, (char *[]){ (char *)more, NULL });
}

/* Has QUERY's line lead to its new work tree. */
static void enter(struct git_query *query, struct git_line *within)
{
	string_vec globals = { 0 };
	for (size_t i = 0; i < query->line->global_count; i++)
		query_add_word(query->arena, &globals, query->line->globals[i]);
	query_add_word(query->arena, &globals, "-C");
	query_add_word(query->arena, &globals, query->top);
	query_add_word(query->arena, &globals,
		       query_format(query, "--git-dir=%s/.git", query->top));
	query_add_word(query->arena, &globals, query_format(query, "--work-tree=%s", query->top));
	*within = (struct git_line){ (char **)globals.items, globals.count, NULL, NULL };
	query->line = within;
	/* As when a hook clones. */
	unsetenv("GIT_INDEX_FILE");
}

/* As git does in a new work tree. HOOK may be NULL. */
static int run_hook(const struct git_query *query, const char *hook, const char *head)
{
	static const char script[] = "unset GIT_DIR GIT_WORK_TREE; cd \"$0\" && exec \"$@\"";
	const char *none = query_format(query, "%0*d", (int)strlen(head), 0);
	if (!hook || access(hook, X_OK) < 0)
		return 0;
	return launch_and_wait("/bin/sh", (char *const *)WORDS("sh", "-c", script, query->top, hook,
							       none, head, "1"));
}

static int check_out_the_rest(const struct git_query *query, const char *what, const char *hook)
{
	const char *head = query_revision(query, "HEAD");
	if (!head)
		return 0;
	int code = run_shown(query, WORDS("read-tree", "HEAD"), NULL);
	string_vec left = query_in_tree(query, "HEAD", NULL);
	size_t count = left.count;
	query_add_word(query->arena, &left, NULL);
	if (code == 0)
		code = run_shown(query, WORDS("update-index", "--skip-worktree", "--"),
				 (char *const *)left.items);
	if (code == 0)
		code = run_shown(query, WORDS("reset", "-q", "--hard", "--no-recurse-submodules"),
				 NULL);
	for (size_t i = 0; code == 0 && i < count; i++)
		warnx("%s may not be made in this sandbox, so the %s lacks it, and marks it "
		      "skip-worktree",
		      left.items[i], what);
	if (code == 0 && count > 0)
		warnx("to get a file that you trust, run `git update-index --no-skip-worktree FILE "
		      "&& git restore FILE` outside the sandbox");
	return code == 0 ? run_hook(query, hook, head) : code;
}

static int clone_submodules(const struct git_query *query)
{
	const bool *has = query->options.has;
	char *more[4] = { NULL };
	char **next = more;
	if (has['q'])
		*next++ = "--quiet";
	if (has['S'])
		*next++ = "--depth=1";
	if (has['R'])
		*next = "--remote";
	return run_shown(query, WORDS("submodule", "update", "--require-init", "--recursive"),
			 more);
}

static int take_clone(struct git_call *call)
{
	struct git_query query = call->query;
	struct git_line within;
	const bool *has = query.options.has;
	if (has['n'] || query.options.count == 0)
		return GO_ON;
	char *const *operands = query.options.operands;
	const char *name = operands[1] ?: name_clone(&query, operands[0]);
	query.top = locate_new(&query, name);
	if (!query.top)
		return GO_ON;
	git_hooks_find(&query);
	if (!holds_protected(&query) && (has['P'] || query.hooks.names.count == 0))
		return GO_ON;
	if (has['P'])
		return launch_refuse(call->guard,
				     "clone --sparse could not leave out the files that may not be "
				     "made here, so nothing was changed",
				     "clone into a new directory, or without --sparse");
	int code = run_without_checkout(&query, operands[1] ? NULL : name);
	if (code != 0)
		return code;
	enter(&query, &within);
	code = check_out_the_rest(&query, "clone", query_git_path(&query, POST_CHECKOUT));
	return code == 0 && has[RECURSE] && query_revision(&query, "HEAD")
		       ? clone_submodules(&query)
		       : code;
}

/* What `worktree add` will check out. */
static const char *find_start(const struct git_query *query)
{
	const struct git_options *options = &query->options;
	if (options->count > 2)
		return git_find_branch(query, options->operands[2]);
	const char *branch = options->has['b'] || options->has['B'] || options->has['d']
				     ? NULL
				     : git_find_branch(query, path_name(query->top));
	return branch ?: query_revision(query, "HEAD");
}

int git_add_worktree(const struct git_call *call)
{
	struct git_query query = call->query;
	struct git_line within;
	if (query.options.count < 2 || query.options.has['N'])
		return GO_ON;
	query.top = locate_new(&query, query.options.operands[1]);
	if (!query.top)
		return GO_ON;
	git_hooks_find_for_new(&query);
	if (query.hooks.names.count == 0 || !git_hooks_refuse_any(&query, find_start(&query)))
		return GO_ON;
	const char *sparse = query_text(&query, WORDS("config", "--bool", "core.sparseCheckout"));
	if (sparse && strcmp(sparse, "true") == 0)
		return launch_refuse(call->guard,
				     "a sparse worktree could not leave out the hooks that may not "
				     "be made here, so nothing was changed",
				     ASK_A_PERSON);
	const char *hook = query_git_path(&query, POST_CHECKOUT);
	int code = run_without_checkout(&query, NULL);
	if (code != 0)
		return code;
	enter(&query, &within);
	return check_out_the_rest(&query, "worktree", hook);
}

/* clang-format off */
const struct git_step git_clone_steps[] = {
	{ "clone", take_clone, "-nqo:b:u:c:j:",
	  LONGS(PLAIN("no-checkout", 'n'), PLAIN("bare", HARMLESS), PLAIN("mirror", HARMLESS),
		FLAG("quiet", 'q'), FLAG("sparse", 'P'), FLAG("shallow-submodules", 'S'),
		FLAG("remote-submodules", 'R'), { "recurse-submodules", optional_argument, NULL, RECURSE },
		{ "recursive", optional_argument, NULL, RECURSE },
		PLAIN("no-recurse-submodules", RECURSE | NEGATED), SKIP("origin"), SKIP("branch"),
		SKIP("revision"), SKIP("upload-pack"), SKIP("config"), SKIP("jobs"), SKIP("template"),
		SKIP("reference"), SKIP("reference-if-able"), SKIP("depth"), SKIP("shallow-since"),
		SKIP("shallow-exclude"), SKIP("separate-git-dir"), SKIP("ref-format"), SKIP("filter"),
		SKIP("server-option"), SKIP("bundle-uri")) },
	{ 0 },
};
/* clang-format on */
