/* git acts on the paths in its index, and on the name in a symbolic ref, wherever they lead. It
 * writes none that leads astray, so it does not matter who has. */
#include "traps/git_parts.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/git/config.h"
#include "plan/git/files.h"
#include "plan/traps.h"
#include "proto/guard_paths.h"
#include "traps/content.h"

#include <fcntl.h>

/* A sparse file or a hard link costs the sandbox nothing, and a last look has only seconds. */
#define INDEX_LIMIT ((size_t)512 << 20)
#define ALL_INDEXES_LIMIT ((size_t)2 << 30)
/* A byte of settings takes so much longer to read than one of an index. */
#define SETTINGS_COST 64

struct round {
	size_t room;     /* for more indexes */
	bool has_missed; /* a file, as one that is leased */
};

struct format {
	bool is_version_1;
	bool is_sha256;
};

static int on_setting(void *arg, const struct git_setting *setting)
{
	struct format *format = arg;
	if (setting->subsection)
		return 0;
	if (strcasecmp(setting->section, "core") == 0 &&
	    strcasecmp(setting->key, "repositoryformatversion") == 0)
		format->is_version_1 = strcmp(setting->value, "1") == 0;
	if (strcasecmp(setting->section, "extensions") == 0 &&
	    strcasecmp(setting->key, "objectformat") == 0)
		format->is_sha256 = strcmp(setting->value, "sha256") == 0;
	return 0;
}

/* Each byte takes COST from ROUND's room. Returns NULL past that, or past LIMIT. */
static char *read_within(struct round *round, int fd, size_t limit, size_t cost, size_t *size)
{
	struct error ignored;
	struct stat st;
	if (fstat(fd, &st) < 0 || (size_t)st.st_size > limit ||
	    (size_t)st.st_size * cost > round->room)
		return NULL;
	char *bytes = file_read_fd(fd, "", limit, size, &ignored);
	round->room -= bytes && *size * cost < round->room ? *size * cost : round->room;
	return bytes;
}

/* An index does not say how long its hashes are. If the settings cannot be read, it is refused. */
static bool index_is_in_tree(const struct item *item, int fd, struct round *round)
{
	struct format format = { false, false };
	size_t size = 0;
	const char *name = git_dir_holds(item->dir, "commondir") ? "../../config" : "config";
	AUTO_CLOSE int config = file_open_direct(item->dir, name, O_RDONLY);
	AUTO_FREE char *text =
		config < 0 ? NULL : read_within(round, config, CONTENT_LIMIT, SETTINGS_COST, &size);
	AUTO_FREE char *bytes =
		config < 0 || text ? read_within(round, fd, INDEX_LIMIT, 1, &size) : NULL;
	if (!bytes || (text && git_config_each_setting(text, on_setting, &format) < 0))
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

/* The owner's copy of a repository may still lack its settings, or the index may so far end within
 * a name, as at the ".git" of ".gitignore". */
static bool may_be_unfinished(const struct inspector *inspector, const struct item *item)
{
	return !ON_MACOS && !inspector->last_look && item_is_shared(inspector, item) &&
	       clock_real_ns() - item->identity.born_ns < SAVE_NS &&
	       share_holds_hosts_content(inspector, item);
}

/* One that the account cannot read is none of its work, unless it has closed that itself. */
static bool leads_astray(const struct inspector *inspector, const struct item *item, bool as_index,
			 struct round *round)
{
	AUTO_CLOSE int fd = file_open_direct(item->dir, item->name, O_RDONLY);
	bool is_own = item->owner == inspector->unlocked.owner;
	if (fd < 0) {
		round->has_missed |= errno != EACCES;
		return is_own && errno == EACCES;
	}
	bool is_harmless = as_index ? index_is_in_tree(item, fd, round) : ref_is_in_refs(fd);
	if (!is_harmless && as_index && may_be_unfinished(inspector, item)) {
		round->has_missed = true;
		return false;
	}
	return !is_harmless && traps_is_writable(inspector->plan, item->path) &&
	       (is_own || faccessat(item->dir, item->name, W_OK, AT_EACCESS) == 0 ||
		faccessat(item->dir, ".", W_OK, AT_EACCESS) == 0);
}

static bool is_index(const char *name)
{
	return strcasecmp(name, "index") == 0 ||
	       (strncasecmp(name, "sharedindex.", strlen("sharedindex.")) == 0 &&
		!strstr(name, ASIDE_SUFFIX));
}

/* Beside those in "refs" there are such as ORIG_HEAD, among the texts that people write. */
static bool is_ref(const char *name, bool at_top)
{
	if (!at_top)
		return name[0] != '.' || !strstr(name, ASIDE_SUFFIX);
	return !strchr(name, '.') && !strcasestr(name, "MSG") && !strcasestr(name, "description");
}

struct place {
	const char *top;
	struct round *round;
};

static int on_file(struct inspector *inspector, const char *path, const void *arg,
		   struct error *err)
{
	const struct place *place = arg;
	bool at_top = !strchr(path + strlen(place->top) + 1, '/');
	bool as_index = at_top && is_index(path_name(path));
	bool as_ref = is_ref(path_name(path), at_top);
	if (!as_index && !as_ref)
		return 0;
	AUTO_ITEM struct item item = { .path = path };
	int found = item_open(inspector, &item, err);
	if (found <= 0 || !S_ISREG(item.mode))
		return found < 0 ? -1 : 0;
	if (as_index && leads_astray(inspector, &item, true, place->round))
		return item_set_aside(inspector, &item, err);
	return as_ref && leads_astray(inspector, &item, false, place->round)
		       ? item_set_apart(inspector, &item, err)
		       : 0;
}

/* The refs of an inner git directory have a walk of their own. */
static bool enters_refs(const struct inspector *inspector, const char *top, const char *dir)
{
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", dir);
	bool starts_refs =
		is_named(dir, "refs") && path_cut_name(above) && git_dirs_know(inspector, above);
	return strchr(dir + strlen(top) + 1, '/') ? !starts_refs : starts_refs;
}

int git_paths_inspect(struct inspector *inspector, struct error *err)
{
	struct round round = { ALL_INDEXES_LIMIT, false };
	const struct record *dir = NULL;
	LIST_FOREACH (dir, &inspector->git_dirs.all, link) {
		struct place place = { dir->path, &round };
		if (within_any(&inspector->plan->traps.git_roots, dir->path) &&
		    git_walk(inspector,
			     &(struct git_walk){ dir->path, enters_refs, on_file, &place },
			     err) < 0)
			return -1;
	}
	return round.has_missed;
}
