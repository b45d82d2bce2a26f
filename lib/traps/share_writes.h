/* Which files the sandbox may have written in its shares, where every file has the one owner. Only
 * the sandbox's own mounts are marked for fanotify, so these events are never the host's:
 *
 *   - It opens a file that is blank. No data gets into a file without an open, so this comes
 *     before all that the sandbox makes, even if that is never closed.
 *   - It opens for writing a file of the owner's that is young, or has been found protected.
 *   - It closes a file that it had open for writing.
 *
 * A copy of a hard link is noted too, and in a one-shot sandbox nothing else is.
 *
 * The record is of one size, and forgets nothing: a flood can only make another file seem written.
 * Any thread may note, or ask. */
#pragma once

#include "proto/flat_plan.h"
#include "traps/records.h"

#include <stdatomic.h>

#define SHARE_WRITES_SLOTS 131072

/* In memory that lasts as long as the sandbox, and starts zeroed. */
struct share_writes {
	long long began_ns; /* of earlier writes it knows nothing */
	struct share_slot {
		_Atomic long long last; /* a time, with a part of the file's hash in its low bits */
		_Atomic long long others; /* the latest time that another file has displaced */
	} slots[2][SHARE_WRITES_SLOTS];   /* for writes, and apart from their flood for guards */
};

/* All three must outlast the process's use of the rest. CHECKS is the fanotify group. */
void share_writes_start(struct share_writes *record, const struct flat_plan *plan, int checks);

/* Whether the host's PATH is in a share, once that has been called. */
bool share_writes_cover(const char *path);

/* Whether the regular file FD has no data at its start. */
bool share_file_is_blank(int fd);

/* Whether anyone has the regular file FD open for writing; in doubt, if the caller could. An open
 * counts before fanotify asks about it. FD must be read-only. On Linux. */
bool share_file_has_writer(int fd);

/* Returns 0, or -1 with errno set. On Linux. */
MUST_CHECK int share_file_identify(int fd, struct identity *file);

/* Whether to note an open of FILE, which is FD. */
bool share_writes_may_make(int fd, const struct identity *file);

void share_writes_note(const struct identity *file);

/* FILE is the host's, and has been covered. The sandbox may have a way to it still. In any tree, a
 * copy of it would lack the cover. */
void share_writes_guard(const struct identity *file);
void share_writes_guard_path(const char *path); /* on Linux */
bool share_writes_is_guarded(const struct identity *file);

/* Whether FILE is such a one, or could become one: so that each open of it must be looked at. */
bool share_writes_guards(const struct identity *file);

/* Whether FILE is younger than the record, and has been noted so far. */
bool share_writes_made(const struct identity *file);

/* The group's reader calls these before each read, and once it has noted the COUNT events read. */
void share_writes_begin_batch(void);
void share_writes_end_batch(size_t count);

/* Waits until that reader has dealt with all that is queued now. Returns false if it gives up. */
bool share_writes_catch_up(void);

/* Whether the sandbox has, or has had, a share. */
bool share_writes_have_begun(void);

/* Whether FILE is younger than the record. */
bool share_writes_know(const struct identity *file);

/* Whether FILE was noted at SINCE_NS or later; in doubt it was. Waits for the events queued. */
bool share_writes_since(const struct identity *file, long long since_ns);
