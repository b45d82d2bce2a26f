/* Programs save a file by writing another beside it and renaming that. Neither step works on a
 * writable file in a read-only directory. So the top of such a home becomes a directory in memory,
 * with each of the home's entries mounted in it as before, and a copy of each writable file. */
#include "plan/rules.h"

#include "sys/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static int add_entry(struct plan *plan, const struct plan_path *home, int dir, const char *name,
		     struct error *err)
{
	struct plan_path rule = *home;
	rule.path = rule.source = arena_format(&plan->arena, err, "%s/%s", home->path, name);
	if (!rule.path)
		return -1;
	struct stat st;
	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot inspect %s", rule.path);
	rule.mode = st.st_mode & S_IFMT;
	rule.rank = RANK_DEFAULT;
	rule.optional = true;

	const struct plan_path *entry = plan_lookup(plan, rule.path);
	if (S_ISREG(st.st_mode) && entry->kind == PATH_HOST && entry->access == ACCESS_WRITE &&
	    strcmp(entry->source, rule.path) == 0) {
		rule = *entry;
		rule.kind = PATH_SAVED;
		rule.rank = RANK_FIXED;
		rule.mode = st.st_mode;
	}
	return plan_add_rule(plan, &rule, err);
}

static bool needs_scratch(const struct plan *plan, const struct plan_path *home)
{
	if (!home || home->kind != PATH_HOST || home->access != ACCESS_READ ||
	    strcmp(home->path, plan->home) != 0 || strcmp(home->source, plan->home) != 0)
		return false;
	VEC_EACH (entry, &plan->paths)
		if (entry->kind == PATH_HOST && entry->access == ACCESS_WRITE &&
		    S_ISREG(entry->mode) && path_beneath(entry->path, home->path) &&
		    path_name(entry->path) == entry->path + strlen(home->path) + 1)
			return true;
	return false;
}

static int add_entries(struct plan *plan, const struct plan_path *home, DIR *dir, struct error *err)
{
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(dir);
		if (!entry)
			return errno == 0 ? 0 : fail_errno(err, "cannot read %s", home->path);
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    add_entry(plan, home, dirfd(dir), entry->d_name, err) < 0)
			return -1;
	}
}

int scratch_add_home(struct plan *plan, struct error *err)
{
	const struct plan_path *home =
		plan->one_shot && plan->home ? plan_lookup(plan, plan->home) : NULL;
	if (!needs_scratch(plan, home))
		return 0;
	DIR *dir = opendir(home->path);
	if (!dir)
		return fail_errno(err, "cannot read %s", home->path);
	int result = add_entries(plan, home, dir, err);
	closedir(dir);
	struct plan_path top = { .path = plan->home,
				 .mode = S_IFDIR | 0700,
				 .kind = PATH_PRIVATE,
				 .access = ACCESS_WRITE,
				 .rank = RANK_FIXED,
				 .rule = "room to save the settings files in a read-only home",
				 .origin.file = "built in" };
	return result < 0 || plan_add_rule(plan, &top, err) < 0 ? -1 : plan_settle(plan, err);
}
