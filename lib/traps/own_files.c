#include "traps/own_files.h"

#include "base/clock.h"
#include "base/scope.h"
#include "traps/share_writes.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/fanotify.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#define OPENED_SLOTS 16384
#define MATCH_SLOTS 262144
#define MATCH_PROBES 64
#define DISOWNED 1U
/* The host fills a file that it has made within this time. */
#define FILL_NS 20000000LL
/* And within this, an open of the sandbox's that has made a file comes to be checked. */
#define OPEN_NS 200000000LL
#define POLL_US 500

static struct table {
	int64_t start_ns;
	_Atomic uint64_t opened[OPENED_SLOTS]; /* the latest, in case one is renamed to a match */
	_Atomic uint64_t matches[MATCH_SLOTS];
	struct share_writes shares;
} * table;
static uid_t owner;
static int group = -1;

int own_files_open(int fd, uid_t uid, struct error *err)
{
	struct timespec now;
	void *map = ftruncate(fd, sizeof(*table)) < 0
			    ? MAP_FAILED
			    : mmap(NULL, sizeof(*table), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	/* Files are stamped by the coarse clock. */
	if (map == MAP_FAILED || clock_gettime(CLOCK_REALTIME_COARSE, &now) < 0)
		return fail_errno(err, "cannot keep a record of the sandbox's own files");
	table = map;
	owner = uid;
	if (table->start_ns == 0)
		table->start_ns = TIME_NS(now);
	return 0;
}

void own_files_use_checks(int checks, const struct flat_plan *plan)
{
	group = checks;
	share_writes_start(&table->shares, plan, checks);
}

static bool is_new(const struct statx *file)
{
	return file->stx_uid == owner &&
	       (!(file->stx_mask & STATX_BTIME) || TIME_NS(file->stx_btime) >= table->start_ns);
}

/* Never 0, and with its last bit free. */
static uint64_t key_of(const struct statx *file)
{
	const uint64_t facts[] = { (uint64_t)file->stx_dev_major << 32 | file->stx_dev_minor,
				   file->stx_ino, (uint64_t)TIME_NS(file->stx_btime) };
	uint64_t key = 0;
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		key = (key ^ facts[i]) * 0x9e3779b97f4a7c15ULL;
		key ^= key >> 32;
	}
	return (key | 1) << 1;
}

static _Atomic uint64_t *opened_slot(uint64_t key)
{
	return &table->opened[(key >> 2) % OPENED_SLOTS];
}

/* KEY's slot, or else a free one, or NULL. None is ever freed, so a file stays disowned. */
static _Atomic uint64_t *match_slot(uint64_t key)
{
	for (uint64_t i = 0; i < MATCH_PROBES; i++) {
		_Atomic uint64_t *slot = &table->matches[((key >> 2) + i) % MATCH_SLOTS];
		uint64_t held = *slot;
		if (held == 0 || (held & ~(uint64_t)DISOWNED) == key)
			return slot;
	}
	return NULL;
}

bool own_files_note_open(const struct statx *file)
{
	uint64_t key = key_of(file);
	return file->stx_size == 0 && is_new(file) && atomic_exchange(opened_slot(key), key) != key;
}

/* In a share, the owner's new file is the account's too, and at first as empty. The sandbox cannot
 * fill one before it has been claimed. */
static bool stays_empty(const struct statx *file, const char *path)
{
	struct statx later;
	long long left_ns = TIME_NS(file->stx_btime) + FILL_NS - clock_real_ns();
	if (left_ns > 0 && left_ns <= FILL_NS)
		(void)usleep((useconds_t)(left_ns / 1000));
	return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, OWN_FILES_STATX, &later) == 0 &&
	       later.stx_size == 0 && key_of(&later) == key_of(file);
}

bool own_files_claim(const struct statx *file, const char *path)
{
	bool shared = share_writes_cover(path);
	/* Nothing tells who has made one of these in a share. */
	if (shared && !S_ISREG(file->stx_mode) && !S_ISDIR(file->stx_mode))
		return false;
	/* Sockets come and go, and would fill the record. */
	if (!is_new(file) || S_ISSOCK(file->stx_mode))
		return file->stx_uid == owner && S_ISSOCK(file->stx_mode);
	uint64_t key = key_of(file);
	uint64_t held = 0;
	_Atomic uint64_t *slot = match_slot(key);
	if (!slot || *slot != 0)
		return slot && *slot == key;
	if (S_ISREG(file->stx_mode) && group >= 0 &&
	    ((file->stx_size > 0 && *opened_slot(key) != key) ||
	     fanotify_mark(group, FAN_MARK_ADD | FAN_MARK_DONT_FOLLOW, FAN_MODIFY, AT_FDCWD, path) <
		     0))
		return false;
	if (shared && S_ISREG(file->stx_mode) && *opened_slot(key) != key &&
	    !stays_empty(file, path))
		return *slot == key;
	return atomic_compare_exchange_strong(slot, &held, key) || held == key;
}

/* In a share only the sandbox's open makes an empty file its own: the owner's editor may fill one
 * minutes later. The kernel reports the name before that open. */
static bool await_claim(const struct statx *file)
{
	uint64_t key = key_of(file);
	uint64_t held = 0;
	_Atomic uint64_t *slot = match_slot(key);
	long long left_ns = TIME_NS(file->stx_btime) + OPEN_NS - clock_real_ns();
	for (long long due_ms = clock_now_ms() + MIN(left_ns, OPEN_NS) / 1000000;
	     slot && *slot == 0 && clock_now_ms() < due_ms;)
		(void)usleep(POLL_US);
	if (slot && *slot == 0)
		(void)share_writes_catch_up();
	return slot && !atomic_compare_exchange_strong(slot, &held, key | DISOWNED) && held == key;
}

bool own_files_claim_path(const char *path)
{
	struct statx file;
	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, OWN_FILES_STATX, &file) < 0)
		return false;
	if (!share_writes_cover(path))
		return own_files_claim(&file, path);
	if (S_ISSOCK(file.stx_mode))
		return own_sockets_have(path);
	bool undecided = S_ISREG(file.stx_mode) && file.stx_size == 0 && is_new(&file) &&
			 *opened_slot(key_of(&file)) != key_of(&file);
	return undecided ? await_claim(&file) : own_files_claim(&file, path);
}

bool own_files_has_path(const char *path)
{
	struct statx file;
	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, OWN_FILES_STATX, &file) < 0 ||
	    !is_new(&file))
		return false;
	const _Atomic uint64_t *slot = match_slot(key_of(&file));
	return slot && *slot == key_of(&file);
}

void own_files_disown(const struct statx *file)
{
	_Atomic uint64_t *slot = match_slot(key_of(file));
	if (slot)
		*slot = key_of(file) | DISOWNED;
}

void own_files_check_again(const char *path)
{
	/* Fails for a file that has no such mark. */
	(void)fanotify_mark(group, FAN_MARK_REMOVE | FAN_MARK_IGNORED_MASK | FAN_MARK_DONT_FOLLOW,
			    FAN_OPEN_PERM, AT_FDCWD, path);
}
