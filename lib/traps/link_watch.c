#include "traps/link_watch.h"

#include "base/clock.h"
#include "base/fanotify.h"
#include "base/inotify.h"
#include "base/message.h"
#include "base/path.h"
#include "plan/late.h"
#include "plan/rules.h"
#include "plan/shares.h"
#include "traps/link_copy.h"
#include "traps/own_files.h"
#include "traps/share_writes.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>

/* A login waits no longer for the copies in its shares, and for those in its other trees. */
#define SHARE_PATIENCE_MS 10000
#define GRANT_PATIENCE_MS 200
/* A command that ends sooner pays nothing for the marks. */
#define FIRST_SEARCH_MS 1000
#define GATHER_MS 100
/* Searches take at most this share of the time, unless one was stopped half way. */
#define SEARCH_SHARE 10
#define PAUSE_LIMIT_MS 60000
/* More than a full queue takes. */
#define READ_LIMIT 1000
#define MARK_FLAGS (FAN_MARK_ADD | FAN_MARK_DONT_FOLLOW | FAN_MARK_EVICTABLE)

static struct {
	pthread_t thread;
	int (*confine)(struct error *err);
	int ours; /* the thread's end of the socket */
	int theirs;
	int wake;
	int group;        /* -1 on a host without fanotify */
	struct plan plan; /* a copy, since an amendment changes the rows of a one-shot sandbox's */
	struct arena arena;
	string_vec trees;
	struct link_pass pass;
} watch = { .theirs = -1, .wake = -1, .group = -1, .pass.plan = &watch.plan };

/* Only the file's own mark hears of a link that is made outside. It holds no memory: if the kernel
 * drops it, or refuses it, the link is found by the next search. */
static void mark(int dir, const char *name)
{
	(void)fanotify_mark(watch.group, MARK_FLAGS, FAN_ATTRIB | FAN_DELETE_SELF, dir, name);
}

/* In case it cannot be copied now, as while it is open for writing. */
static void expect_failure(const char *path)
{
	(void)fanotify_mark(watch.group, MARK_FLAGS, FAN_CLOSE_WRITE, AT_FDCWD, path);
	own_files_check_again(path);
}

/* A change in the number of links is reported with no directory, unlike one of mode or time. */
static bool calls_for_search(const char *event, size_t *length)
{
	/* An event is aligned to less than its type. */
	struct {
		struct fanotify_event_metadata head;
		struct fanotify_event_info_header first;
	} start = { .first.info_type = FAN_EVENT_INFO_TYPE_FID };
	memcpy(&start.head, event, sizeof(start.head));
	*length = start.head.event_len;
	if (*length > sizeof(start.head))
		memcpy(&start.first, event + sizeof(start.head), sizeof(start.first));
	return start.head.mask & FAN_CLOSE_WRITE ||
	       (!(start.head.mask & FAN_DELETE_SELF) &&
		start.first.info_type == FAN_EVENT_INFO_TYPE_FID);
}

static bool take_news(void)
{
	char events[8192];
	eventfd_t count = 0;
	bool wanted = eventfd_read(watch.wake, &count) == 0;
	ssize_t size = 0;
	for (int i = 0; i < READ_LIMIT && (size = read(watch.group, events, sizeof(events))) > 0;
	     i++)
		for (size_t at = 0, length = 0; at < (size_t)size; at += length)
			wanted |= calls_for_search(events + at, &length);
	return wanted;
}

static int copy_in(const char *tree, struct error *err)
{
	long copied = link_copy_tree(&watch.pass, tree, err);
	/* If the socket is full, the reader has enough to tell. */
	if (copied > 0)
		(void)!send(watch.ours, &tree, sizeof(tree), MSG_DONTWAIT | MSG_NOSIGNAL);
	return copied < 0 ? -1 : 0;
}

/* Both return false once it is to stop. */
static bool pause_for(long long ms)
{
	struct pollfd stop = { watch.ours, POLLIN, 0 };
	return poll(&stop, 1, (int)MIN(ms, PAUSE_LIMIT_MS)) == 0;
}

static bool await_news(void)
{
	struct pollfd inputs[] = { { watch.ours, POLLIN, 0 },
				   { watch.wake, POLLIN, 0 },
				   { watch.group, POLLIN, 0 } };
	do
		if (poll(inputs, ARRAY_SIZE(inputs), -1) < 0 || !pause_for(GATHER_MS))
			return false;
	while (!take_news());
	return true;
}

static void *run(void *unused)
{
	struct error ignored;
	char word = 0;
	if (watch.confine && watch.confine(&ignored) < 0)
		_exit(EXIT_FAILURE);
	if (message_receive(watch.ours, &word, 1, NULL, -1) < 0 || !pause_for(FIRST_SEARCH_MS))
		return unused;
	do {
		watch.pass.search_ms = 0;
		watch.pass.unsettled = false;
		VEC_EACH (tree, &watch.trees)
			if (copy_in(*tree, &ignored) < 0 || watch.pass.unsettled)
				link_watch_wake();
	} while (pause_for(watch.pass.search_ms * SEARCH_SHARE) && await_news());
	return unused;
}

