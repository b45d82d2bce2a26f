#include "backend/saved.h"

#include "backend/reader.h"
#include "sys/file.h"
#include "sys/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

struct copy {
	const struct plan_path *entry;
	char *content; /* as last seen, so that an unchanged file never overwrites the host's */
	size_t size;
};

struct saved {
	const struct plan *plan;
	int home;
	struct event *changes;
	struct arena arena;
	VEC(struct copy) copies;
};

static int copy_in(struct saved *saved, const struct plan_path *entry, struct error *err)
{
	if (vec_add(&saved->arena, &saved->copies, err, (struct copy){ .entry = entry }) < 0)
		return -1;
	struct copy *copy = &saved->copies.items[saved->copies.count - 1];
	copy->content = file_read(entry->source, SAVED_SIZE_LIMIT, &copy->size, err);
	if (!copy->content)
		return -1;
	AUTO_CLOSE int fd =
		openat(saved->home, path_name(entry->path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		       entry->mode & ACCESSPERMS);
	if (fd < 0 || file_write_all(fd, copy->content, copy->size) < 0)
		return fail_errno(err, "cannot copy %s into the sandbox", entry->source);
	return 0;
}

static int save(const struct saved *saved, struct copy *copy, struct error *err)
{
	const struct plan_path *entry = copy->entry;
	AUTO_CLOSE int fd = file_open_direct(saved->home, path_name(entry->path), O_RDONLY);
	if (fd < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot save %s", entry->source);
	size_t size = 0;
	AUTO_FREE char *content = file_read_fd(fd, entry->path, SAVED_SIZE_LIMIT, &size, err);
	if (!content)
		return fail_context(err, "cannot save %s", entry->source);
	if (size == copy->size && memcmp(content, copy->content, size) == 0)
		return 0;
	if (file_replace(entry->source, content, size, entry->mode & ACCESSPERMS, err) < 0)
		return -1;
	free(copy->content);
	copy->content = take_ptr(&content);
	copy->size = size;
	return 0;
}

static void on_change(evutil_socket_t fd, short what, void *arg)
{
	(void)what;
	struct saved *saved = arg;
	char buffer[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t size = read(fd, buffer, sizeof(buffer));
	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(buffer + at);
		/* A failure is tried again, and reported, at the end. */
		struct error ignored;
		VEC_EACH (copy, &saved->copies)
			if (event->len == 0 ||
			    strcmp(event->name, path_name(copy->entry->path)) == 0)
				(void)save(saved, copy, &ignored);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

static int watch_home(struct saved *saved, int root, struct event_base *base, struct error *err)
{
	saved->home = file_open_direct(root, saved->plan->home + 1, O_RDONLY | O_DIRECTORY);
	if (saved->home < 0)
		return fail_errno(err, "cannot open the sandbox's home");
	saved->changes = reader_new(base, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), on_change, saved,
				    "watch the sandbox's home", err);
	if (!saved->changes)
		return -1;
	if (inotify_add_watch(event_get_fd(saved->changes), fd_path(saved->home).text,
			      IN_CLOSE_WRITE | IN_MOVED_TO) < 0)
		return fail_errno(err, "cannot watch the sandbox's home");
	return 0;
}

int saved_start(struct saved **saved, const struct plan *plan, int root, struct event_base *base,
		struct error *err)
{
	*saved = NULL;
	VEC_EACH (entry, &plan->paths) {
		if (entry->kind != PATH_SAVED)
			continue;
		if (!*saved) {
			*saved = malloc(sizeof(**saved));
			if (!*saved)
				return fail_memory(err);
			**saved = (struct saved){ .plan = plan, .home = -1 };
			if (watch_home(*saved, root, base, err) < 0)
				return -1;
		}
		if (copy_in(*saved, entry, err) < 0)
			return -1;
	}
	return 0;
}

static int report_lost(struct saved *saved, struct error *err)
{
	DIR *dir = saved->home < 0 ? NULL : fdopendir(saved->home);
	if (!dir)
		return 0;
	take_fd(&saved->home);
	int result = 0;
	for (const struct dirent *entry = NULL; result == 0 && (entry = readdir(dir));) {
		const char *path =
			arena_format(&saved->arena, err, "%s/%s", saved->plan->home, entry->d_name);
		size_t index = path ? plan_seek(saved->plan, path) : 0;
		if (!path)
			result = -1;
		else if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
			 (index == saved->plan->paths.count ||
			  !path_within(saved->plan->paths.items[index].path, path)))
			result = fail(err,
				      "to keep such a path, create it and grant it with --write",
				      "%s was not kept, because the home is read-only", path);
	}
	closedir(dir);
	return result;
}

int saved_finish(struct saved *saved, struct error *err)
{
	if (!saved)
		return 0;
	int result = 0;
	VEC_EACH (copy, &saved->copies) {
		if (copy->content && save(saved, copy, err) < 0)
			result = -1;
		free(copy->content);
	}
	if (result == 0)
		result = report_lost(saved, err);
	reader_drop(&saved->changes);
	drop_fd(&saved->home);
	arena_free(&saved->arena);
	free(saved);
	return result;
}
