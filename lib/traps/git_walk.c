/* Visits the names in a git directory, breadth first. */
#include "traps/git_parts.h"

#include <sys/stat.h>

struct progress {
	const struct git_walk *walk;
	struct arena *arena;
	string_vec *queue;
};

static int on_name(struct inspector *inspector, const char *path, const void *arg,
		   struct error *err)
{
	const struct progress *progress = arg;
	const struct git_walk *walk = progress->walk;
	struct stat st;
	int result = walk->visit(inspector, path, walk->arg, err);
	if (result != 0 || lstat(path, &st) < 0 || !S_ISDIR(st.st_mode) ||
	    !walk->enters(inspector, walk->top, path))
		return result;
	const char *copy = arena_copy(progress->arena, path, err);
	return copy ? vec_add(progress->arena, progress->queue, err, copy) : -1;
}

int git_walk(struct inspector *inspector, const struct git_walk *walk, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	string_vec queue = { 0 };
	struct progress progress = { walk, &arena, &queue };
	int result = vec_add(&arena, &queue, err, walk->top);
	for (size_t i = 0; result == 0 && i < queue.count; i++)
		result = inspect_each(inspector, queue.items[i], on_name, &progress, err);
	return result;
}
