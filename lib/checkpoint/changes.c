#include "checkpoint/changes.h"

#include "base/text.h"
#include "plan/glob.h"
#include "proto/guard_paths.h"

#include <limits.h>
#include <string.h>

struct comparison {
	const struct scope *scope;
	struct arena *arena;
	change_vec *changes;
	char path[PATH_MAX];
	bool in_the_way;  /* PATH is in a directory that has taken the place of a file */
	size_t top;       /* the length of the tree's own path */
	bool in_worktree; /* PATH is in a linked one, beneath the tree's top */
};

/* What the directories above say of an entry. */
enum above {
	ABOVE_WRITABLE,
	ABOVE_EXPOSED,   /* it was, or is in a new work tree, so the agent may have written it */
	ABOVE_READ_ONLY, /* then */
	ABOVE_WHOLE_GIT, /* a repository goes or comes back whole, with its protected settings */
};

bool changes_same_content(const struct node *left, const struct node *right)
{
	return memcmp(left->digest.hash, right->digest.hash, HASH_SIZE) == 0;
}

static bool differs(const struct scope *scope, const struct node *then, const struct node *now)
{
	if (!then || !now || then->mode != now->mode)
		return true;
	if ((S_ISREG(then->mode) || S_ISDIR(then->mode)) && then->gid != now->gid)
		return true;
	if (S_ISREG(then->mode) && !changes_same_content(then, now))
		return true;
	/* A scan of some paths does not meet a file's other names. */
	if (S_ISREG(then->mode) && then->target[0] && !scope_names(scope, then->target))
		return false;
	return strcmp(then->target, now->target) != 0;
}

static int add(struct comparison *work, const struct node *then, const struct node *now,
	       enum cover cover, struct error *err)
{
	struct change_entry change = { arena_copy(work->arena, work->path, err), then, now, cover };
	return change.path ? vec_add(work->arena, work->changes, err, change) : -1;
}

static int compare(struct comparison *work, const struct node *then, const struct node *now,
		   enum above above, struct error *err);

static int compare_children(struct comparison *work, const struct node *then,
			    const struct node *now, enum above above, struct error *err)
{
	size_t length = strlen(work->path);
	size_t counts[] = { then ? then->count : 0, now ? now->count : 0 };
	for (size_t i = 0, k = 0; i < counts[0] || k < counts[1];) {
		int order = i == counts[0] ? 1
			    : k == counts[1]
				    ? -1
				    : strcmp(then->children[i].name, now->children[k].name);
		const struct node *old = order <= 0 ? &then->children[i++] : NULL;
		const struct node *new = order >= 0 ? &now->children[k++] : NULL;
		const char *name =
			order <= 0 ? then->children[i - 1].name : now->children[k - 1].name;
		/* A scan leaves out what has too long a path, and that is told as its directory. */
		int result = text_format(work->path + length, sizeof(work->path) - length, "/%s",
					 name) == 0
				     ? compare(work, old, new, above, err)
				     : 1;
		work->path[length] = '\0';
		if (result < 0 ||
		    (result > 0 && !old && add(work, NULL, new, COVER_UNREADABLE, err) < 0))
			return -1;
	}
	return 0;
}

/* Whether NODE, at PATH, is the start of a repository, a worktree or a submodule. */
static bool starts_git(const char *path, const struct node *node)
{
	bool kept_in_git = strstr(path, "/.git/worktrees/") || strstr(path, "/.git/modules/");
	return strcmp(path_name(path), ".git") == 0 ||
	       (kept_in_git && (node_child(node, "HEAD") || node_child(node, "commondir") ||
				node_child(node, "config")));
}

/* The owner may have linked to a file, or named it in git's settings, after the agent changed it.
 */
static bool was_exposed(const struct comparison *work, const struct node *then, enum above above)
{
	const struct scope *scope = work->scope;
	bool exposed = then ? then->cover == COVER_WRITABLE : above == ABOVE_EXPOSED;
	return (exposed || scope->reverses_undo) && scope->is_obeyed &&
	       scope->is_obeyed(scope->arg, work->path);
}

/* The hooks in the agent's worktree count as read-only, but are so only from its sandbox's next
 * plan. Until then it can delete them, or have them set aside. */
static bool may_be_agents(const struct comparison *work, const struct node *then,
			  const struct node *now, enum cover cover)
{
	const struct scope *scope = work->scope;
	return work->in_worktree &&
	       (!now || (!then && strstr(path_name(work->path), ASIDE_SUFFIX))) &&
	       (cover == COVER_WRITABLE || (cover == COVER_READ_ONLY && scope->is_obeyed &&
					    scope->is_obeyed(scope->arg, work->path)));
}

