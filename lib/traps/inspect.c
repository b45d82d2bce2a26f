#include "traps/inspector.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/shares.h"
#include "plan/traps.h"
#include "traps/content.h"
#include "traps/share_writes.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

/* Both are of one file, though git may be replacing it: one without a birth counts as the
 * sandbox's.
 */
static int look_at(const struct item *item, struct stat *st, long long *born_ns)
{
#if ON_MACOS
	if (fstatat(item->dir, item->name, st, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	*born_ns = TIME_NS(st->st_birthtimespec);
#else
	struct statx more;
	AUTO_CLOSE int fd = openat(item->dir, item->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fstat(fd, st) < 0)
		return -1;
	bool known = statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &more) == 0 &&
		     more.stx_mask & STATX_BTIME;
	*born_ns = known ? TIME_NS(more.stx_btime) : 0;
#endif
	return 0;
}

int item_open(struct inspector *inspector, struct item *item, struct error *err)
{
	char above[PATH_MAX];
	struct stat st;
	long long born_ns = 0;
	text_cut(above, sizeof(above), "%s", item->path);
	path_cut_name(above);
	item->name = path_name(item->path);
	item->dir = unlock_open(&inspector->unlocked, above, false);
	if (item->dir < 0 && errno == EACCES)
		return 0;
	if (item->dir < 0 || look_at(item, &st, &born_ns) < 0)
		return errno == ENOENT || errno == ENOTDIR || errno == ELOOP
			       ? 0
			       : fail_errno(err, "cannot inspect %s", item->path);
	item->identity = (struct identity){ st.st_dev, st.st_ino, born_ns, TIME_NS(st.st_ctim) };
	item->mode = st.st_mode;
	item->owner = st.st_uid;
	item->has_links = S_ISREG(st.st_mode) && st.st_nlink > 1;
	return 1;
}

void item_close(struct item *item)
{
	if (item->name)
		drop_fd(&item->dir);
}

int inspect_each(struct inspector *inspector, const char *dir, inspect_visit *visit,
		 const void *arg, struct error *err)
{
	char path[PATH_MAX];
	AUTO_CLOSE int fd = unlock_open(&inspector->unlocked, dir, false);
	AUTO_LISTING DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return errno == EBUSY ? fail_errno(err, "cannot list %s", dir) : 0;
	take_fd(&fd);
	int result = 0;
	for (const struct dirent *entry = NULL; result == 0 && (entry = listing_next(listing));)
		if (text_format(path, sizeof(path), "%s/%s", dir, entry->d_name) == 0)
			result = visit(inspector, path, arg, err);
	return result;
}

char *item_read(const struct item *item, size_t *size)
{
	struct error ignored;
	AUTO_CLOSE int fd =
		S_ISREG(item->mode) ? file_open_direct(item->dir, item->name, O_RDONLY) : -1;
	return fd < 0 ? NULL : file_read_fd(fd, item->name, CONTENT_LIMIT, size, &ignored);
}

bool item_leads_to(const struct item *item, const char *target, char path[PATH_MAX])
{
	char base[PATH_MAX];
	text_cut(base, sizeof(base), "%s", item->path);
	path_cut_name(base);
	for (; text_starts_with(target, "../"); target += strlen("../"))
		path_cut_name(base);
	return text_format(path, PATH_MAX, "%s/%s", target[0] == '/' ? "" : base, target) == 0 &&
	       path_clean(path);
}

bool item_is_known_elsewhere(const struct inspector *inspector, const struct item *item)
{
	const struct record *here = records_find(&inspector->records, item->path);
	return !inspector->first_scan &&
	       !(here && identity_is_same(&here->identity, &item->identity)) &&
	       records_find_file(&inspector->records, &item->identity);
}

static int accept_path(struct inspector *inspector, const struct item *item, struct error *err)
{
	const struct watcher_client *client = &inspector->client;
	bool planned = !traps_is_writable(inspector->plan, item->path);
	/* What an account has cloned stays its own to configure. */
	bool own = inspector->evidence == EVIDENCE_OWNER && !item->trap &&
		   item->owner == inspector->unlocked.owner && !item_is_shared(inspector, item);
	share_writes_guard(&item->identity);
	bool protects = client->protect && !own && !(planned && inspector->first_scan);
	if (protects && client->protect(client->arg, item->path, err) < 0)
		return -1;
	run_journal_add(&inspector->journal, JOURNAL_HOSTS, item->path);
	/* Or the sandbox could use up the records, by moving a repository of the host's about. */
	struct record *moved = item->change == CHANGE_MOVED
				       ? records_find_file(&inspector->records, &item->identity)
				       : NULL;
	if (moved && moved->gone)
		records_remove(&inspector->records, moved);
	bool fixed = protects || (planned && inspector->first_scan);
	return records_put(&inspector->records, item->path, &item->identity,
			   fixed ? STANDING_PROTECTED : STANDING_ACCEPTED, err);
}

int item_accept(struct inspector *inspector, const struct item *item, struct error *err)
{
	bool was_moved = S_ISLNK(item->mode) && item_is_known_elsewhere(inspector, item);
	if (accept_path(inspector, item, err) < 0)
		return -1;
	if (!S_ISLNK(item->mode) || !inspector->client.protect ||
	    (!item->trap && inspector->first_scan))
		return 0;
	return named_follow_link(inspector, item, was_moved ? NAMING_BY_SANDBOX : NAMING_BY_HOST,
				 err);
}

/* Some file systems ignore case. */
bool trap_matches(const struct trap_name *trap, const char *path)
{
	size_t length = trap->dir_length;
	if (strncasecmp(trap->path, path, length + 1) != 0)
		return false;
	return trap->kind == TRAP_GLOB
		       ? fnmatch(trap->path + length + 1, path + length + 1, FNM_CASEFOLD) == 0
		       : strcasecmp(trap->path, path) == 0;
}

const struct trap_name *trap_find(const struct inspector *inspector, const char *path)
{
	const trap_name_vec *lists[] = { &inspector->plan->traps.names, &inspector->named.names };
	size_t length = (size_t)(path_name(path) - path) - 1;
	const struct trap_name *parent = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		VEC_EACH (trap, lists[i]) {
			if (trap->dir_length != length || !trap_matches(trap, path))
				continue;
			if (trap->kind != TRAP_PARENT)
				return trap;
			parent = trap;
		}
	}
	return parent;
}

