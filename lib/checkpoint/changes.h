/* The difference between two states of a tree. */
#pragma once

#include "checkpoint/scope.h"

struct change_entry {
	const char *path;
	const struct node *then; /* NULL: it was added */
	const struct node *now;  /* NULL: it was deleted */
	/* Anything but COVER_WRITABLE is why an undo leaves it. Past COVER_READ_ONLY, it is not
	 * even known to have changed. */
	enum cover cover;
};

/* Each directory comes before what is in it. */
typedef VEC(struct change_entry) change_vec;

/* Adds to CHANGES what differs between THEN and NOW, two states of one tree, of which one may be
 * NULL. What was left out then is only named, and only if the sandbox can write it now,
 * or it is hidden and has changed. */
MUST_CHECK int changes_find(const struct scope *scope, const struct node *then,
			    const struct node *now, struct arena *arena, change_vec *changes,
			    struct error *err);

static inline bool change_is_known(const struct change_entry *change)
{
	return change->cover <= COVER_READ_ONLY;
}

/* Whether two files hold the same bytes. */
bool changes_same_content(const struct node *left, const struct node *right);
