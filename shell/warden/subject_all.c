/* Finds the confined accounts. */
#include "shell/warden/subject.h"

#include "base/platform.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

static int add_name(struct arena *arena, string_vec *names, const char *name, struct error *err)
{
	const char *copy = arena_copy(arena, name, err);
	return copy ? vec_add(arena, names, err, copy) : -1;
}

/* Copies the names first, because another look-up would disturb the walk. */
static int list_candidates(struct arena *arena, bool everyone, string_vec *names, struct error *err)
{
	int result = 0;
	const struct group *group = getgrnam(WARDEN_GROUP);
	gid_t gid = group ? group->gr_gid : (gid_t)-1;
	setpwent();
	for (const struct passwd *entry; result == 0 && (entry = getpwent());)
		if (everyone || entry->pw_gid == gid || shell_is_wsh(entry->pw_shell))
			result = add_name(arena, names, entry->pw_name, err);
	endpwent();
	/* A directory service may not list its accounts. */
	group = getgrnam(WARDEN_GROUP);
	for (size_t i = 0; result == 0 && group && group->gr_mem[i]; i++)
		result = add_name(arena, names, group->gr_mem[i], err);
	return result;
}

static bool has_name(const string_vec *names, const char *wanted)
{
	VEC_EACH (name, names)
		if (strcmp(*name, wanted) == 0)
			return true;
	return false;
}

static int find_confined(struct arena *arena, bool everyone, string_vec *names, struct error *err)
{
	string_vec candidates = { 0 };
	if (list_candidates(arena, everyone, &candidates, err) < 0)
		return -1;
	VEC_EACH (name, &candidates) {
		struct account account;
		if (account_by_name(*name, &account, err) < 0) {
			if (errno == ENOENT)
				continue;
			return -1;
		}
		int confined = account_is_confined(&account, err);
		if (confined < 0 ||
		    (confined && !has_name(names, *name) && vec_add(arena, names, err, *name) < 0))
			return -1;
	}
	return 0;
}

int subject_all_confined(struct arena *arena, string_vec *names, struct error *err)
{
	return find_confined(arena, true, names, err);
}

int subject_listed_confined(struct arena *arena, string_vec *names, struct error *err)
{
	return find_confined(arena, false, names, err);
}

int subject_is_local(const char *name, struct error *err)
{
#if ON_MACOS
	(void)name, (void)err;
	return 1;
#else
	FILE *file = fopen("/etc/passwd", "re");
	if (!file)
		return fail_errno(err, "cannot read /etc/passwd");
	const struct passwd *entry = fgetpwent(file);
	while (entry && strcmp(entry->pw_name, name) != 0)
		entry = fgetpwent(file);
	int result = ferror(file) ? fail_errno(err, "cannot read /etc/passwd") : entry != NULL;
	(void)fclose(file);
	return result;
#endif
}
