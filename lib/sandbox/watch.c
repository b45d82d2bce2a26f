#include "sandbox/watch.h"

#include "base/file.h"
#include "base/inotify.h"
#include "base/path.h"
#include "base/reader.h"
#include "base/text.h"
#include "host/placeholders.h"
#include "os/privileges.h"
#include "sandbox/view.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_MASK_ADD)

/* One directory of the host, and where it shows. One number may have several. */
struct watched {
	int number;
	const char *path;
};

struct watch {
	const struct flat_plan *plan;
	const struct spaces *spaces;
	watch_failed *failed;
	bool *stale;
	void *arg;
	struct event *events;
	struct arena arena;
	VEC(struct watched) dirs;
};

static int add_dir(struct watch *watch, const char *host, const char *path, uint32_t events,
		   struct error *err)
{
	struct watched watched = { -1, arena_copy(&watch->arena, path, err) };
	int fd = event_get_fd(watch->events);
	AUTO_CLOSE int dir = file_open_direct(AT_FDCWD, host, O_PATH | O_DIRECTORY);
	if (dir >= 0 && (watched.number = inotify_add_watch(fd, fd_path(dir).text, events)) >= 0)
		return watched.path ? vec_add(&watch->arena, &watch->dirs, err, watched) : -1;
	/* The agent can take the right to read from a directory of the caller's, and give it back
	 * once inside. */
	struct stat st;
	bool denied = errno == EACCES;
	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP ||
	    (denied && (dir < 0 || (fstat(dir, &st) == 0 && st.st_uid != geteuid()))))
		return 0;
	(void)fail_errno(err, "cannot watch %s", host);
	return fail_remedy(err,
			   denied ? "make it readable again" : "raise fs.inotify.max_user_watches");
}

/* Watches each directory from ENTRY's own up to its parent mount, or up to what PREVIOUS shares. */
static int add_way_to(struct watch *watch, const struct plan_path *entry,
		      const struct plan_path *previous, struct error *err)
{
	const struct plan_path *tree = entry->parent;
	char path[PATH_MAX];
	char host[PATH_MAX];
	text_cut(path, sizeof(path), "%s", entry->path);
	while (path_cut_name(path) && path_within(path, tree->path) &&
	       !(previous && path_beneath(previous->path, path))) {
		if (text_format(host, sizeof(host), "%s%s", tree->source,
				path + strlen(tree->path)) < 0)
			return fail_errno(err, "cannot watch %s", path);
		if (add_dir(watch, host, path, EVENTS, err) < 0)
			return -1;
	}
	return 0;
}

/* A single file that is granted, such as a server's socket, follows its replacement too. */
static int add_source_of(struct watch *watch, const struct plan_path *entry, struct error *err)
{
	if (entry->kind != PATH_HOST || !entry->mode || S_ISDIR(entry->mode))
		return 0;
	char path[PATH_MAX];
	char host[PATH_MAX];
	text_cut(path, sizeof(path), "%s", entry->path);
	text_cut(host, sizeof(host), "%s", entry->source);
	/* A server's directory may be made anew with its socket. */
	bool same = strcmp(path, host) == 0;
	for (bool more = true; more && path_cut_name(path) && path_cut_name(host); more = same)
		if (host[1] && add_dir(watch, host, path, EVENTS, err) < 0)
			return -1;
	return 0;
}

