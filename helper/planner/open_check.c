#include "helper/planner/open_check.h"

#include "base/clock.h"
#include "base/fanotify.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/hard_links.h"
#include "plan/late.h"
#include "syscalls/confine.h"
#include "traps/link_watch.h"
#include "traps/own_files.h"
#include "traps/share_history.h"
#include "traps/share_writes.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define REFUSALS_PER_SECOND 10
#define FILLING_MS 200
/* Less than the watcher waits for this thread. */
#define SEARCH_PATIENCE_MS 1500

static struct {
	pthread_t thread;
	int ours; /* the thread's end of the socket */
	int theirs;
	int group;
	int descriptors; /* /proc/self/fd, which is slow to look up */
	struct plan bare;
	struct hard_links links; /* of the share that was searched last */
} check;

static void report(enum open_check_news news, const char *path)
{
	struct open_check_report said = { .news = news };
	text_cut(said.path, sizeof(said.path), "%s", path);
	(void)!message_send(check.ours, &said, sizeof(said), NULL, 0);
}

/* A loop of refused opens must not crowd out the news of the host's writes. */
static void report_refusal(const char *path)
{
	static char last[PATH_MAX];
	static long long since_ms;
	static int count;
	if (clock_now_ms() - since_ms >= 1000) {
		since_ms = clock_now_ms();
		count = 0;
	}
	if (count == REFUSALS_PER_SECOND || (count > 0 && strcmp(last, path) == 0))
		return;
	count++;
	text_cut(last, sizeof(last), "%s", path);
	report(NEWS_REFUSED, path);
}

/* The strictest is last. */
enum answer {
	ANSWER_ALWAYS, /* for this file, until it is written */
	ANSWER_NOW,
	ANSWER_NO,
};

/* In a share, a claim waits to see whether the host fills the file. That would make thousands of
 * files slow, so none waits in a matching directory that the sandbox is filling. Its path is the
 * first LENGTH bytes of PATH. */
static bool claim(const struct statx *file, const char *path, size_t length)
{
	static char filled[PATH_MAX];
	static long long until_ms;
	if (path[length] && clock_now_ms() < until_ms && strncmp(filled, path, length + 1) == 0)
		(void)own_files_note_open(file);
	if (!own_files_claim(file, path))
		return false;
	if (path[length] && S_ISREG(file->stx_mode) && file->stx_size == 0) {
		text_cut(filled, sizeof(filled), "%s", path);
		until_ms = clock_now_ms() + FILLING_MS;
	}
	return true;
}

static enum answer judge(const char *inside, const struct statx *file)
{
	char path[PATH_MAX];
	size_t length = 0;
	const struct plan_path *entry = plan_lookup(&check.bare, inside);
	/* Its mask has come off, or the host has moved it out of the tree. */
	if (!entry || entry->kind == PATH_HIDDEN)
		return ANSWER_NO;
	if (!plan_shows_host(entry))
		return ANSWER_NOW;
	if (text_format(path, sizeof(path), "%s%s", entry->source, inside + strlen(entry->path)) <
	    0)
		return ANSWER_NO;
	const struct plan_path *rule = late_find(&check.bare, path, &length);
	/* A new file is about to be written, which would take a mark off again. */
	if (!rule)
		return own_files_note_open(file) ? ANSWER_NOW : ANSWER_ALWAYS;
	return claim(file, path, length) || rule->access > ACCESS_NONE ? ANSWER_NOW : ANSWER_NO;
}

/* A change through a shared mapping leaves a program its privileges. This goes by the descriptor,
 * since the name that was opened may be gone, and the file still have another. A chown that changes
 * nothing is the one way for an owner to drop capabilities. */
static void disarm(int fd, mode_t mode)
{
	char path[PATH_MAX] = "";
	bool set_id = mode & (S_ISUID | S_ISGID) && fchmod(fd, mode & ACCESSPERMS) == 0;
	bool capable = fgetxattr(fd, "security.capability", NULL, 0) > 0 &&
		       fchown(fd, (uid_t)-1, (gid_t)-1) == 0;
	if ((set_id || capable) && readlink(fd_path(fd).text, path, sizeof(path) - 1) > 0)
		report(NEWS_DISARMED, path);
}

/* Whatever its name, which a file in a share may lose or gain at any time. */
static void note_close(int fd)
{
	struct stat st;
	struct identity file;
	if (fstat(fd, &st) < 0 || share_file_identify(fd, &file) < 0)
		return;
	if (S_ISREG(st.st_mode))
		disarm(fd, st.st_mode);
	share_writes_note(&file);
	share_history_add(&file);
}

/* A search holds up every open, so after one in vain the others get a turn. */
static bool is_linked_outside(int fd, const struct statx *file, const char *share)
{
	static long long next_search_ms;
	struct error ignored;
	if (hard_links_are_all(&check.links, fd))
		return false;
	long long began_ms = clock_now_ms();
	if (file->stx_nlink == 1 || began_ms < next_search_ms)
		return true;
	const struct link_search search = { began_ms + SEARCH_PATIENCE_MS, NULL };
	if (hard_links_find(share, &search, &check.links, &ignored) == 0 &&
	    hard_links_are_all(&check.links, fd))
		return false;
	next_search_ms = 2 * clock_now_ms() - began_ms;
	return true;
}

/* The sandbox may have removed its own name of the file, and kept a handle. */
static bool has_other_names(const char *path, const struct statx *file)
{
	char name[PATH_MAX];
	text_cut(name, sizeof(name), "%s", path);
	return file->stx_nlink > 1 || (file->stx_nlink == 1 && path_cut_deleted(name));
}