bool path_is_fixed(const struct inspector *inspector, const char *path)
{
	char step[PATH_MAX];
	bool fixed = !traps_is_writable(inspector->plan, path);
	text_cut(step, sizeof(step), "%s", path);
	do
		fixed |= records_protect(&inspector->records, step);
	while (path_cut_name(step));
	return fixed;
}

static bool holds_choices(const struct item *item)
{
	size_t size = 0;
	AUTO_FREE char *text = item->trap->choices ? item_read(item, &size) : NULL;
	return text && content_is_choices(text, size, item->trap->choices);
}

int judge_trap(struct inspector *inspector, const struct item *item, struct error *err)
{
	enum author author = item_author(inspector, item);
	if (author == AUTHOR_SETTLED)
		return 0;
	bool harmless =
		author == AUTHOR_SANDBOX
			? !item->has_links && (holds_choices(item) || copies_hold(inspector, item))
			: holds_choices(item);
	/* The host is still writing it. */
	if (harmless && item->change == CHANGE_CREATED && author != AUTHOR_SANDBOX)
		return 0;
	if (harmless)
		return records_put(&inspector->records, item->path, &item->identity,
				   author == AUTHOR_SANDBOX ? STANDING_OWN : STANDING_HARMLESS,
				   err);
	return author == AUTHOR_SANDBOX ? item_set_aside(inspector, item, err)
					: item_accept(inspector, item, err);
}

static int inspect_trap(struct inspector *inspector, struct item *item, struct error *err)
{
	int found = item_open(inspector, item, err);
	if (found <= 0 || (item->trap->kind == TRAP_PARENT && !S_ISLNK(item->mode)))
		return found < 0 ? -1 : 0;
	return judge_trap(inspector, item, err);
}