int link_watch_prepare(int (*confine)(struct error *err), struct error *err)
{
	const unsigned flags = FAN_CLOEXEC | FAN_NONBLOCK | FAN_REPORT_FID | FAN_REPORT_DFID_NAME;
	sigset_t all;
	sigset_t before;
	AUTO_CLOSE int theirs = -1;
	watch.confine = confine;
	watch.group = fanotify_init(flags, O_RDONLY);
	if (message_pair(&watch.ours, &theirs, err) < 0)
		return -1;
	if ((watch.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 || sigfillset(&all) < 0 ||
	    (errno = pthread_sigmask(SIG_BLOCK, &all, &before)) != 0)
		return fail_errno(err, "cannot prepare a thread");
	int failure = pthread_create(&watch.thread, NULL, run, NULL);
	if ((errno = pthread_sigmask(SIG_SETMASK, &before, NULL)) != 0 || (errno = failure) != 0)
		return fail_errno(err, "cannot start a thread");
	watch.theirs = take_fd(&theirs);
	return 0;
}

static bool is_same_mount(const char *one, const char *other)
{
	struct statx a;
	struct statx b;
	return statx(AT_FDCWD, one, 0, STATX_MNT_ID, &a) == 0 &&
	       statx(AT_FDCWD, other, 0, STATX_MNT_ID, &b) == 0 && a.stx_mnt_id == b.stx_mnt_id;
}

/* A tree in another is searched as a part of that, so that links between the two stay. */
static int find_trees(const struct plan *plan, struct error *err)
{
	string_vec all = { 0 };
	VEC_EACH (project, &plan->projects) {
		AUTO_FREE char *real = realpath(*project, NULL);
		if (!real || !late_is_writable(plan, real))
			continue;
		const char *tree = arena_copy(&watch.arena, real, err);
		if (!tree || vec_add(&watch.arena, &all, err, tree) < 0)
			return -1;
	}
	VEC_EACH (tree, &all) {
		bool inner = false;
		VEC_EACH (other, &all)
			inner |= (other < tree ? path_within(*tree, *other)
					       : path_beneath(*tree, *other)) &&
				 is_same_mount(*tree, *other);
		if (!inner && vec_add(&watch.arena, &watch.trees, err, *tree) < 0)
			return -1;
	}
	return 0;
}

/* A cover goes with its file when the host renames that. */
static void guard_covered(const struct plan *plan)
{
	VEC_EACH (rule, &plan->rules)
		if (S_ISREG(rule->mode) && rule->source && within_any(&watch.trees, rule->source) &&
		    !late_is_writable(plan, rule->source))
			share_writes_guard_path(rule->source);
}

int link_watch_start(const struct plan *plan, struct error *err)
{
	static struct share_writes copies;
	long long began_ms = clock_now_ms();
	if (watch.theirs < 0)
		return 0;
	if (find_trees(plan, err) < 0)
		return -1;
	watch.plan = *plan;
	watch.pass.whole = plan->one_shot;
	watch.pass.before_copy = expect_failure;
	VEC_EACH (tree, &watch.trees) {
		long long patience_ms =
			shares_hold(plan, *tree) ? SHARE_PATIENCE_MS : GRANT_PATIENCE_MS;
		watch.pass.search.until_ms = plan->one_shot ? LLONG_MAX : began_ms + patience_ms;
		if (copy_in(*tree, err) < 0)
			return -1;
	}
	/* Only now, since the sandbox has had no part in the copies so far. */
	if (plan->one_shot)
		share_writes_start(&copies, &plan->flat, -1);
	guard_covered(plan);
	watch.pass.whole = false;
	watch.pass.search.until_ms = LLONG_MAX;
	watch.pass.search.before_file = watch.group < 0 ? NULL : mark;
	if (message_send(watch.theirs, "", 1, NULL, 0) < 0)
		return fail_errno(err, "cannot start to watch for hard links");
	return 0;
}

int link_watch_fd(void)
{
	return watch.theirs;
}

const char *link_watch_next(void)
{
	const char *tree = NULL;
	return recv(watch.theirs, &tree, sizeof(tree), MSG_DONTWAIT) == sizeof(tree) ? tree : NULL;
}

void link_watch_wake(void)
{
	(void)eventfd_write(watch.wake, 1);
}

void link_watch_notice(const char *path)
{
	struct stat st;
	if (!within_any(&watch.trees, path))
		return;
	mark(AT_FDCWD, path);
	if (lstat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_nlink > 1)
		link_watch_wake();
}

void link_watch_stop(void)
{
	watch.pass.search.until_ms = 0;
	if (watch.theirs >= 0 && shutdown(watch.theirs, SHUT_WR) == 0 &&
	    pthread_join(watch.thread, NULL) == 0)
		inotify_close(take_fd(&watch.group));
}
