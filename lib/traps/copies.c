/* The hooks that git checks out for the sandbox, in a new worktree, are as harmless as the host's.
 */
#include "traps/inspector.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

#define SIZE_LIMIT (16 * CONTENT_LIMIT)

/* The content of the file NAME, or the text of the symlink; the caller frees it. */
static char *read_text(int dir, const char *name, bool is_link, size_t *size)
{
	struct error ignored;
	char text[PATH_MAX] = "";
	if (is_link) {
		ssize_t length = readlinkat(dir, name, text, sizeof(text) - 1);
		*size = strlen(text);
		return length > 0 ? strdup(text) : NULL;
	}
	AUTO_CLOSE int fd = file_open_direct(dir, name, O_RDONLY);
	return fd < 0 ? NULL : file_read_fd(fd, name, CONTENT_LIMIT, size, &ignored);
}

static bool is_known(const struct copies *copies, const char *original, bool is_link,
		     const char *text, size_t size)
{
	VEC_EACH (known, &copies->all)
		if (known->is_link == is_link && known->text.size == size &&
		    strcmp(known->original, original) == 0 &&
		    memcmp(known->text.data, text, size) == 0)
			return true;
	return false;
}

/* So that a copy stays when the host changes its original. Returns whether there is one now. */
static bool learn(struct inspector *inspector, const char *original, bool is_link)
{
	struct copies *copies = &inspector->copies;
	struct error ignored;
	size_t size = 0;
	AUTO_CLOSE int dir = file_open_parent(original, O_PATH);
	AUTO_FREE char *text = read_text(dir, path_name(original), is_link, &size);
	/* The sandbox's own file is there for a moment, before it is set aside. */
	if (!text || copies->size > SIZE_LIMIT || is_known(copies, original, is_link, text, size) ||
	    !path_is_fixed(inspector, original))
		return text != NULL;
	copies->size += size + PATH_MAX;
	char *kept = arena_alloc(&copies->arena, size + 1, &ignored);
	const char *path = arena_copy(&copies->arena, original, &ignored);
	return kept && path &&
	       vec_add(&copies->arena, &copies->all, &ignored,
		       (struct copy){ path, is_link, { memcpy(kept, text, size), size } }) == 0;
}

bool copies_hold(struct inspector *inspector, const struct item *item)
{
	const char *original = item->trap->original;
	size_t size = 0;
	bool is_link = S_ISLNK(item->mode);
	AUTO_FREE char *text = original && (is_link || S_ISREG(item->mode))
				       ? read_text(item->dir, item->name, is_link, &size)
				       : NULL;
	if (!text)
		return false;
	bool exists = learn(inspector, original, is_link);
	/* git creates a file empty, and then fills it. */
	return size == 0 ? exists : is_known(&inspector->copies, original, is_link, text, size);
}
