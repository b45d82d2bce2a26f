#include "helper/guard/git_mounts.h"

#include "base/platform.h"

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#if !ON_MACOS
#include <mntent.h>
#endif

static int load_table(struct git_query *query, const char *file, struct error *err)
{
	guard_path_vec all = { 0 };
	if (guard_paths_load(query->arena, file, &all, err) < 0)
		return -1;
	VEC_EACH (entry, &all) {
		bool of_hooks = entry->access == GUARD_GIT_ROOT || entry->access == GUARD_HOOKS ||
				entry->access == GUARD_GLOBAL_HOOKS;
		if (vec_add(query->arena, of_hooks ? &query->hooks.planned : &query->protection,
			    err, *entry) < 0)
			return -1;
	}
	return 0;
}

static int add_mounts(struct arena *arena, guard_path_vec *paths, struct error *err)
{
	int result = 0;
#if ON_MACOS
	(void)arena, (void)paths, (void)err;
#else
	/* A mask is a part of the file system that is the sandbox's root. */
	struct stat root;
	FILE *mounts = stat("/", &root) == 0 ? setmntent("/proc/self/mounts", "re") : NULL;
	guard_path_vec planned = *paths;
	for (const struct mntent *mount = NULL;
	     mounts && result == 0 && (mount = getmntent(mounts));) {
		struct stat st;
		if (!hasmntopt(mount, MNTOPT_RO) ||
		    strncmp(mount->mnt_dir, RUN_DIR, strlen(RUN_DIR)) == 0 ||
		    guard_paths_lookup(&planned, mount->mnt_dir) != GUARD_WRITABLE ||
		    stat(mount->mnt_dir, &st) < 0 || strcmp(mount->mnt_dir, "/") == 0)
			continue;
		struct guard_path later = { st.st_dev == root.st_dev ? GUARD_HIDDEN
								     : GUARD_READ_ONLY,
					    arena_copy(arena, mount->mnt_dir, err), "" };
		result = later.path ? vec_add(arena, paths, err, later) : -1;
	}
	if (mounts)
		endmntent(mounts);
#endif
	return result;
}

void git_load_protection(struct git_query *query, const char *file)
{
	struct error fault;
	if (load_table(query, file, &fault) < 0 ||
	    (strcmp(file, GUARD_PATHS) == 0 &&
	     add_mounts(query->arena, &query->protection, &fault) < 0))
		errx(EXIT_REFUSED, "%s", error_line(&fault).text);
}
