/* Reports each name that appears, changes or goes in some trees. It decides nothing, follows no
 * symlink, and needs only the rights of whoever can write there. Where events are lost or cannot
 * be had, the trees are scanned instead. Only a path that does not fit PATH_MAX goes unreported. */
#pragma once

#include "traps/unlock.h"

/* Past this many directories, or the kernel's own limit, a watch is no longer complete. */
#define TREE_WATCH_LIMIT 200000

/* All that is in a directory that has arrived is reported as that was. */
enum change {
	CHANGE_FOUND, /* by a scan, so nothing is known of its history */
	CHANGE_CREATED,
	CHANGE_MOVED,
	CHANGE_MOVED_IN, /* from outside the trees */
	CHANGE_WRITTEN,
	CHANGE_ATTRIBUTES,
	CHANGE_GONE,
};

struct tree_watch_client {
	/* PATH may have changed again by now. INTEREST is that of its directory. */
	int (*changed)(void *arg, const char *path, bool is_dir, enum change change,
		       unsigned interest, struct error *err);
	/* The client's own bits for why to look into the directory PATH; or 0. ABOVE has those of
	 * its parent, and for a root none. */
	unsigned (*wanted)(void *arg, const char *path, unsigned above);
	/* Called before each scan, which cannot report what has gone. */
	int (*scanning)(void *arg, struct error *err);
	/* Called once for each name that the kernel says was made, as soon as that is read. */
	void (*named)(void *arg, const char *dir, const char *name);
	void *arg;
	struct unlocked *unlocked; /* the client restores it */
};

struct tree_watch;

/* Watches nothing until the first scan. ROOTS must outlast it. NULL with ERR filled on failure. */
MUST_CHECK struct tree_watch *
tree_watch_new(const string_vec *roots, const struct tree_watch_client *client, struct error *err);

/* Readable when there is something to drain; or -1 if there are no events. */
int tree_watch_fd(const struct tree_watch *watch);

/* Reports all that is in the trees, and watches each directory before it reads it. */
MUST_CHECK int tree_watch_scan(struct tree_watch *watch, struct error *err);

/* The same for the one tree DIR, which was not wanted at the time. */
MUST_CHECK int tree_watch_add(struct tree_watch *watch, const char *dir, struct error *err);

/* Reports at least all that happened before the call, if the watch is complete. */
MUST_CHECK int tree_watch_drain(struct tree_watch *watch, struct error *err);

/* Calls only `named`, and keeps the events for a drain, which the descriptor will not ask for. May
 * be called from `changed`. On Linux. */
MUST_CHECK int tree_watch_read_ahead(struct tree_watch *watch, struct error *err);

/* For `changed`: the name that the kernel says has been made or moved, and which is or holds PATH;
 * or NULL. */
const char *tree_watch_reported(const struct tree_watch *watch);

/* Whether all that has happened has been reported. */
bool tree_watch_is_idle(const struct tree_watch *watch);

/* If not, some directory has no watch, and the client must scan again and again. */
bool tree_watch_is_complete(const struct tree_watch *watch);

/* WATCH may be NULL. */
void tree_watch_free(struct tree_watch *watch);
