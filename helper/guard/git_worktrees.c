/* `git worktree`. Git deletes a worktree file by file, so one with a protected file must not be
 * started on. And it prunes one that it cannot find, with its index and HEAD: in the sandbox that
 * is one of the host's, and on the host one in the sandbox's own home or /tmp. */
#include "helper/guard/git_steps.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <dirent.h>
#include <err.h>
#include <string.h>
#include <sys/stat.h>

#define PART_LIMIT (1 << 20)

struct worktree {
	const char *admin; /* REPOSITORY/worktrees/NAME */
	const char *path;
	bool present;
	const char *lock; /* the reason, or NULL */
};

typedef VEC(struct worktree) worktree_vec;

static char *read_part(const struct git_query *query, const char *admin, const char *name)
{
	struct error missing;
	AUTO_FREE char *text =
		file_read(query_format(query, "%s/%s", admin, name), PART_LIMIT, NULL, &missing);
	return text ? query_format(query, "%.*s", (int)strcspn(text, "\r\n"), text) : NULL;
}

static struct worktree read_worktree(const struct git_query *query, const char *admin)
{
	struct worktree tree = { admin, admin, false, read_part(query, admin, "locked") };
	char *link = read_part(query, admin, "gitdir");
	if (!link || !link[0])
		return tree;
	if (link[0] != '/')
		link = query_format(query, "%s/%s", admin, link);
	tree.present = access(link, F_OK) == 0;
	path_cut_name(link);
	tree.path = query_locate(query, link);
	return tree;
}

static worktree_vec list_worktrees(const struct git_query *query)
{
	worktree_vec trees = { 0 };
	struct error fault;
	const char *dir = query_git_path(query, "worktrees");
	DIR *listing = dir ? opendir(dir) : NULL;
	if (!listing)
		return trees;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		const char *admin = query_format(query, "%s/%s", dir, entry->d_name);
		if (entry->d_name[0] != '.' &&
		    vec_add(query->arena, &trees, &fault, read_worktree(query, admin)) < 0)
			errx(EXIT_REFUSED, "%s", fault.cause);
	}
	closedir(listing);
	return trees;
}

/* As git does: by the end of its path if only one has that end, and otherwise by the whole. */
static const struct worktree *find_named(const struct git_query *query, const worktree_vec *trees,
					 const char *name)
{
	const char *full = query_locate(query, name);
	const char *end = query_format(query, "/%s", name);
	const struct worktree *by_path = NULL;
	const struct worktree *by_end = NULL;
	size_t ends = 0;
	VEC_EACH (tree, trees) {
		size_t length = strlen(tree->path);
		if (strcmp(tree->path, full) == 0)
			by_path = tree;
		if (length >= strlen(end) && strcmp(tree->path + length - strlen(end), end) == 0) {
			by_end = tree;
			ends++;
		}
	}
	return ends == 1 ? by_end : by_path;
}

static bool is_protected(const struct git_query *query, const struct worktree *tree)
{
	/* A plain look at the plan would miss one that the host has made since the start. */
	if (query_access_at(query, query_format(query, "%s/commondir", tree->admin)) !=
	    GUARD_WRITABLE)
		return true;
	VEC_EACH (entry, &query->protection)
		if (tree->present && path_within(entry->path, tree->path) &&
		    access(entry->path, F_OK) == 0)
			return true;
	return false;
}

/* Where the host has PATH, which is writable; or NULL if it lasts only as long as the sandbox. */
static const char *find_on_host(const struct git_query *query, const char *path)
{
	const struct guard_path *nearest = NULL;
	VEC_EACH (entry, &query->protection)
		if (entry->access != GUARD_PINNED && path_within(path, entry->path) &&
		    (!nearest || path_within(entry->path, nearest->path)))
			nearest = entry;
	if (nearest &&
	    (nearest->access != GUARD_WRITABLE || !strcmp(nearest->source, nearest->path)))
		return path;
	return nearest && nearest->source[0]
		       ? query_format(query, "%s%s", nearest->source, path + strlen(nearest->path))
		       : NULL;
}

/* Why TREE needs a lock, or NULL if the host finds it or cannot reach its repository either. */
static const char *lock_reason(const struct git_query *query, const struct worktree *tree)
{
	const char *repository = find_on_host(query, tree->admin);
	const char *real = find_on_host(query, tree->path);
	if (!repository || strcmp(repository, tree->admin) != 0 ||
	    (real && strcmp(real, tree->path) == 0))
		return NULL;
	return real ? query_format(query, "only a Warden sandbox has it there; it is kept in %s",
				   real)
		    : "only a Warden sandbox has it, and its files go when that ends";
}

