#include "plan/network_browsers.h"

#include "base/listing.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/resolve.h"

#include <string.h>
#include <sys/stat.h>

/* Of two files that set one policy the later wins, and that should be the administrator's. */
#define POLICY_FILE_NAME "/policies/managed/00-warden.json"

static const struct browser {
	const char *installed; /* exists if it is */
	const char *settings;
} browsers[] = {
	{ "/etc/chromium", "/etc/chromium" },
	{ "/opt/google/chrome", "/etc/opt/chrome" },
};

static const struct plan_path stand_in = { .access = ACCESS_READ,
					   .optional = true,
					   .rule = "room for a browser's policy",
					   .origin.file = "built in" };

static int show_again(struct plan *plan, const char *path, struct error *err)
{
	struct plan_path rule = stand_in;
	struct stat st;
	char target[PATH_MAX] = "";
	/* A rule of its own has the last word. */
	if (strcmp(plan_lookup(plan, path)->path, path) == 0 || lstat(path, &st) < 0 ||
	    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode) ||
	      readlink(path, target, sizeof(target) - 1) > 0))
		return 0;
	rule.path = arena_copy(&plan->arena, path, err);
	rule.mode = st.st_mode & S_IFMT;
	if (target[0]) {
		rule.kind = PATH_LINK;
		rule.content = arena_copy(&plan->arena, target, err);
		rule.size = strlen(target);
	} else {
		rule.source = rule.path;
	}
	return rule.path && (rule.source || rule.content) ? plan_add_rule(plan, &rule, err) : -1;
}

/* No mount point is made in the host's trees, so DIR is masked and its entries mounted again. */
static int rebuild(struct plan *plan, const char *dir, struct error *err)
{
	struct plan_path mask = stand_in;
	mask.path = mask.source = dir;
	mask.kind = PATH_HIDDEN;
	mask.access = ACCESS_NONE;
	mask.mode = S_IFDIR;
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(dir, &entries, listing_is_name, NULL);
	int result = count < 0 ? 0 : plan_add_rule(plan, &mask, err);
	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		char path[PATH_MAX];
		if (result == 0 &&
		    text_format(path, sizeof(path), "%s/%s", dir, entry->d_name) == 0)
			result = show_again(plan, path, err);
	}
	return result;
}

static int make_room(struct plan *plan, const struct browser *browser, string_vec *files,
		     struct error *err)
{
	struct resolved file;
	if (access(browser->installed, F_OK) < 0)
		return 0;
	const char *path =
		arena_format(&plan->arena, err, "%s" POLICY_FILE_NAME, browser->settings);
	if (!path || resolve_path(plan, path, &file, err) < 0)
		return -1;
	if (file.presence != MISSING || file.hostile || !path_beneath(file.nearest, "/etc"))
		return 0;
	/* Whatever else policy has put there stays as it is. */
	const struct plan_path *above = plan_lookup(plan, file.nearest);
	if (!above || above->kind != PATH_HOST || above->access != ACCESS_READ ||
	    strcmp(above->path, above->source) != 0)
		return 0;
	return rebuild(plan, file.nearest, err) < 0 ? -1
						    : vec_add(&plan->arena, files, err, file.path);
}

int browsers_make_room(struct plan *plan, string_vec *files, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(browsers); i++)
		if (make_room(plan, &browsers[i], files, err) < 0)
			return -1;
	return 0;
}