static enum cover cover_of(const struct comparison *work, const struct node *then,
			   const struct node *now, enum above above)
{
	if (now && !node_is_known(now))
		return now->cover;
	enum cover cover = work->scope->cover(work->scope->arg, work->path, true);
	if ((cover <= COVER_READ_ONLY && above == ABOVE_WHOLE_GIT) ||
	    (cover == COVER_READ_ONLY && was_exposed(work, then, above)) ||
	    may_be_agents(work, then, now, cover))
		return COVER_WRITABLE;
	bool was_read_only = !work->scope->reverses_undo &&
			     (then ? then->cover == COVER_READ_ONLY : above == ABOVE_READ_ONLY);
	return cover == COVER_WRITABLE && was_read_only ? COVER_READ_ONLY : cover;
}

/* An agent can keep a path out of a checkpoint, as by closing it for that moment, and can go on
 * writing a file of its own that has a hidden name. */
static bool is_unsaved(const struct comparison *work, const struct node *then,
		       const struct node *now)
{
	if (then->cover == COVER_HIDDEN &&
	    (!now || (now->cover == COVER_HIDDEN && !node_is_identical(then, now))))
		return true;
	bool matters = then->cover == COVER_HIDDEN ||
		       (then->cover == COVER_UNREADABLE && (!now || node_is_known(now)));
	return matters && work->scope->cover(work->scope->arg, work->path, true) == COVER_WRITABLE;
}

/* The git that held it has ended, and with it back no other could work. */
static bool is_gits_lock(const char *path, const struct node *node)
{
	static const char *const locks[] = { "/**/.git/*.lock",
					     "/**/.git/objects/*.lock",
					     "/**/.git/refs/**/*.lock",
					     "/**/.git/reftable/*.lock",
					     "/**/.git/worktrees/*/*.lock",
					     "/**/.git/modules/**/*.lock" };
	const char *suffix = S_ISREG(node->mode) ? strrchr(path_name(path), '.') : NULL;
	for (size_t i = 0; suffix && strcmp(suffix, ".lock") == 0 && i < ARRAY_SIZE(locks); i++)
		if (glob_covers(locks[i], path))
			return true;
	return false;
}

/* A socket cannot be restored, and may be in use. So it counts only where it keeps something else
 * from coming back. */
static bool is_passing(const struct comparison *work, const struct node *then,
		       const struct node *now)
{
	if (then)
		return !now && is_gits_lock(work->path, then);
	return S_ISSOCK(now->mode) && !work->in_the_way;
}

static int compare(struct comparison *work, const struct node *then, const struct node *now,
		   enum above above, struct error *err)
{
	if (then && S_ISSOCK(then->mode))
		then = NULL;
	if ((!then && !now) || is_passing(work, then, now) ||
	    !scope_reaches(work->scope, work->path))
		return 0;
	if (then && then->cover == COVER_DAMAGED)
		return add(work, then, now, COVER_DAMAGED, err);
	if (then && !node_is_known(then))
		return is_unsaved(work, then, now) ? add(work, then, now, COVER_UNSAVED, err) : 0;
	if (then && now && node_is_identical(then, now))
		return 0;
	if (!(then && now) && above <= ABOVE_EXPOSED && starts_git(work->path, then ?: now))
		above = ABOVE_WHOLE_GIT;
	size_t index = work->changes->count;
	bool listed = differs(work->scope, then, now);
	enum cover cover = listed ? cover_of(work, then, now, above) : COVER_WRITABLE;
	if (cover > COVER_READ_ONLY)
		return cover == COVER_SKIPPED ? 0 : add(work, then, now, cover, err);
	/* One that is only on the way counts if what is wanted cannot come back without it. */
	bool on_the_way = !scope_names(work->scope, work->path);
	listed = listed && (!on_the_way || (node_is_dir(then) && !node_is_dir(now)));
	if (listed && add(work, then, now, cover, err) < 0)
		return -1;
	if (then && above != ABOVE_WHOLE_GIT)
		above = then->cover == COVER_READ_ONLY ? ABOVE_READ_ONLY : ABOVE_WRITABLE;
	if (above == ABOVE_WRITABLE && node_is_dir(now) &&
	    (then ? now->cover == COVER_READ_ONLY : node_child(now, ".git") != NULL))
		above = ABOVE_EXPOSED;
	bool was_in_the_way = work->in_the_way;
	bool was_in_worktree = work->in_worktree;
	const struct node *dot_git = node_child(then, ".git");
	work->in_the_way |= then && !node_is_dir(then);
	work->in_worktree |= dot_git && S_ISREG(dot_git->mode) && work->path[work->top];
	if (compare_children(work, then, now, above, err) < 0)
		return -1;
	work->in_the_way = was_in_the_way;
	work->in_worktree = was_in_worktree;
	if (listed && on_the_way && work->changes->count == index + 1)
		work->changes->count--;
	return 0;
}

int changes_find(const struct scope *scope, const struct node *then, const struct node *now,
		 struct arena *arena, change_vec *changes, struct error *err)
{
	struct comparison work = { scope, arena, changes, .path = "" };
	if (!then && !now)
		return 0;
	text_cut(work.path, sizeof(work.path), "%s", then ? then->name : now->name);
	work.top = strlen(work.path);
	return compare(&work, then, now, ABOVE_WRITABLE, err);
}