/* Takes off the lock that the wrapper has put on, so that git acts as it would outside. */
static void unlock(const struct git_query *query, const struct worktree *tree)
{
	const char *reason = lock_reason(query, tree);
	if (tree->lock && reason && strcmp(tree->lock, reason) == 0 &&
	    unlink(query_format(query, "%s/locked", tree->admin)) < 0)
		err(EXIT_REFUSED, "cannot unlock the worktree %s", tree->path);
}

static void lock_unseen(const struct git_query *query)
{
	worktree_vec trees = list_worktrees(query);
	VEC_EACH (tree, &trees) {
		const char *reason = tree->present && !tree->lock ? lock_reason(query, tree) : NULL;
		if (!reason)
			continue;
		if (query_run(query, WORDS("worktree", "lock", "--reason", reason, tree->path),
			      NULL)
			    .status != 0)
			errx(EXIT_REFUSED, "cannot lock the worktree %s: %s", tree->path, reason);
		if (!query->options.has['q'])
			warnx("the worktree %s is locked, so that git outside does not prune it: "
			      "%s",
			      tree->path, reason);
	}
}

static bool has_expired(const struct git_query *query, const struct worktree *tree)
{
	const char *limit = query->options.value['e'];
	struct stat st;
	if (!limit || stat(query_format(query, "%s/index", tree->admin), &st) < 0)
		return true;
	const char *time =
		query_text(query, WORDS("-c", query_format(query, "warden.limit=%s", limit),
					"config", "--type=expiry-date", "warden.limit"));
	return !time || (unsigned long long)st.st_mtime <= strtoull(time, NULL, 10);
}

static int refuse(const struct git_call *call, const struct worktree *tree)
{
	const struct git_query *query = &call->query;
	const char *reason = query_format(
		query,
		"worktree %s would have to change the worktree %s, which is %s in this sandbox, so "
		"nothing was changed",
		query->options.operands[0], tree->path,
		tree->present ? "partly read-only" : "protected and not visible");
	bool unseen = tree->lock && lock_reason(query, tree);
	return launch_refuse(
		call->guard, reason,
		unseen ? "a person can drop it with `git worktree remove -f -f` outside"
		       : ASK_A_PERSON);
}

static int take_worktree(struct git_call *call)
{
	const struct git_query *query = &call->query;
	const struct git_options *options = &query->options;
	const char *action = options->operands[0];
	if (!action || options->has['n'] ||
	    !text_is_among(action, WORDS("add", "lock", "move", "prune", "remove")))
		return GO_ON;
	bool prunes = strcmp(action, "prune") == 0;
	bool adds = strcmp(action, "add") == 0;
	worktree_vec trees = list_worktrees(query);
	const struct worktree *named =
		options->count > 1 ? find_named(query, &trees, options->operands[1]) : NULL;
	/* With --force, a new one takes the place of one that is missing. */
	if (adds && named && (named->present || !options->has['f']))
		named = NULL;
	if (named && strcmp(action, "lock") != 0 && is_protected(query, named))
		return refuse(call, named);
	VEC_EACH (tree, &trees) {
		if (!prunes || tree->present || tree->lock || !is_protected(query, tree) ||
		    !has_expired(query, tree))
			continue;
		/* `git gc` can do without. */
		return call->inner && options->has['e'] ? 0 : refuse(call, tree);
	}
	VEC_EACH (tree, &trees)
		if (tree == named || (prunes && !tree->present && !is_protected(query, tree)))
			unlock(query, tree);
	int code = adds ? git_add_worktree(call) : GO_ON;
	if (code == GO_ON)
		code = launch_fork();
	if (code != GO_ON)
		lock_unseen(query);
	return code;
}

const struct git_step git_worktree_steps[] = {
	{ "worktree", take_worktree, "-fqndb:B:",
	  LONGS(FLAG("force", 'f'), FLAG("quiet", 'q'), PLAIN("dry-run", 'n'), VALUE("expire", 'e'),
		SKIP("reason"), FLAG("detach", 'd'), PLAIN("no-checkout", 'N'),
		PLAIN("orphan", 'N')) },
	{ 0 },
};
