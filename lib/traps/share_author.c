/* Tells the sandbox's files from the owner's in a share. A file is the owner's if it is new, and
 * the sandbox has not written it. A symlink, and an old file that gets a protected name, must
 * have been put there by the host. A directory goes by the first file in it. */
#include "traps/inspector.h"

#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/shares.h"
#include "traps/share_names.h"
#include "traps/share_writes.h"

#include <fcntl.h>
#include <string.h>

/* In the place of a record's time of change: the file was blank, so its author is still to show. */
#define BLANK_NS 0
#define DIRECTORY_LIMIT 1000

bool item_is_shared(const struct inspector *inspector, const struct item *item)
{
	return shares_hold(inspector->plan, item->path);
}

static bool is_blank(const struct item *item)
{
	AUTO_CLOSE int fd = file_open_direct(item->dir, item->name, O_RDONLY);
	return fd >= 0 && share_file_is_blank(fd);
}

bool share_is_marked(const struct inspector *inspector, const struct item *item)
{
#if ON_MACOS
	(void)inspector, (void)item;
	return false;
#else
	struct statx top;
	struct statx own;
	return statx(AT_FDCWD, flat_plan_share(&inspector->plan->flat, item->path), 0, STATX_MNT_ID,
		     &top) == 0 &&
	       statx(item->dir, item->name, AT_SYMLINK_NOFOLLOW, STATX_MNT_ID, &own) == 0 &&
	       top.stx_mnt_id == own.stx_mnt_id;
#endif
}

/* Nothing that happened before this is news. */
static long long unseen_since_ns(const struct inspector *inspector)
{
	return inspector->first_scan ? inspector->times.start_ns : inspector->drained_ns;
}

/* A rename or a link changes a file's time, but a rename of its directory does not. */
static bool is_fresh(const struct inspector *inspector, const struct item *item)
{
	const struct identity *is = &item->identity;
	return is->born_ns >= unseen_since_ns(inspector) - SAVE_NS &&
	       is->changed_ns - is->born_ns < SAVE_NS;
}

static const struct record *find_record(const struct inspector *inspector, const struct item *item)
{
	const struct record *record = records_find(&inspector->records, item->path);
	return record && !record->gone && identity_is_same(&record->identity, &item->identity)
		       ? record
		       : NULL;
}

/* The kernel reports a new name before the open that made it. So a blank file may be anyone's until
 * it has been closed, and meanwhile it is harmless, and is read again and again. */
static enum author by_writes(struct inspector *inspector, const struct item *item)
{
	struct error ignored;
	struct identity blank = item->identity;
	bool undecided = item->change != CHANGE_WRITTEN && is_blank(item);
	if (!share_is_marked(inspector, item) || !share_writes_know(&item->identity) ||
	    share_writes_since(&item->identity, item->identity.born_ns))
		return AUTHOR_SANDBOX;
	if (!undecided)
		return AUTHOR_HOST;
	blank.changed_ns = BLANK_NS;
	return inspector->records.count < RECORD_LIMIT / 2 &&
			       records_put(&inspector->records, item->path, &blank,
					   STANDING_HARMLESS, &ignored) == 0
		       ? AUTHOR_SETTLED
		       : AUTHOR_SANDBOX;
}

bool share_has_written(const struct inspector *inspector, const struct item *item)
{
	if (item->change == CHANGE_WRITTEN && !share_is_marked(inspector, item))
		return true;
	/* A close is noted before inotify hears of it, and a drain may fall between the two. */
	const struct record *record = find_record(inspector, item);
	return share_writes_since(&item->identity, record && record->standing >= STANDING_HARMLESS
							   ? record->identity.changed_ns
							   : unseen_since_ns(inspector) - SAVE_NS);
}

/* ITEM is the sandbox's, and was harmless. In this order no write of the sandbox's is missed. */
static bool is_edited_by_host(const struct inspector *inspector, const struct item *item)
{
	if (ON_MACOS || !inspector->reread_ns || item->has_links ||
	    !share_is_marked(inspector, item) || !(item->trap || strcmp(item->name, "config") == 0))
		return false;
	AUTO_CLOSE int fd = file_open_direct(item->dir, item->name, O_RDONLY);
	return fd >= 0 && !share_file_has_writer(fd) &&
	       !share_writes_since(&item->identity, inspector->reread_ns);
}