/* What a share adds to the judgement of FILE, which is FD and was opened as PATH. */
static enum answer judge_shared(int fd, const char *path, const struct statx *file)
{
	struct identity identity;
	const char *share = flat_plan_share(&check.bare.flat, path);
	if (!share || !S_ISREG(file->stx_mode))
		return ANSWER_ALWAYS;
	if (share_file_identify(fd, &identity) < 0)
		return ANSWER_NO;
	if (has_other_names(path, file) && share_file_has_writer(fd) &&
	    is_linked_outside(fd, file, share)) {
		link_watch_wake();
		return ANSWER_NO;
	}
	if (share_writes_may_make(fd, &identity)) {
		share_writes_note(&identity);
		return ANSWER_ALWAYS;
	}
	if (!share_writes_guards(&identity))
		return ANSWER_ALWAYS;
	if (share_file_has_writer(fd)) {
		share_writes_note(&identity);
		report(NEWS_OWN_WRITE, path);
	}
	return ANSWER_NOW;
}

static void take_event(const struct fanotify_event_metadata *event)
{
	char path[PATH_MAX] = "";
	struct statx file;
	ssize_t length = readlinkat(check.descriptors, path_name(fd_path(event->fd).text), path,
				    sizeof(path) - 1);
	bool known = length > 0 && statx(event->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
					 OWN_FILES_STATX, &file) == 0;
	if (known && event->mask & FAN_MODIFY) {
		own_files_disown(&file);
		report(NEWS_HOST_WRITE, path);
	}
	/* Only masks are marked for this. */
	if (known && event->mask & FAN_OPEN)
		report_refusal(path);
	if (!(event->mask & FAN_OPEN_PERM))
		return;
	enum answer answer = known ? judge(path, &file) : ANSWER_NO;
	enum answer shared = known ? judge_shared(event->fd, path, &file) : ANSWER_NO;
	if (shared > answer)
		answer = shared;
	if (answer != ANSWER_NO && path_cut_deleted(path))
		answer = judge(path, &file) == ANSWER_NO ? ANSWER_NO : ANSWER_NOW;
	/* A file with no name yet may get any. One that has two has been judged by one. */
	if (answer == ANSWER_ALWAYS && file.stx_nlink == 1)
		(void)fanotify_mark(check.group,
				    FAN_MARK_ADD | FAN_MARK_IGNORED_MASK | FAN_MARK_EVICTABLE,
				    FAN_OPEN_PERM, event->fd, NULL);
	struct fanotify_response response = { event->fd,
					      answer == ANSWER_NO ? FAN_DENY : FAN_ALLOW };
	/* It fails if the caller has been killed meanwhile. */
	(void)!write(check.group, &response, sizeof(response));
	if (answer == ANSWER_NO)
		report_refusal(path);
}

static void *run(void *unused)
{
	struct error ignored;
	char word = 0;
	if (syscalls_confine_planner(&ignored) == 0 &&
	    message_receive(check.ours, &word, 1, NULL, -1) == 0) {
		struct pollfd inputs[] = { { check.ours, POLLIN, 0 }, { check.group, POLLIN, 0 } };
		while (TEMP_FAILURE_RETRY(poll(inputs, ARRAY_SIZE(inputs), -1)) > 0 &&
		       !inputs[0].revents) {
			struct fanotify_event_metadata events[64];
			share_writes_begin_batch();
			/* The kernel refuses an open whose event it cannot deliver. */
			ssize_t size = read(check.group, events, sizeof(events));
			size_t count = size > 0 ? (size_t)size / sizeof(*events) : 0;
			for (size_t i = 0; i < count; i++) {
				if (events[i].mask & FAN_CLOSE_WRITE)
					note_close(events[i].fd);
				if (events[i].mask != FAN_CLOSE_WRITE)
					take_event(&events[i]);
				drop_fd(&events[i].fd);
			}
			share_writes_end_batch(count);
		}
	}
	close(check.ours);
	return unused;
}

/* Without them, an open for writing cannot be told from one for reading. */
int open_check_leases(const struct plan *plan, struct error *err)
{
	VEC_EACH (share, &plan->flat.shares) {
		const struct plan_path *row = plan_lookup(plan, *share);
		AUTO_CLOSE int probe =
			row && row->access == ACCESS_WRITE
				? open(*share, O_TMPFILE | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600)
				: -1;
		if (probe >= 0 && fcntl(probe, F_SETLEASE, F_WRLCK) < 0 && errno != EAGAIN)
			return fail(
				err,
				"set fs.leases-enable to 1, and use a kernel from after March 2023",
				"cannot share %s: the kernel gives no lease on its files", *share);
	}
	return 0;
}

int open_check_prepare(struct error *err)
{
	if (message_pair(&check.ours, &check.theirs, err) < 0)
		return -1;
	errno = pthread_create(&check.thread, NULL, run, NULL);
	return errno == 0 ? 0 : fail_errno(err, "cannot start a thread");
}

int open_check_start(const struct plan *plan, int group, struct error *err)
{
	check.group = group;
	check.descriptors = open("/proc/self/fd", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (check.descriptors < 0)
		return fail_errno(err, "cannot open /proc/self/fd");
	if (late_derive(plan, NULL, 0, &check.bare, err) < 0)
		return -1;
	if (message_send(check.theirs, "", 1, NULL, 0) < 0)
		return fail_errno(err, "cannot start to check the sandbox's opens");
	return check.theirs;
}

void open_check_stop(void)
{
	if (shutdown(check.theirs, SHUT_WR) == 0)
		pthread_join(check.thread, NULL);
}
