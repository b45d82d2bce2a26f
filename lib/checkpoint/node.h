/* A tree in memory, as a scan finds it or a checkpoint holds it. In the store each directory is one
 * object that lists its entries, so checkpoints share all that has not changed. The top node of a
 * checkpoint has one child for each tree, named by its absolute path. One that holds only some
 * paths has a skipped child for each of those too, whose name ends with an added slash. */
#pragma once

#include "base/arena.h"
#include "checkpoint/objects.h"

#include <sys/stat.h>

/* Deeper directories are left out. */
#define NODE_DEPTH_LIMIT 200

/* The numbers are stored. Of one that is past COVER_READ_ONLY, only the name is known. */
enum cover {
	COVER_WRITABLE = 0,
	COVER_READ_ONLY = 1,
	COVER_SKIPPED = 2,
	COVER_HIDDEN = 3,
	COVER_UNREADABLE = 4,
	COVER_DAMAGED = 5, /* a directory whose list cannot be had */
	COVER_UNSAVED = 6, /* of a change: it may have changed, but the checkpoint lacks it */
};

struct node {
	const char *name;
	/* A symlink's text. For a file with several names, the first that the scan met, unless that
	 * is this one. Otherwise "". */
	const char *target;
	struct node *children; /* in strcmp's order */
	size_t count;
	enum cover cover;
	uint32_t mode;
	uint32_t uid, gid;
	/* A file whose stat still says this has the same content. INODE is 0 if that is not sure.
	 * For a hidden one, they are its inode and mtime, and DIGEST's size is the latest ctime in
	 * it.
	 */
	uint64_t inode, changed_ns;
	struct digest digest; /* of a file, or of a directory's list; its STORED is 0 until known */
};

static inline bool node_is_known(const struct node *node)
{
	return node->cover <= COVER_READ_ONLY;
}

static inline bool node_is_dir(const struct node *node)
{
	return node && S_ISDIR(node->mode);
}

/* DIR may be NULL. */
const struct node *node_child(const struct node *dir, const char *name);

/* Whether the two would be stored alike. */
bool node_is_identical(const struct node *left, const struct node *right);

/* Stores the list of DIR, and of each directory beneath, unless its digest is known. Returns 0, or
 * -1 with errno set. */
MUST_CHECK int node_save(struct objects *objects, struct node *dir);

/* Reads DIR's own entries, by its digest, into ARENA. TOP says that it is a checkpoint's top node.
 * Damage is no failure: it gives DIR that cover. */
MUST_CHECK int node_load(struct objects *objects, struct node *dir, bool top, struct arena *arena,
			 struct error *err);

/* The same for a tree, and all beneath it. */
MUST_CHECK int node_load_tree(struct objects *objects, struct node *tree, struct arena *arena,
			      struct error *err);

/* Fills the children of DIR from the SIZE bytes of its list, to which they then point. Returns 0,
 * or -1 with errno EBADMSG or ENOMEM. */
MUST_CHECK int node_decode(struct node *dir, bool top, const uint8_t *list, size_t size,
			   struct arena *arena);
