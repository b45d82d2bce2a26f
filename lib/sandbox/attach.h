/* Inside view_apply's child: single mounts. */
#pragma once

#include "sandbox/holders.h"
#include "sandbox/view.h"

/* Things in PRIVATE_DIR. */
#define BLANK_DIR "blank"
#define BLANK_FILE "blank-file"
#define STAGE_DIR "stage"
#define PINS_DIR "pins"
#define OTHER_PINS_DIR "other-pins"

struct site {
	const struct view_job *job;
	int root;
	int private;
	int host_root;
	int host_space;     /* a mount can be copied only from within its namespace */
	const char *staged; /* the path whose tree is being put together out of sight, or NULL */
	int stage;
	struct holders holders;
};

MUST_CHECK int site_enter(struct site *site, bool host, struct error *err);

/* Open the sandbox's PATH, or the directory that holds it, as mount_point_open does. */
MUST_CHECK int site_open(const struct site *site, const char *path, mode_t makes);
MUST_CHECK int site_open_above(const struct site *site, const char *path, mode_t makes);

/* The first mount after ENTRY that is at or beneath WITHIN, or NULL. */
const struct plan_path *attach_next(const struct flat_plan *plan, const struct plan_path *entry,
				    const char *within);

/* Finds ENTRY's mount point and makes the detached tree that belongs on it, both for the caller to
 * close. Returns 1, or 0 if there is nothing to mount, or -1. */
MUST_CHECK int attach_prepare(struct site *site, const struct plan_path *entry, int *tree,
			      int *target, struct error *err);

/* Has the opens in TREE checked, if ENTRY asks for that. */
MUST_CHECK int attach_mark(const struct site *site, const struct plan_path *entry, int tree,
			   struct error *err);

/* Whether ENTRY's path still has its mount. */
bool attach_is_in_place(const struct site *site, const struct plan_path *entry);

/* Detaches the top mount at PATH. Returns 1, or 0 if it has none, or -1. */
MUST_CHECK int site_unmount(const struct site *site, const char *path, struct error *err);

/* Makes the plan's pins, unless they are as they should be, and drops all others. */
MUST_CHECK int pins_attach(struct site *site, struct error *err);

/* A read-only copy of BLANK_DIR or BLANK_FILE, to suit TARGET. -1 with errno set on failure. */
MUST_CHECK int attach_blank(const struct site *site, int target);

/* A detached copy of the host's SOURCE, which UID must be able to reach unless it is in a
 * share. Leaves errno as the failed call did. */
MUST_CHECK int attach_copy_host(struct site *site, const char *source, uid_t uid,
				unsigned attributes, struct error *err);
