/* The hooks that git checks out for the sandbox, in a new worktree, are as harmless as the host's.
 */
#include "traps/inspector.h"

#include "base/file.h"

#include <string.h>

#define SIZE_LIMIT (16 * CONTENT_LIMIT)

static bool is_known(const struct copies *copies, const char *original, const char *text,
		     size_t size)
{
	VEC_EACH (known, &copies->all)
		if (known->text.size == size && strcmp(known->original, original) == 0 &&
		    memcmp(known->text.data, text, size) == 0)
			return true;
	return false;
}

/* So that a copy stays when the host changes its original. Returns whether there is one now. */
static bool learn(struct inspector *inspector, const char *original)
{
	struct copies *copies = &inspector->copies;
	struct error ignored;
	size_t size = 0;
	AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, original, O_RDONLY);
	AUTO_FREE char *text =
		fd < 0 ? NULL : file_read_fd(fd, original, CONTENT_LIMIT, &size, &ignored);
	/* The sandbox's own file is there for a moment, before it is set aside. */
	if (!text || copies->size > SIZE_LIMIT || is_known(copies, original, text, size) ||
	    !path_is_fixed(inspector, original))
		return text != NULL;
	copies->size += size + PATH_MAX;
	char *kept = arena_alloc(&copies->arena, size + 1, &ignored);
	const char *path = arena_copy(&copies->arena, original, &ignored);
	return kept && path &&
	       vec_add(&copies->arena, &copies->all, &ignored,
		       (struct copy){ path, { memcpy(kept, text, size), size } }) == 0;
}

bool copies_hold(struct inspector *inspector, const struct item *item)
{
	const char *original = item->trap->original;
	size_t size = 0;
	AUTO_FREE char *text = original ? item_read(item, &size) : NULL;
	if (!text)
		return false;
	bool exists = learn(inspector, original);
	/* git creates a file empty, and then fills it. */
	return size == 0 ? exists : is_known(&inspector->copies, original, text, size);
}
