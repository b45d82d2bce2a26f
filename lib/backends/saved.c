#include "backends/saved.h"

#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/reader.h"
#include "base/text.h"
#include "plan/home.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#define SIZE_LIMIT ((size_t)64 << 20)
#define BASES_DIR "saved"
#define AUTO_CONTENT __attribute__((cleanup(content_free)))

/* DATA is NULL if the file is missing. */
struct content {
	char *data;
	size_t size;
};

struct copy {
	const char *real;
	const char *own;  /* in the store */
	const char *base; /* likewise: what both last had */
	mode_t mode;
	const char *conflict; /* where the sandbox's version has gone instead; or NULL */
};

struct saved {
	struct home_files *files;
	int lock;
	int real_home; /* its lock orders the saves of all projects */
	struct event *changes;
	VEC(struct copy) copies;
};

static void content_free(struct content *content)
{
	drop_ptr(&content->data);
}

static bool is_same(const struct content *left, const struct content *right)
{
	return left->data && right->data && left->size == right->size &&
	       memcmp(left->data, right->data, left->size) == 0;
}

static int read_stored(const struct saved *saved, const char *name, struct content *content,
		       struct error *err)
{
	return home_files_read(saved->files, name, &content->data, &content->size, err);
}

static int write_stored(const struct saved *saved, const char *name, const struct content *content,
			struct error *err)
{
	return home_files_write(saved->files, name, content->data, content->size, err);
}

static int copy_in(const struct saved *saved, const struct copy *copy, struct error *err)
{
	AUTO_CONTENT struct content real = { 0 };
	AUTO_CONTENT struct content own = { 0 };
	AUTO_CONTENT struct content base = { 0 };
	AUTO_CLOSE int home = home_files_open_above(saved->files, copy->own, err);
	if (home < 0 || !(real.data = file_read(copy->real, SIZE_LIMIT, &real.size, err)) ||
	    read_stored(saved, copy->base, &base, err) < 0)
		return -1;
	bool unreadable = read_stored(saved, copy->own, &own, err) < 0;
	/* Another run has it, and may have a change on its way. */
	if (own.data && is_same(&base, &real) && flock(saved->files->dir, LOCK_EX | LOCK_NB) < 0)
		return flock(saved->files->dir, LOCK_SH) < 0
			       ? fail_errno(err, "cannot lock the home")
			       : 0;
	if (flock(saved->files->dir, LOCK_SH) < 0)
		return fail_errno(err, "cannot lock the home");
	if ((unreadable || (own.size > 0 && !is_same(&own, &base) && !is_same(&own, &real))) &&
	    home_files_set_aside(saved->files, home, copy->own, err) < 0)
		return -1;
	return write_stored(saved, copy->own, &real, err) < 0
		       ? -1
		       : write_stored(saved, copy->base, &real, err);
}

/* Returns the name of a new file beside the real one, or NULL. */
static const char *write_beside(const struct saved *saved, const struct copy *copy,
				const struct content *own, struct error *err)
{
	char *path = arena_format(saved->files->arena, err, "%s.conflict-XXXXXX", copy->real);
	AUTO_CLOSE int fd = path ? mkostemp(path, O_CLOEXEC) : -1;
	if (fd >= 0 && file_write_all(fd, own->data, own->size) == 0 &&
	    fchmod(fd, copy->mode) == 0 && fsync(fd) == 0)
		return path;
	(void)fail_errno(err, "cannot write a file beside it");
	if (fd >= 0)
		unlink(path);
	return NULL;
}

/* The real file is looked at last, so that the host has the least time to change it unseen. */
static int save_locked(const struct saved *saved, struct copy *copy, struct error *err)
{
	AUTO_CONTENT struct content own = { 0 };
	AUTO_CONTENT struct content base = { 0 };
	AUTO_CONTENT struct content real = { 0 };
	if (read_stored(saved, copy->own, &own, err) < 0 ||
	    read_stored(saved, copy->base, &base, err) < 0)
		return -1;
	if (!own.data || is_same(&own, &base))
		return 0;
	const char *beside = write_beside(saved, copy, &own, err);
	if (!beside)
		return -1;
	real.data = file_read(copy->real, SIZE_LIMIT, &real.size, err);
	bool conflicts = !is_same(&real, &base) && !is_same(&real, &own);
	if (conflicts && !copy->conflict) {
		copy->conflict = beside;
		return 0;
	}
	if (rename(beside, conflicts ? copy->conflict : copy->real) < 0) {
		(void)fail_errno(err, "cannot replace it");
		unlink(beside);
		return -1;
	}
	return conflicts ? 0 : write_stored(saved, copy->base, &own, err);
}

