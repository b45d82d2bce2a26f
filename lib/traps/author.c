/* Tells the sandbox's files from the host's. In doubt a file is the sandbox's: to set one aside
 * loses nothing, and the user is told. */
#include "traps/inspector.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/traps.h"
#include "traps/share_writes.h"

#include <fcntl.h>
#include <string.h>

#define POLL_US 100

/* Policy has the last word: it may grant this very path, or none of its directory. */
static bool is_exempt(const struct inspector *inspector, const struct item *item)
{
	const struct plan *plan = inspector->plan;
	char inside[PATH_MAX];
	size_t next = 0;
	const struct plan_path *entry = traps_next_view(plan, item->path, &next, inside);
	if (entry)
		return rule_is_written(entry) && strcmp(entry->path, inside) == 0;
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", item->path);
	path_cut_name(above);
	/* This plan protects the hooks of a repository that the killed run has made. That run's did
	 * not. */
	if (inspector->recovering && strcasecmp(path_name(above), "hooks") == 0 &&
	    !records_find(&inspector->records, above))
		path_cut_name(above);
	return !traps_is_writable(plan, above) && !item->trap && item->change == CHANGE_FOUND;
}

static bool has_changed_since(const struct item *item, long long time_ns)
{
	return item->identity.changed_ns >= time_ns;
}

/* Whether it was there before the sandbox could write. Moving a directory changes no time in it. */
static bool is_old(const struct inspector *inspector, const struct item *item)
{
	bool planned = !inspector->recovering && !traps_is_writable(inspector->plan, item->path);
	/* At a reload, the sandbox ran while the plan was made. The owner may edit meanwhile too.
	 */
	if (has_changed_since(item, inspector->times.start_ns))
		return planned && (inspector->evidence != EVIDENCE_OWNER ||
				   (!ON_MACOS && item_is_shared(inspector, item) &&
				    share_holds_hosts_content(inspector, item)));
	if (planned)
		return true;
	if (!item->trap || !inspector->recovering)
		return !item->trap || item->trap->existed;
	/* The journal lists the old names, but only those that its own plan had. */
	struct stat st;
	return fstat(item->dir, &st) == 0 &&
	       st.st_ctim.tv_sec < inspector->times.start_ns / SECOND_NS;
}

static bool has_arrived(const struct item *item)
{
	return item->change != CHANGE_FOUND && item->change != CHANGE_WRITTEN;
}

/* A call can have brought the file here by the name of any directory above it. */
static bool was_named(const struct inspector *inspector, const struct item *item)
{
	const char *root = within_any(&inspector->plan->traps.roots, item->path);
	for (const char *at = root ? item->path + strlen(root) : item->name - 1; *at++;) {
		size_t length = strcspn(at, "/");
		if (calls_gave(&inspector->calls, at, length, inspector->drained_ns))
			return true;
		at += length;
	}
	return false;
}

/* No further call is let through meanwhile, so this takes only as long as those that are running.
 */
static void await_outcomes(struct inspector *inspector)
{
#if ON_MACOS
	(void)inspector;
#else
	struct calls *calls = &inspector->calls;
	struct error ignored; /* the next drain meets it again */
	for (long long due_ms = clock_now_ms() + CALLS_PATIENCE_MS;; (void)usleep(POLL_US)) {
		calls_poll(calls);
		if (tree_watch_read_ahead(inspector->watch, &ignored) < 0 ||
		    clock_now_ms() > due_ms)
			calls_doubt_all(calls);
		calls_sweep(calls);
		if (!calls_may_clear(calls))
			return;
	}
#endif
}

static bool is_hosts_by_calls(struct inspector *inspector, const struct item *item)
{
	const struct calls *calls = &inspector->calls;
	/* The sandbox can have a file of its own copied, by hiding a second name of it. */
	if (share_writes_made(&item->identity))
		return false;
	/* Any call since its birth may have opened it, under a name that it no longer has. */
	if (!has_arrived(item))
		return !calls_ran(calls, false, item->identity.born_ns);
	bool creating = item->change != CHANGE_ATTRIBUTES;
	if (!calls_ran(calls, creating, inspector->drained_ns))
		return true;
	if (was_named(inspector, item))
		return false;
	await_outcomes(inspector);
	return !calls_in_doubt(calls, creating, inspector->drained_ns);
}

