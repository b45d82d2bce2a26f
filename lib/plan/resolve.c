#include "plan/resolve.h"

#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

#define LINK_LIMIT 40 /* as in the kernel */

struct walk {
	struct plan *plan;
	struct resolved *out;
	char done[PATH_MAX];
	const char *rest;
	bool exposed; /* a directory on the way is open to the account */
};

/* An ACL that lets someone write shows in the group's bits. */
static bool is_open_to(const struct account *account, const struct stat *dir)
{
	return dir->st_uid == account->uid || (dir->st_mode & (S_IWGRP | S_IWOTH));
}

/* The caller of `warden exec` owns a whole home, but the agent has had only its grants. */
static bool link_is_hostile(const struct walk *walk)
{
	if (walk->plan->policy.use == POLICY_ACCOUNT)
		return walk->exposed;
	VEC_EACH (dir, &walk->plan->writable)
		if (path_beneath(walk->done, *dir))
			return true;
	return false;
}

static int finish(struct walk *walk, enum presence presence, struct error *err)
{
	walk->out->presence = presence;
	walk->out->path = arena_copy(&walk->plan->arena, walk->done, err);
	return walk->out->path ? 0 : -1;
}

static int finish_missing(struct walk *walk, const struct stat *dir, struct error *err)
{
	struct resolved *out = walk->out;
	char *path = arena_format(&walk->plan->arena, err, "%s/%s", walk->done, walk->rest);
	if (!path)
		return -1;
	path_cut_name(walk->done);
	if (finish(walk, MISSING, err) < 0)
		return -1;
	out->nearest = out->path;
	out->nearest_open = is_open_to(&walk->plan->policy.account, dir);
	/* A link's ".." beyond the missing part leads nowhere that has a name. */
	out->hostile |= !path_clean(path);
	out->path = path;
	return 0;
}

static int follow_link(struct walk *walk, const char *target, struct error *err)
{
	struct arena *arena = &walk->plan->arena;
	struct passed_link link = { .path = arena_copy(arena, walk->done, err),
				    .target = arena_copy(arena, target, err),
				    .rest = walk->rest,
				    .hostile = link_is_hostile(walk) };
	walk->rest = arena_format(arena, err, "%s/%s", target, walk->rest);
	if (!link.path || !link.target || !walk->rest ||
	    vec_add(arena, &walk->out->links, err, link) < 0)
		return -1;
	walk->out->hostile |= link.hostile;
	path_cut_name(walk->done);
	if (target[0] == '/')
		walk->done[1] = '\0';
	return 0;
}

/* Takes one component, with ST describing WALK->done before and after. Returns 1 to go on. */
static int step(struct walk *walk, struct stat *st, struct error *err)
{
	const char *name = walk->rest;
	int length = (int)strcspn(name, "/");
	size_t used = walk->done[1] ? strlen(walk->done) : 0;
	walk->rest += length;
	walk->exposed |= is_open_to(&walk->plan->policy.account, st);
	if (length == 1 && name[0] == '.')
		return 1;
	if (length == 2 && name[0] == '.' && name[1] == '.') {
		path_cut_name(walk->done);
	} else if (text_format(walk->done + used, PATH_MAX - used, "/%.*s", length, name) < 0) {
		walk->done[used] = '\0';
		return finish(walk, BLOCKED, err);
	}

	struct stat dir = *st;
	for (const char *slash = walk->done; slash; slash = strchr(slash + 1, '/'))
		walk->out->cost++;
	if (lstat(walk->done, st) < 0) {
		if (errno == EACCES && path_cut_name(walk->done))
			return finish(walk, BLOCKED, err);
		/* Beneath a file, or with an impossible name, nothing can be. And the account must
		 * not be able to fail a plan by pointing a link at something broken. */
		if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG ||
		    walk->out->hostile)
			return finish_missing(walk, &dir, err);
		return fail_errno(err, "cannot inspect %s", walk->done);
	}
	char target[PATH_MAX] = "";
	/* On macOS a name has many spellings, and a rule must use the one that the kernel does. */
	if (ON_MACOS && !S_ISLNK(st->st_mode) && realpath(walk->done, target))
		memcpy(walk->done, target, sizeof(target));
	if (!S_ISLNK(st->st_mode))
		return 1;
	bool too_many = walk->out->links.count == LINK_LIMIT;
	if (too_many || readlink(walk->done, target, sizeof(target) - 1) < 0) {
		/* Unless it has just been replaced, what it leads to would go without its rule. */
		if (!too_many && errno != ENOENT && errno != EINVAL && !walk->out->hostile &&
		    !link_is_hostile(walk))
			return fail_errno(err, "cannot read the link %s", walk->done);
		walk->out->hostile = true;
		return finish_missing(walk, &dir, err);
	}
	if (follow_link(walk, target, err) < 0)
		return -1;
	/* If the link's directory has just gone, the next step finds that out. */
	if (lstat(walk->done, st) < 0)
		*st = dir;
	return 1;
}

int resolve_path(struct plan *plan, const char *path, struct resolved *out, struct error *err)
{
	*out = (struct resolved){ 0 };
	struct walk walk = { .plan = plan, .out = out, .done = "/", .rest = path };
	struct stat st;
	if (lstat("/", &st) < 0)
		return fail_errno(err, "cannot inspect /");
	while (*(walk.rest += strspn(walk.rest, "/"))) {
		int result = step(&walk, &st, err);
		struct error second;
		if (result < 0)
			out->path = arena_copy(&plan->arena, walk.done, &second);
		if (result <= 0)
			return result;
	}
	out->mode = st.st_mode;
	return finish(&walk, PRESENT, err);
}

int resolved_add_ways(struct plan *plan, const struct resolved *found, string_vec *ways,
		      struct error *err)
{
	VEC_EACH (link, &found->links) {
		char *way = arena_format(&plan->arena, err, "%s/%s", link->path, link->rest);
		if (!way || (path_clean(way) && vec_add(&plan->arena, ways, err, way) < 0))
			return -1;
	}
	return vec_add(&plan->arena, ways, err, found->path);
}

int resolved_add_landmarks(struct plan *plan, const struct resolved *found, bool whole,
			   struct error *err)
{
	if (found->hostile)
		return 0;
	VEC_EACH (link, &found->links)
		if (vec_add(&plan->arena, &plan->landmarks, err, link->path) < 0)
			return -1;
	return whole ? vec_add(&plan->arena, &plan->landmarks, err, found->path) : 0;
}
