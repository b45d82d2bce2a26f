#include "plan/guards_find.h"

#include "plan/resolve.h"
#include "sys/path.h"
#include "sys/text.h"

#include <string.h>
#include <sys/stat.h>

#define STANDARD_PATH \
	"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/games:/usr/games"

bool guard_is_visible(const struct plan *plan, const char *path)
{
	const struct plan_path *entry = plan_lookup(plan, path);
	return plan_shows_host(entry) && strcmp(entry->path, entry->source) == 0;
}

static bool is_program(const struct resolved *found)
{
	return found->presence == PRESENT && S_ISREG(found->mode) && (found->mode & 0111);
}

static int add_file(struct plan *plan, const char *path, string_vec *files, struct error *err)
{
	struct resolved found;
	if (resolve_path(plan, path, &found, err) < 0)
		return -1;
	if (!is_program(&found) || !guard_is_visible(plan, found.path))
		return 0;
	/* The agent's links may lead a guard to its own files, as a version manager's do. They must
	 * not put the launcher in the place of something that root runs. */
	if (found.hostile && plan_lookup(plan, found.path)->access != ACCESS_WRITE)
		return 0;
	VEC_EACH (known, files)
		if (strcmp(*known, found.path) == 0)
			return 0;
	return vec_add(&plan->arena, files, err, found.path);
}

static int search(struct plan *plan, const char *dirs, const char *name, string_vec *files,
		  struct error *err)
{
	for (size_t length = 0; dirs && *dirs; dirs += length + (dirs[length] == ':')) {
		length = strcspn(dirs, ":");
		/* Such as "node_modules/.bin". */
		bool relative = dirs[0] != '/';
		const char *path =
			arena_format(&plan->arena, err, "%s/%.*s/%s",
				     relative ? plan->working_dir : "", (int)length, dirs, name);
		if (!path || add_file(plan, path, files, err) < 0)
			return -1;
	}
	return 0;
}

int guard_find_files(struct plan *plan, const char *name, string_vec *files, struct error *err)
{
	const struct policy *policy = &plan->policy;
	const char *home = policy->account.home;
	const char *usual =
		arena_format(&plan->arena, err, STANDARD_PATH ":%s/bin:%s/.local/bin", home, home);
	if (!usual || search(plan, usual, name, files, err) < 0 ||
	    (policy->use == POLICY_EXEC && search(plan, getenv("PATH"), name, files, err) < 0))
		return -1;
	VEC_EACH (variable, settings_list(&policy->values, "environment.set"))
		if (text_starts_with(variable->text, "PATH=") &&
		    search(plan, variable->text + strlen("PATH="), name, files, err) < 0)
			return -1;
	return 0;
}

static int require_roots(const char *program, struct error *err)
{
	char path[PATH_MAX];
	text_cut(path, sizeof(path), "%s", program);
	do {
		struct stat st;
		if (lstat(path, &st) < 0)
			return fail_errno(err, "cannot inspect %s", path);
		if (st.st_uid != 0 || (st.st_mode & (S_IWGRP | S_IWOTH)))
			return fail(err, "give it to root, and let nobody else write it",
				    "someone other than root can change %s", path);
	} while (path_cut_name(path));
	return 0;
}

const char *guard_find_wrapper(struct plan *plan, const char *path, struct error *err)
{
	struct resolved found;
	if (resolve_path(plan, path, &found, err) < 0)
		return NULL;
	if (found.presence != PRESENT)
		(void)fail(err, "correct the path", "cannot find the program %s", path);
	else if (!is_program(&found))
		(void)fail(err, "make it an executable file", "%s is not a program", path);
	else if (found.hostile)
		(void)fail(err, "name the real path",
			   "%s passes a link that the agent could change", path);
	else if (plan->policy.use == POLICY_EXEC || require_roots(found.path, err) == 0)
		return found.path;
	return NULL;
}