/* Someone else's file is still the account's work if it has edited, moved or linked it. */
static enum author by_owner(const struct inspector *inspector, const struct item *item)
{
	const struct identity *is = &item->identity;
	if (item->owner == inspector->unlocked.owner)
		return AUTHOR_SANDBOX;
	const struct record *record = records_find(&inspector->records, item->path);
	bool fresh = is->born_ns >= inspector->times.start_ns &&
		     is->changed_ns - is->born_ns < SAVE_NS &&
		     !(record && identity_is_same(&record->identity, is));
	if (item->change == CHANGE_MOVED_IN || fresh)
		return AUTHOR_HOST;
	bool placed = item->change == CHANGE_MOVED;
	return faccessat(item->dir, placed ? "." : item->name, W_OK, AT_EACCESS) == 0
		       ? AUTHOR_SANDBOX
		       : AUTHOR_HOST;
}

static enum author by_journal(const struct journal_times *times, const struct item *item)
{
	long long born_ns = item->identity.born_ns;
	bool born_in_run = born_ns >= times->start_ns && born_ns <= times->until_ns;
	return born_in_run || !has_changed_since(item, times->until_ns) ? AUTHOR_SANDBOX
									: AUTHOR_HOST;
}

/* What earlier decisions say. Returns false if they say nothing. */
static bool by_records(const struct inspector *inspector, const struct item *item,
		       enum author *author)
{
	const struct record *record = records_find(&inspector->records, item->path);
	if (record && !record->gone && identity_is_same(&record->identity, &item->identity)) {
		*author = record->standing == STANDING_OWN ? AUTHOR_SANDBOX : AUTHOR_SETTLED;
		if (record->standing == STANDING_ACCEPTED && !S_ISDIR(item->mode))
			return record->identity.changed_ns == item->identity.changed_ns;
		return record->standing != STANDING_HARMLESS;
	}
	/* Each replacement leaves the name writable for a moment, and an account does not wait. */
	if (inspector->evidence == EVIDENCE_OWNER && !inspector->recovering &&
	    item->owner == inspector->unlocked.owner && record && !record->gone)
		return false;
	/* Only the host can replace a mount point. A scan cannot tell that from deleting it. */
	*author = AUTHOR_HOST;
	if (record && !record->gone && (item->change != CHANGE_FOUND || inspector->recovering))
		return record->standing == STANDING_PROTECTED;
	/* The host's repository stays the host's when it is moved. */
	if (!item->trap && !inspector->first_scan &&
	    (item->change == CHANGE_MOVED || item->change == CHANGE_FOUND))
		record = records_find_file(&inspector->records, &item->identity);
	return record && record->standing == STANDING_PROTECTED && item->identity.born_ns &&
	       identity_is_same(&record->identity, &item->identity);
}

enum author item_author(struct inspector *inspector, const struct item *item)
{
	enum author author = AUTHOR_HOST;
	if (is_exempt(inspector, item))
		return AUTHOR_SETTLED;
	bool shared = item_is_shared(inspector, item);
	if ((shared && !inspector->recovering && share_by_records(inspector, item, &author)) ||
	    by_records(inspector, item, &author))
		return author;
	if ((inspector->first_scan || inspector->recovering) && is_old(inspector, item))
		return AUTHOR_HOST;
	if (inspector->named.judging) {
		if (shared)
			share_note_obeyed(inspector, item);
		return AUTHOR_HOST;
	}
	if (shared)
		return inspector->recovering ? by_journal(&inspector->times, item)
					     : share_author(inspector, item);
	switch (inspector->blames_sandbox ? EVIDENCE_NONE : inspector->evidence) {
	case EVIDENCE_CALLS:
		return is_hosts_by_calls(inspector, item) ? AUTHOR_HOST : AUTHOR_SANDBOX;
	case EVIDENCE_OWNER:
		return by_owner(inspector, item);
	case EVIDENCE_JOURNAL:
		return by_journal(&inspector->times, item);
	default:
		return AUTHOR_SANDBOX;
	}
}