/* Each is a number, or a struct watched, which starts with one. */
static int by_number(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

/* The first with NUMBER, or NULL. */
static const struct watched *find(const struct watch *watch, int number)
{
	const struct watched *all = watch->dirs.items;
	const struct watched *dir =
		all ? bsearch(&number, all, watch->dirs.count, sizeof(*all), by_number) : NULL;
	while (dir && dir > all && dir[-1].number == number)
		dir--;
	return dir;
}

int watch_renew(struct watch *watch, struct error *err)
{
	AUTO_ARENA __attribute__((unused)) struct arena spent = watch->arena;
	const struct watch old = *watch;
	watch->arena = (struct arena){ 0 };
	memset(&watch->dirs, 0, sizeof(watch->dirs));
	const struct plan_path *previous = NULL;
	VEC_EACH (entry, &watch->plan->paths) {
		if (entry->implied)
			continue;
		bool nested = plan_shows_host(entry->parent) && !entry->parent->state;
		if ((nested ? add_way_to(watch, entry, previous, err)
			    : add_source_of(watch, entry, err)) < 0)
			return -1;
		previous = nested ? entry : previous;
	}
	for (size_t i = 0; watch->stale && i < watch->plan->landmarks.count; i++) {
		char dir[PATH_MAX];
		text_cut(dir, sizeof(dir), "%s", watch->plan->landmarks.items[i]);
		/* Only a landmark matters when it is written in place. */
		for (uint32_t more = IN_CLOSE_WRITE; path_cut_name(dir); more = 0)
			if (add_dir(watch, dir, dir, EVENTS | more, err) < 0)
				return -1;
	}
	if (watch->dirs.count > 0)
		qsort(watch->dirs.items, watch->dirs.count, sizeof(struct watched), by_number);
	/* It fails for a directory that has been deleted, whose watch went with it. */
	VEC_EACH (was, &old.dirs)
		if (!find(watch, was->number))
			(void)inotify_rm_watch(event_get_fd(watch->events), was->number);
	return 0;
}

/* Widens CHANGED, which starts empty, to take in the path that EVENT is about, if that matters. */
static void note(const struct watch *watch, const struct inotify_event *event, char *changed)
{
	if (event->mask & IN_Q_OVERFLOW)
		memcpy(changed, "/", 2);
	const struct watched *dir = event->len ? find(watch, event->wd) : NULL;
	for (; dir && dir < watch->dirs.items + watch->dirs.count && dir->number == event->wd;
	     dir++) {
		char path[PATH_MAX];
		text_cut(path, sizeof(path), "%s/%s", dir->path[1] ? dir->path : "", event->name);
		VEC_EACH (landmark, &watch->plan->landmarks)
			if (watch->stale && path_within(*landmark, path))
				*watch->stale = true;
		if (event->mask & IN_CLOSE_WRITE ||
		    (!rows_find(&watch->plan->paths, path) &&
		     !rows_have_mount_beneath(&watch->plan->paths, path)))
			continue;
		if (!*changed)
			memcpy(changed, path, sizeof(path));
		while (!path_within(path, changed))
			path_cut_name(changed);
	}
}

static void on_events(evutil_socket_t fd, short what, void *arg)
{
	(void)what;
	struct watch *watch = arg;
	char buffer[16384] __attribute__((aligned(__alignof__(struct inotify_event))));
	char changed[PATH_MAX] = "";
	bool directories = false;
	ssize_t size = read(fd, buffer, sizeof(buffer));
	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(buffer + at);
		note(watch, event, changed);
		directories |= (event->mask & (IN_ISDIR | IN_Q_OVERFLOW)) != 0;
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	struct error err;
	struct view_job job = { VIEW_REPAIR, watch->spaces, watch->plan, .within = changed };
	if (*changed &&
	    (placeholders_make(watch->plan, changed, &err) < 0 ||
	     (directories && watch_renew(watch, &err) < 0) || view_apply(&job, &err) < 0))
		watch->failed(watch->arg, &err);
}

/* The kernel counts an instance and its watches against the effective uid that made it, and by
 * default allows each uid 128 instances. As root's, they would limit the number of sandboxes; as
 * the account's, it could use them up and veto a reload. So each sandbox has a uid just for this,
 * except in a container that has no such uid, or if the account's own is in that range. */
static int open_instance(const struct flat_plan *plan)
{
	uid_t uid = plan->account.uid;
	bool switched = !plan->one_shot && uid < QUOTA_UID_BIT && seteuid(uid + QUOTA_UID_BIT) == 0;
	AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	/* Without root, the helper could not even end the sandbox. Its death does. */
	if (switched && seteuid(0) < 0)
		_exit(EXIT_FAILURE);
	return take_fd(&fd);
}

void watch_poll(struct watch *watch)
{
	on_events(event_get_fd(watch->events), EV_READ, watch);
}

int watch_listen(struct watch *watch, struct error *err)
{
	return event_add(watch->events, NULL) < 0 ? fail_memory(err) : 0;
}

struct watch *watch_new(const struct flat_plan *plan, const struct spaces *spaces,
			struct event_base *base, watch_failed *failed, bool *stale, void *arg,
			struct error *err)
{
	struct watch *watch = allocate(sizeof(*watch), err);
	if (!watch)
		return NULL;
	*watch = (struct watch){ plan, spaces, failed, stale, arg, .events = NULL };
	watch->events = reader_new(base, open_instance(plan), on_events, watch,
				   "watch the host's files", err);
	if (!watch->events)
		(void)fail_remedy(err, "raise fs.inotify.max_user_instances");
	if (!watch->events || event_del(watch->events) < 0 || watch_renew(watch, err) < 0)
		watch_free(take_ptr(&watch));
	return watch;
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	if (watch->events) {
		int fd = event_get_fd(watch->events);
		event_free(watch->events);
		inotify_close(fd);
	}
	arena_free(&watch->arena);
	free(watch);
}
