/* The hooks that git checks out for the sandbox, in a new worktree, are as harmless as the host's.
 */
#include "traps/inspector.h"

#include "base/file.h"
#include "base/path.h"
#include "plan/traps.h"

#include <string.h>

static bool is_known(const struct copies *copies, const char *text, size_t size)
{
	VEC_EACH (known, &copies->texts)
		if (known->size == size && memcmp(known->data, text, size) == 0)
			return true;
	return false;
}

/* The sandbox's own file is there for a moment, before it is set aside. */
static bool is_hosts(const struct inspector *inspector, char *path)
{
	bool fixed = !traps_is_writable(inspector->plan, path);
	do {
		const struct record *record = records_find(&inspector->records, path);
		fixed |= record && !record->gone && record->standing == STANDING_PROTECTED;
	} while (path_cut_name(path));
	return fixed;
}

/* Returns whether there is an original. */
static bool learn(struct inspector *inspector, const char *original)
{
	struct copies *copies = &inspector->copies;
	struct error ignored;
	size_t size = 0;
	AUTO_FREE char *real = realpath(original, NULL);
	AUTO_CLOSE int fd = real ? file_open_direct(AT_FDCWD, real, O_RDONLY) : -1;
	AUTO_FREE char *text =
		fd < 0 ? NULL : file_read_fd(fd, real, CONTENT_LIMIT, &size, &ignored);
	if (!text || is_known(copies, text, size) || !is_hosts(inspector, real))
		return text != NULL;
	char *kept = arena_alloc(&copies->arena, size + 1, &ignored);
	return kept && vec_add(&copies->arena, &copies->texts, &ignored,
			       (struct bytes){ memcpy(kept, text, size), size }) == 0;
}

bool copies_hold(struct inspector *inspector, const struct item *item)
{
	size_t size = 0;
	AUTO_FREE char *text = item->trap->original ? item_read(item, &size) : NULL;
	if (!text)
		return false;
	bool exists = learn(inspector, item->trap->original);
	/* git creates a file empty, and then fills it. */
	return size == 0 ? exists : is_known(&inspector->copies, text, size);
}

bool copies_hold_link(const struct item *item)
{
	char target[PATH_MAX] = "";
	char wanted[PATH_MAX] = "";
	struct stat st;
	const char *original = item->trap->original;
	return original && readlinkat(item->dir, item->name, target, sizeof(target) - 1) > 0 &&
	       readlink(original, wanted, sizeof(wanted) - 1) > 0 && strcmp(target, wanted) == 0 &&
	       stat(original, &st) == 0 && S_ISREG(st.st_mode);
}