static int save(const struct saved *saved, struct copy *copy, struct error *err)
{
	int result = flock(saved->lock, LOCK_EX) < 0 || flock(saved->real_home, LOCK_EX) < 0
			     ? fail_errno(err, "cannot lock it")
			     : save_locked(saved, copy, err);
	(void)flock(saved->real_home, LOCK_UN);
	(void)flock(saved->lock, LOCK_UN);
	if (result == 0)
		return 0;
	(void)fail_context(err, "cannot save %s", copy->real);
	return fail_remedy(err, "the sandbox's version is %s/%s", saved->files->path, copy->own);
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
			if (event->len == 0 || strcmp(event->name, path_name(copy->own)) == 0)
				(void)save(saved, copy, &ignored);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

static int watch_home(struct saved *saved, const struct plan *plan, struct event_base *base,
		      struct error *err)
{
	saved->real_home = open(plan->home, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (saved->real_home < 0)
		return fail_errno(err, "cannot open %s", plan->home);
	saved->changes = reader_new(base, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), on_change, saved,
				    "watch the sandbox's home", err);
	if (!saved->changes)
		return -1;
	if (inotify_add_watch(event_get_fd(saved->changes), plan->own_home->roots.items[0].source,
			      IN_CLOSE_WRITE | IN_MOVED_TO) < 0)
		return fail_errno(err, "cannot watch the sandbox's home");
	return 0;
}

static int add_copy(struct saved *saved, const struct plan_path *entry, struct error *err)
{
	struct arena *arena = saved->files->arena;
	struct stat st;
	if (stat(entry->source, &st) < 0)
		return fail_errno(err, "cannot inspect %s", entry->source);
	struct copy copy = { arena_copy(arena, entry->source, err),
			     arena_format(arena, err, HOME_NAME "/%s", path_name(entry->path)),
			     arena_format(arena, err, BASES_DIR "/%s", path_name(entry->path)),
			     st.st_mode & ACCESSPERMS, NULL };
	if (!copy.real || !copy.own || !copy.base || copy_in(saved, &copy, err) < 0)
		return -1;
	return vec_add(arena, &saved->copies, err, copy);
}

int saved_start(struct saved **saved, const struct plan *plan, struct home_files *files, int lock,
		struct event_base *base, struct error *err)
{
	*saved = NULL;
	VEC_EACH (entry, &plan->paths) {
		if (entry->kind != PATH_SAVED)
			continue;
		if (!*saved) {
			*saved = arena_alloc(files->arena, sizeof(**saved), err);
			if (!*saved)
				return -1;
			**saved = (struct saved){ files, lock, .real_home = -1 };
			if (watch_home(*saved, plan, base, err) < 0)
				return -1;
		}
		if (add_copy(*saved, entry, err) < 0)
			return -1;
	}
	return 0;
}

/* One with a change that was never saved goes beside the home. */
static int remove_left(struct home_files *files, const char *name, struct error *err)
{
	const struct saved saved = { .files = files };
	AUTO_CONTENT struct content own = { 0 };
	AUTO_CONTENT struct content base = { 0 };
	const char *own_name = arena_format(files->arena, err, HOME_NAME "/%s", name);
	const char *base_name = arena_format(files->arena, err, BASES_DIR "/%s", name);
	char *kept = arena_format(files->arena, err, "%s/unsaved%s-XXXXXX", files->path, name);
	if (!own_name || !base_name || !kept || read_stored(&saved, base_name, &base, err) < 0)
		return -1;
	struct error note;
	if (read_stored(&saved, own_name, &own, &note) == 0 && own.data) {
		bool changed = !is_same(&own, &base);
		AUTO_CLOSE int place = changed ? mkostemp(kept, O_CLOEXEC) : -1;
		if (changed ? place < 0 || renameat(files->dir, own_name, AT_FDCWD, kept) < 0
			    : unlinkat(files->dir, own_name, 0) < 0)
			return fail_errno(err, "cannot remove %s/%s", files->path, own_name);
		(void)fail(&note, NO_REMEDY, "an earlier run's ~/%s was never saved, and is now %s",
			   name, kept);
		if (changed)
			files->tell(&note);
	}
	return unlinkat(files->dir, base_name, 0) < 0
		       ? fail_errno(err, "cannot remove %s/%s", files->path, base_name)
		       : 0;
}

int saved_remove_left(const struct plan *plan, struct home_files *files, struct error *err)
{
	AUTO_CLOSE int fd = file_open_direct(files->dir, BASES_DIR, O_RDONLY | O_DIRECTORY);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return errno == ENOENT ? 0
				       : fail_errno(err, "cannot read %s/" BASES_DIR, files->path);
	take_fd(&fd);
	int result = home_files_make(files, HOME_NAME, S_IFDIR, NULL, err);
	for (const struct dirent *entry; result == 0 && (entry = listing_next(listing));) {
		char path[PATH_MAX];
		text_cut(path, sizeof(path), "%s/%s", plan->home, entry->d_name);
		const struct plan_path *granted = plan_lookup(plan, path);
		if (!granted || granted->kind != PATH_SAVED)
			result = remove_left(files, entry->d_name, err);
	}
	closedir(listing);
	return result;
}

/* A later run without the grant is not to find the real file's content, unless another has it now.
 */
static void remove_copies(const struct saved *saved)
{
	int dir = saved->files->dir;
	AUTO_CLOSE int home = file_open_direct(dir, HOME_NAME, O_RDONLY | O_DIRECTORY);
	if (home < 0 || flock(saved->lock, LOCK_EX) < 0 || flock(dir, LOCK_EX | LOCK_NB) < 0)
		return;
	VEC_EACH (copy, &saved->copies)
		if (unlinkat(home, path_name(copy->own), 0) == 0)
			(void)unlinkat(dir, copy->base, 0);
}

int saved_finish(struct saved *saved, struct error *err)
{
	if (!saved)
		return 0;
	int result = 0;
	VEC_EACH (copy, &saved->copies) {
		if (save(saved, copy, err) < 0)
			result = -1;
		if (!copy->conflict)
			continue;
		struct error note;
		(void)fail(&note, "merge the two",
			   "%s changed outside the sandbox too, so the sandbox's version is kept "
			   "as %s",
			   copy->real, copy->conflict);
		saved->files->tell(&note);
	}
	if (result == 0)
		remove_copies(saved);
	reader_drop(&saved->changes);
	drop_fd(&saved->real_home);
	return result;
}
