/* Puts back what a list of changes says was there. Each step is whole or not done, so after an
 * interruption a new list finishes the work. It follows no symlink. */
#pragma once

#include "checkpoint/changes.h"

enum restore_miss {
	MISS_NONE,
	MISS_COVER,     /* see the change's own */
	MISS_MEANWHILE, /* it is no longer as the list has it */
	MISS_NOT_EMPTY, /* something in this directory is kept */
	MISS_DAMAGED,   /* the store's copy of it, old or new, is */
	MISS_FAILED,
};

struct restore_result {
	enum restore_miss miss;
	int error;      /* of MISS_FAILED */
	bool lacks_ids; /* it is back, but without its owner, its group or a set-ID bit */
};

/* Each change's NOW must be in OBJECTS, since a file is only replaced if it can come back. Fills
 * one of RESULTS, which start zeroed, for each. */
void restore_changes(struct objects *objects, const struct scope *scope, const change_vec *changes,
		     struct restore_result *results);
