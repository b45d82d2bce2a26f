#include "checkpoint/node.h"

#include <limits.h>
#include <string.h>

/* An entry of a list: these numbers, the hash, and then the name and the target, each with a NUL.
 */
enum {
	COVER,
	MODE,
	UID,
	GID,
	INODE,
	CHANGED,
	SIZE,
	STORED,
	NUMBER_COUNT
};
#define NUMBERS_SIZE (NUMBER_COUNT * sizeof(uint64_t))
#define HEAD_SIZE (NUMBERS_SIZE + HASH_SIZE)

static int by_name(const void *name, const void *node)
{
	return strcmp(name, ((const struct node *)node)->name);
}

const struct node *node_child(const struct node *dir, const char *name)
{
	return dir && dir->count ? bsearch(name, dir->children, dir->count, sizeof(*dir), by_name)
				 : NULL;
}

bool node_is_identical(const struct node *left, const struct node *right)
{
	return left->cover == right->cover && left->mode == right->mode &&
	       left->uid == right->uid && left->gid == right->gid && left->inode == right->inode &&
	       left->changed_ns == right->changed_ns && left->digest.size == right->digest.size &&
	       memcmp(left->digest.hash, right->digest.hash, HASH_SIZE) == 0 &&
	       strcmp(left->name, right->name) == 0 && strcmp(left->target, right->target) == 0;
}

static uint8_t *encode(const struct node *node, uint8_t *out)
{
	const uint64_t numbers[NUMBER_COUNT] = { node->cover,       node->mode,
						 node->uid,         node->gid,
						 node->inode,       node->changed_ns,
						 node->digest.size, node->digest.stored };
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		number_put(out + i * sizeof(*numbers), numbers[i]);
	out = mempcpy(out + NUMBERS_SIZE, node->digest.hash, HASH_SIZE);
	out = mempcpy(out, node->name, strlen(node->name) + 1);
	return mempcpy(out, node->target, strlen(node->target) + 1);
}

int node_save(struct objects *objects, struct node *dir)
{
	if (!node_is_dir(dir) || dir->digest.stored > 0)
		return 0;
	size_t size = 0;
	for (size_t i = 0; i < dir->count; i++) {
		struct node *child = &dir->children[i];
		if (node_save(objects, child) < 0)
			return -1;
		size += HEAD_SIZE + strlen(child->name) + 1 + strlen(child->target) + 1;
	}
	AUTO_FREE uint8_t *list = malloc(size + 1);
	uint8_t *out = list;
	for (size_t i = 0; list && i < dir->count; i++)
		out = encode(&dir->children[i], out);
	return list ? objects_put_bytes(objects, CONTENT_LIST, list, size, &dir->digest) : -1;
}

static const char *take_text(const uint8_t **at, const uint8_t *end)
{
	const uint8_t *text = *at;
	const uint8_t *nul = memchr(text, '\0', (size_t)(end - text));
	*at = nul ? nul + 1 : end;
	return nul && nul - text < PATH_MAX ? (const char *)text : NULL;
}

/* A name becomes part of a path, so it must not lead elsewhere. */
static bool is_name(const char *name, bool top)
{
	if (top)
		return name[0] == '/' && !strstr(name, "/../");
	return name[0] && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static bool decode(struct node *node, bool top, const uint8_t **at, const uint8_t *end)
{
	uint64_t is[NUMBER_COUNT];
	if ((size_t)(end - *at) < HEAD_SIZE)
		return false;
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		is[i] = number_get(*at + i * sizeof(*is));
	if (is[COVER] >= COVER_DAMAGED || (is[COVER] > COVER_READ_ONLY && is[MODE] != 0))
		return false;
	*node = (struct node){ .cover = (enum cover)is[COVER],
			       .mode = (uint32_t)is[MODE],
			       .uid = (uint32_t)is[UID],
			       .gid = (uint32_t)is[GID],
			       .inode = is[INODE],
			       .changed_ns = is[CHANGED],
			       .digest = { .size = is[SIZE], .stored = is[STORED] } };
	memcpy(node->digest.hash, *at + NUMBERS_SIZE, HASH_SIZE);
	*at += HEAD_SIZE;
	node->name = take_text(at, end);
	node->target = take_text(at, end);
	return node->name && node->target && is_name(node->name, top);
}

int node_decode(struct node *dir, bool top, const uint8_t *list, size_t size, struct arena *arena)
{
	struct error ignored;
	struct node node;
	size_t count = 0;
	const char *last = "";
	errno = EBADMSG;
	for (const uint8_t *at = list; at < list + size; count++, last = node.name)
		if (!decode(&node, top, &at, list + size) || strcmp(last, node.name) >= 0)
			return -1;
	if (!(dir->children = arena_alloc(arena, count * sizeof(node), &ignored)))
		return -1;
	for (const uint8_t *at = list; dir->count < count;)
		(void)decode(&dir->children[dir->count++], top, &at, list + size);
	return 0;
}

int node_load(struct objects *objects, struct node *dir, bool top, struct arena *arena,
	      struct error *err)
{
	AUTO_FREE uint8_t *list = NULL;
	size_t size = (size_t)dir->digest.size;
	if (objects_get_list(objects, &dir->digest, &list) == 0) {
		uint8_t *kept = arena_alloc(arena, size, err);
		if (kept && node_decode(dir, top, memcpy(kept, list, size), size, arena) == 0)
			return 0;
	}
	if (errno != EBADMSG)
		return fail_errno(err, "cannot read a checkpoint");
	*dir = (struct node){ dir->name, "", .cover = COVER_DAMAGED };
	return 0;
}

static int load_beneath(struct objects *objects, struct node *dir, int depth, struct arena *arena,
			struct error *err)
{
	if (!node_is_dir(dir))
		return 0;
	if (depth > NODE_DEPTH_LIMIT)
		return fail(err, NO_REMEDY, "a checkpoint is deeper than any can be");
	if (node_load(objects, dir, false, arena, err) < 0)
		return -1;
	for (size_t i = 0; i < dir->count; i++)
		if (load_beneath(objects, &dir->children[i], depth + 1, arena, err) < 0)
			return -1;
	return 0;
}

int node_load_tree(struct objects *objects, struct node *tree, struct arena *arena,
		   struct error *err)
{
	return load_beneath(objects, tree, 0, arena, err);
}
