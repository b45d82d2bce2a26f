/* Follows the sandbox's calls from the filter's report to their end. */
#include "traps/calls.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/inotify.h"
#include "base/text.h"
#include "os/caller.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/un.h>

/* No look-up of a path takes a thread so long. */
#define CALL_CPU_LIMIT_NS 50000000LL

#define NONE (-1)

/* Which argument is what. A call with no row promises no outcome. */
static const struct layout {
	int number;
	int dir;
	int path;
	int flags; /* of an open */
} layouts[] = {
	{ SYS_openat, 0, 1, 2 },      { SYS_mknodat, 0, 1, NONE },   { SYS_mkdirat, 0, 1, NONE },
	{ SYS_renameat, 2, 3, NONE }, { SYS_renameat2, 2, 3, NONE }, { SYS_symlinkat, 1, 2, NONE },
	{ SYS_linkat, 2, 3, NONE },
#ifdef SYS_open
	{ SYS_open, NONE, 0, 1 },     { SYS_creat, NONE, 0, NONE },  { SYS_mknod, NONE, 0, NONE },
	{ SYS_mkdir, NONE, 0, NONE }, { SYS_rename, NONE, 1, NONE }, { SYS_symlink, NONE, 1, NONE },
	{ SYS_link, NONE, 1, NONE },
#endif
};

/* Whether only a later call of the sandbox's can open FILE for writing, unless the host does. */
static bool is_at_rest(const struct calls *calls, int file)
{
	struct statx st;
	struct statvfs mounted;
	if (statx(file, "", AT_EMPTY_PATH, STATX_TYPE | STATX_BTIME, &st) < 0 ||
	    !S_ISREG(st.stx_mode) || !(st.stx_mask & STATX_BTIME) || fstatvfs(file, &mounted) < 0 ||
	    mounted.f_flag & ST_RDONLY)
		return false;
	/* A call that has created it, and is yet to open it, would have two outcomes. */
	long long born_ns = TIME_NS(st.stx_btime);
	for (size_t i = 0; i < calls->count; i++)
		if (!calls->running[i].ended_ns &&
		    calls->running[i].began_ns < born_ns + FILE_TICK_NS)
			return false;
	return true;
}

/* Returns a watch for the next close of FILE after writing, or 0. An older descriptor's close would
 * clear a call that went elsewhere, and the kernel grants a read lease only if there is none. The
 * lease ends with this function; should a writer come meanwhile, its signal is one that is ignored.
 */
static int watch_close(struct calls *calls, int file)
{
	if (!is_at_rest(calls, file))
		return 0;
	if (calls->closes < 0)
		calls->closes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	struct fd_path path = fd_path(file);
	AUTO_CLOSE int fd = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || fcntl(fd, F_SETSIG, SIGURG) < 0 || fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
		return 0;
	int watch = inotify_add_watch(calls->closes, path.text, IN_CLOSE_WRITE | IN_ONESHOT);
	return watch < 0 ? 0 : watch;
}

/* For an open that may find its file there. */
static enum call_state await_open(struct calls *calls, struct running_call *call, int dir,
				  const char *path)
{
	AUTO_CLOSE int start = path[0] == '/' ? caller_open(call->thread, "root", O_PATH)
					      : caller_open_dir(call->thread, dir);
	if (start < 0)
		return CALL_DOUBTFUL;
	AUTO_CLOSE int file = file_open_direct(start, path + strspn(path, "/"), O_PATH);
	if (file < 0)
		return errno == ENOENT ? CALL_AWAITS_NAME : CALL_DOUBTFUL;
	call->watch = watch_close(calls, file);
	return call->watch ? CALL_AWAITS_CLOSE : CALL_DOUBTFUL;
}

static size_t slot_of(const char *path)
{
	size_t end = strlen(path);
	while (end > 0 && path[end - 1] == '/')
		end--;
	const char *slash = memrchr(path, '/', end);
	const char *name = slash ? slash + 1 : path;
	return calls_slot(name, end - (size_t)(name - path));
}

static size_t slot_of_bind(pid_t thread, const __u64 *args)
{
	union {
		struct sockaddr_un local;
		char terminated[sizeof(struct sockaddr_un) + 1];
	} address = { .terminated = "" };
	size_t size = args[2] < sizeof(address.local) ? args[2] : sizeof(address.local);
	if (caller_read(thread, args[1], &address, size) < 0)
		return calls_slot(CALLS_UNREAD_BIND, strlen(CALLS_UNREAD_BIND));
	return address.local.sun_family == AF_UNIX
		       ? slot_of(address.terminated + offsetof(struct sockaddr_un, sun_path))
		       : 0;
}

