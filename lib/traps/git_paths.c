/* git acts on the paths in its index, and on the name in a symbolic ref, wherever they lead. It
 * writes none that leads astray, so it does not matter who has. */
#include "traps/git_parts.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/git/config.h"
#include "plan/git/files.h"
#include "plan/traps.h"
#include "proto/guard_paths.h"
#include "traps/content.h"

#include <fcntl.h>

#define INDEX_LIMIT ((size_t)512 << 20)

struct format {
	bool is_version_1;
	bool is_sha256;
};

static int on_setting(void *arg, const char *section, const char *key, const char *value)
{
	struct format *format = arg;
	if (strcasecmp(section, "core") == 0 && strcasecmp(key, "repositoryformatversion") == 0)
		format->is_version_1 = strcmp(value, "1") == 0;
	if (strcasecmp(section, "extensions") == 0 && strcasecmp(key, "objectformat") == 0)
		format->is_sha256 = strcmp(value, "sha256") == 0;
	return 0;
}

/* An index does not say how long its hashes are. */
static bool index_is_in_tree(const struct item *item, int fd)
{
	struct error ignored;
	struct format format = { false, false };
	size_t size = 0;
	const char *name = git_dir_holds(item->dir, "commondir") ? "../../config" : "config";
	AUTO_CLOSE int config = file_open_direct(item->dir, name, O_RDONLY);
	AUTO_FREE char *text =
		config < 0 ? NULL : file_read_fd(config, name, CONTENT_LIMIT, NULL, &ignored);
	AUTO_FREE char *bytes = file_read_fd(fd, item->name, INDEX_LIMIT, &size, &ignored);
	if (!bytes || (text && git_config_each(text, on_setting, &format) < 0))
		return false;
	return (!format.is_sha256 || content_index_is_in_tree(bytes, size, GIT_SHA256_SIZE)) &&
	       ((format.is_sha256 && format.is_version_1) ||
		content_index_is_in_tree(bytes, size, GIT_SHA1_SIZE));
}

static bool ref_is_in_refs(int fd)
{
	char text[PATH_MAX];
	ssize_t size = read(fd, text, sizeof(text) - 1);
	text[size < 0 ? 0 : size] = '\0';
	return size >= 0 && (size < (ssize_t)sizeof(text) - 1 || !text_starts_with(text, "ref:")) &&
	       content_ref_is_in_refs(text);
}

static bool is_index(const char *name)
{
	return strcasecmp(name, "index") == 0 ||
	       (strncasecmp(name, "sharedindex.", strlen("sharedindex.")) == 0 &&
		!strstr(name, ASIDE_SUFFIX));
}

static bool is_within_refs(const struct inspector *inspector, const char *path)
{
	char dir[PATH_MAX];
	for (const char *at = path; (at = strcasestr(at, "/refs/")); at++) {
		text_cut(dir, sizeof(dir), "%.*s", (int)(at - path), path);
		if (git_dirs_know(inspector, dir))
			return true;
	}
	return false;
}

static bool is_at_top(const struct inspector *inspector, const char *path)
{
	char dir[PATH_MAX];
	text_cut(dir, sizeof(dir), "%s", path);
	return path_cut_name(dir) && git_dirs_know(inspector, dir);
}

/* One that the account cannot read is none of its work, unless it has closed that itself. */
static bool leads_astray(const struct inspector *inspector, const struct item *item, bool as_index)
{
	AUTO_CLOSE int fd = file_open_direct(item->dir, item->name, O_RDONLY);
	bool is_own = item->owner == inspector->unlocked.owner;
	if (fd < 0)
		return is_own && errno == EACCES;
	bool is_harmless = as_index ? index_is_in_tree(item, fd) : ref_is_in_refs(fd);
	return !is_harmless && traps_is_writable(inspector->plan, item->path) &&
	       (is_own || faccessat(item->dir, item->name, W_OK, AT_EACCESS) == 0 ||
		faccessat(item->dir, ".", W_OK, AT_EACCESS) == 0);
}

/* Beside those in "refs" there are such as ORIG_HEAD. No name with a leading dot is one. */
static bool is_ref(const struct inspector *inspector, const char *path)
{
	const char *name = path_name(path);
	return name[0] != '.' &&
	       (is_within_refs(inspector, path) ||
		(!strchr(name, '.') && !strcasestr(name, "MSG") && is_at_top(inspector, path)));
}

int git_path_inspect(struct inspector *inspector, const char *path, struct error *err)
{
	bool as_index = is_index(path_name(path)) && is_at_top(inspector, path);
	bool as_ref = is_ref(inspector, path);
	if (!as_index && !as_ref)
		return 0;
	AUTO_ITEM struct item item = { .path = path };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || !S_ISREG(item.mode))
		return found < 0 ? -1 : 0;
	if (as_index && leads_astray(inspector, &item, true))
		return item_set_aside(inspector, &item, err);
	return as_ref && leads_astray(inspector, &item, false)
		       ? item_set_apart(inspector, &item, err)
		       : 0;
}

static int on_file(struct inspector *inspector, const char *path, const void *unused,
		   struct error *err)
{
	(void)unused;
	return git_path_inspect(inspector, path, err);
}

/* The refs of an inner git directory have a walk of their own. */
static bool enters_refs(const struct inspector *inspector, const char *top, const char *dir)
{
	bool starts_refs = is_named(dir, "refs") && is_at_top(inspector, dir);
	return strchr(dir + strlen(top) + 1, '/') ? !starts_refs : starts_refs;
}

static bool enters_unseen_refs(const struct inspector *inspector, const char *top, const char *dir)
{
	return !is_within_refs(inspector, top) && enters_refs(inspector, top, dir);
}

int git_paths_inspect_new(struct inspector *inspector, const char *dir, struct error *err)
{
	return git_dirs_walk(inspector,
			     &(struct git_walk){ dir, enters_unseen_refs, on_file, NULL }, err);
}

int git_paths_inspect_all(struct inspector *inspector, struct error *err)
{
	const struct record *dir = NULL;
	LIST_FOREACH (dir, &inspector->git_dirs.all, link)
		if (within_any(&inspector->plan->traps.git_roots, dir->path) &&
		    git_dirs_walk(inspector,
				  &(struct git_walk){ dir->path, enters_refs, on_file, NULL },
				  err) < 0)
			return -1;
	return 0;
}