/* A write takes the bits from such a program, but a shared mapping or an ACL does not. */
static int inspect_set_id(struct inspector *inspector, const char *path, enum change change,
			  struct error *err)
{
	struct stat st;
	AUTO_ITEM struct item item = { path, .change = change };
	if ((lstat(path, &st) == 0 ? !(st.st_mode & (S_ISUID | S_ISGID)) : errno != EACCES) ||
	    inspector->plan->demands[DEMAND_SET_ID].count > 0)
		return 0;
	int found = item_open(inspector, &item, err);
	if (found <= 0 || !S_ISREG(item.mode) || !(item.mode & (S_ISUID | S_ISGID)))
		return found < 0 ? -1 : 0;
	bool live_share = item_is_shared(inspector, &item) && !inspector->recovering;
	if (live_share ? share_has_written(inspector, &item)
		       : item_author(inspector, &item) == AUTHOR_SANDBOX)
		item_clear_set_id(inspector, &item);
	/* In a share it runs as the owner, whose rights over it the account has. */
	else if (live_share && inspector->client.protect)
		return inspector->client.protect(inspector->client.arg, path, err);
	return 0;
}

static void mark_gone(struct inspector *inspector, struct record *record)
{
	if (record->standing >= STANDING_HARMLESS || record->gone)
		return;
	record->gone = true;
	run_journal_add(&inspector->journal, JOURNAL_GONE, record->path);
}

static void note_gone(struct inspector *inspector, const char *path, bool is_dir)
{
	struct record *record = is_dir ? NULL : records_find(&inspector->records, path);
	if (record)
		mark_gone(inspector, record);
	for (record = is_dir ? LIST_FIRST(&inspector->records.all) : NULL; record;
	     record = LIST_NEXT(record, link))
		if (path_within(record->path, path))
			mark_gone(inspector, record);
}

int inspect_losses(void *arg, struct error *err)
{
	struct inspector *inspector = arg;
	struct record *record = NULL;
	/* A journal has no identities. */
	if (inspector->recovering)
		return 0;
	LIST_FOREACH (record, &inspector->records.all, link) {
		if (record->standing >= STANDING_HARMLESS || record->gone)
			continue;
		AUTO_ITEM struct item item = { .path = record->path };
		int found = item_open(inspector, &item, err);
		if (found < 0)
			return -1;
		if (!found || !identity_is_same(&record->identity, &item.identity))
			mark_gone(inspector, record);
	}
	return 0;
}

int inspect(void *arg, const char *path, bool is_dir, enum change change, struct error *err)
{
	struct inspector *inspector = arg;
	if (change == CHANGE_GONE) {
		note_gone(inspector, path, is_dir);
		if (is_dir)
			git_dirs_forget(inspector, path);
		return 0;
	}
	if (!is_dir &&
	    (change >= CHANGE_WRITTEN || (change != CHANGE_CREATED && !inspector->recovering &&
					  shares_hold(inspector->plan, path))) &&
	    inspect_set_id(inspector, path, change, err) < 0)
		return -1;
	if (change == CHANGE_ATTRIBUTES)
		return 0;
	if (!is_dir && share_inspect_within(inspector, path, change, err) < 0)
		return -1;
	AUTO_ITEM struct item item = { path, .change = change, .trap = trap_find(inspector, path) };
	if (item.trap && inspect_trap(inspector, &item, err) < 0)
		return -1;
	if ((item.trap && item.trap->kind != TRAP_PARENT) ||
	    !within_any(&inspector->plan->traps.git_roots, path))
		return 0;
	if (repository_inspect(inspector, path, change, err) < 0)
		return -1;
	return is_dir ? 0 : relative_hooks_inspect(inspector, path, change, err);
}

bool inspect_wants(void *arg, const char *path)
{
	const struct inspector *inspector = arg;
	/* What the plan protects may have been deleted by the host, and made again. */
	const struct record *record = records_find(&inspector->records, path);
	if (record)
		return record->gone || record->standing != STANDING_PROTECTED ||
		       records_find(&inspector->obeyed_dirs, path);
	return !inspector->first_scan || traps_is_writable(inspector->plan, path);
}

int inspect_writable(struct inspector *inspector, struct error *err)
{
	long long began_ns = clock_real_ns();
	/* Inspecting adds records only at the head, and removes none. */
	for (struct record *record = LIST_FIRST(&inspector->records.all), *next; record;
	     record = next) {
		struct stat st;
		next = LIST_NEXT(record, link);
		if (record->standing < STANDING_HARMLESS)
			continue;
		if (lstat(record->path, &st) < 0 && errno == ENOENT)
			records_remove(&inspector->records, record);
		else if (inspect(inspector, record->path, false, CHANGE_FOUND, err) < 0)
			return -1;
	}
	inspector->reread_ns = began_ns;
	return 0;
}