bool share_by_records(struct inspector *inspector, const struct item *item, enum author *author)
{
	const struct record *record = S_ISREG(item->mode) ? find_record(inspector, item) : NULL;
	if (!record)
		return false;
	if (record->standing == STANDING_HARMLESS && record->identity.changed_ns == BLANK_NS)
		*author = by_writes(inspector, item);
	else if (item->change != CHANGE_WRITTEN)
		return false;
	else if (record->standing == STANDING_OWN && is_edited_by_host(inspector, item))
		*author = AUTHOR_HOST;
	/* Even one that is read-only by now, if the sandbox has kept it open. */
	else if (share_has_written(inspector, item))
		*author = AUTHOR_SANDBOX;
	else
		*author = record->standing == STANDING_PROTECTED ? AUTHOR_SETTLED : AUTHOR_HOST;
	return true;
}

bool share_note_obeyed(struct inspector *inspector, const struct item *item)
{
	struct error ignored;
	return S_ISDIR(item->mode) && item->trap &&
	       inspector->obeyed_dirs.count < DIRECTORY_LIMIT &&
	       records_put(&inspector->obeyed_dirs, item->path, &item->identity, STANDING_HARMLESS,
			   &ignored) == 0;
}

enum author share_author(struct inspector *inspector, const struct item *item)
{
	if (share_note_obeyed(inspector, item))
		return AUTHOR_SETTLED;
	/* One that has a record stays writable, and the sandbox may have it open. */
	if (S_ISDIR(item->mode) || find_record(inspector, item))
		return AUTHOR_SANDBOX;
	/* A move from a directory that is not watched yet seems to come from outside too. */
	if (S_ISREG(item->mode) && share_writes_know(&item->identity) &&
	    (is_fresh(inspector, item) || item->change == CHANGE_MOVED_IN))
		return by_writes(inspector, item);
	return !ON_MACOS && share_is_marked(inspector, item) &&
			       share_placed_by_host(inspector, item)
		       ? AUTHOR_HOST
		       : AUTHOR_SANDBOX;
}

/* Who has made FILE, which is in a directory that is obeyed as a whole. */
static enum author author_within(struct inspector *inspector, const struct item *file,
				 bool accepted)
{
	enum author author = AUTHOR_SETTLED;
	if (share_by_records(inspector, file, &author))
		return author;
	if (find_record(inspector, file))
		return AUTHOR_SETTLED;
	if (accepted && file->change == CHANGE_WRITTEN)
		return share_has_written(inspector, file) ? AUTHOR_SANDBOX : AUTHOR_SETTLED;
	if (accepted && file->change == CHANGE_FOUND &&
	    file->identity.changed_ns < unseen_since_ns(inspector) - SAVE_NS)
		return AUTHOR_SETTLED;
	return share_author(inspector, file);
}

int share_inspect_within(struct inspector *inspector, const char *path, enum change change,
			 struct error *err)
{
	char above[PATH_MAX];
	if (inspector->obeyed_dirs.count == 0)
		return 0;
	text_cut(above, sizeof(above), "%s", path);
	do
		if (!path_cut_name(above))
			return 0;
	while (!records_find(&inspector->obeyed_dirs, above));
	AUTO_ITEM struct item dir = { .path = above };
	AUTO_ITEM struct item file = { path, .change = change };
	int found = item_open(inspector, &dir, err);
	if (found <= 0 || (found = item_open(inspector, &file, err)) <= 0 || S_ISDIR(file.mode))
		return found < 0 ? -1 : 0;
	/* A process that stood in it before it became read-only can still write there. */
	bool accepted = find_record(inspector, &dir) != NULL;
	enum author author = author_within(inspector, &file, accepted);
	const char *ending = strrchr(file.name, '.');
	bool stays =
		accepted || (!ON_MACOS && author == AUTHOR_SANDBOX && share_names_by_host(above));
	if (author == AUTHOR_SANDBOX &&
	    !(stays && ending && text_starts_with(ending, ASIDE_SUFFIX)))
		return item_set_aside(inspector, stays ? &file : &dir, err);
	if (author != AUTHOR_HOST)
		return 0;
	share_writes_guard(&file.identity);
	if (records_put(&inspector->records, path, &file.identity, STANDING_PROTECTED, err) < 0)
		return -1;
	return accepted ? 0 : item_accept(inspector, &dir, err);
}