/* Works out which outcome CALL promises. An exchange makes two names, and so promises none. */
static void read_promise(struct calls *calls, struct running_call *call, const __u64 *args)
{
	const struct layout *layout = layouts;
	while (layout < layouts + ARRAY_SIZE(layouts) && layout->number != call->number)
		layout++;
	char path[PATH_MAX];
	if (layout == layouts + ARRAY_SIZE(layouts) ||
	    (call->number == SYS_renameat2 && args[4] & RENAME_EXCHANGE) ||
	    caller_read_path(call->thread, args[layout->path], path) < 0)
		return;
	int flags = layout->flags == NONE ? O_CREAT | O_EXCL : (int)args[layout->flags];
	call->creates = flags & O_CREAT;
	call->slot = slot_of(path);
	call->state =
		call->creates && flags & O_EXCL
			? CALL_AWAITS_NAME
			: await_open(calls, call,
				     layout->dir == NONE ? AT_FDCWD : (int)args[layout->dir], path);
}

void calls_begin(struct calls *calls, const struct seccomp_notif *call)
{
	struct running_call begun = { (pid_t)call->pid, call->data.nr, CALL_DOUBTFUL,
				      .creates = true, .began_ns = calls_now_ns() };
	calls->lost_track |= calls->count == CALLS_RUNNING_LIMIT;
	if (calls->lost_track)
		return;
	if (begun.number == SYS_bind)
		begun.slot = slot_of_bind(begun.thread, call->data.args);
	read_promise(calls, &begun, call->data.args);
	calls->began_ns[begun.slot] = begun.began_ns;
	calls->running[calls->count++] = begun;
}

static void end_call(struct calls *calls, struct running_call *call)
{
	calls->last.any_ns = calls->ended_ns[call->slot] = call->ended_ns = calls_now_ns();
	if (call->creates)
		calls->last.creating_ns = call->ended_ns;
}

void calls_end(struct calls *calls, pid_t thread)
{
	for (size_t i = 0; i < calls->count; i++)
		if (calls->running[i].thread == thread && !calls->running[i].ended_ns)
			end_call(calls, &calls->running[i]);
}

/* Returns 1 and the number that the file NAME starts with, 0 if it has none, or -1. */
static int read_number(pid_t thread, const char *name, long long *number)
{
	char text[32] = "";
	char *end = NULL;
	AUTO_CLOSE int fd = caller_open(thread, name, O_RDONLY);
	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		return -1;
	*number = strtoll(text, &end, 10);
	return end > text;
}

/* The kernel names the call of a thread that sleeps, but of one that runs only its time. */
static bool has_ended(struct running_call *call)
{
	long long number = 0;
	int asleep = read_number(call->thread, "syscall", &number);
	if (asleep > 0)
		return number != call->number;
	if (asleep < 0 && (errno == ENOENT || errno == ESRCH))
		return true;
	if (read_number(call->thread, "schedstat", &number) <= 0)
		return false;
	if (call->cpu_ns == 0)
		call->cpu_ns = number;
	return number - call->cpu_ns > CALL_CPU_LIMIT_NS;
}

void calls_poll(struct calls *calls)
{
	for (size_t i = 0; i < calls->count; i++)
		if (!calls->running[i].ended_ns && has_ended(&calls->running[i]))
			end_call(calls, &calls->running[i]);
}

/* Two calls that gave one file share a watch, whose one event clears only the first. */
static void see_close(struct calls *calls, int watch)
{
	for (struct running_call *at = calls->running; at < calls->running + calls->count; at++) {
		if (at->watch == watch) {
			at->watch = 0;
			if (at->state == CALL_AWAITS_CLOSE)
				at->state = CALL_CLEARED;
			return;
		}
	}
}

static void read_closes(struct calls *calls)
{
	/* The events of a watch on a file have no name. One that is not read clears nothing. */
	char events[1024] __attribute__((aligned(__alignof__(struct inotify_event))));
	bool wanted = false;
	for (size_t i = 0; i < calls->count; i++)
		wanted |= calls->running[i].watch != 0;
	for (ssize_t size = sizeof(events); wanted && size == sizeof(events);) {
		size = read(calls->closes, events, sizeof(events));
		for (ssize_t at = 0; at < size; at += (ssize_t)sizeof(struct inotify_event)) {
			const struct inotify_event *event = (const void *)(events + at);
			if (event->mask & IN_CLOSE_WRITE)
				see_close(calls, event->wd);
		}
	}
}

void calls_sweep(struct calls *calls)
{
	long long due_ns = calls_now_ns() - CALLS_PATIENCE_MS * 1000000LL;
	bool failed = false;
	read_closes(calls);
	for (const struct running_call *at = calls->running; at < calls->running + calls->count;
	     at++)
		failed |= at->ended_ns && at->state != CALL_CLEARED &&
			  (at->state != CALL_AWAITS_CLOSE || at->ended_ns < due_ns ||
			   calls->count == CALLS_RUNNING_LIMIT);
	if (failed)
		calls_doubt_all(calls);
	for (size_t i = calls->count; i > 0; i--) {
		struct running_call *call = &calls->running[i - 1];
		if (!call->ended_ns || call->state == CALL_AWAITS_CLOSE)
			continue;
		/* Fails only if the watch has gone by itself. */
		if (call->watch)
			(void)inotify_rm_watch(calls->closes, call->watch);
		*call = calls->running[--calls->count];
	}
}
