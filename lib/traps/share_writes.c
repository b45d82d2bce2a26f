#include "traps/share_writes.h"

#include "base/clock.h"

#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/param.h>

/* Of an event in the group's queue, and the most that the reader takes at once. */
#define EVENT_SIZE 24
#define BATCH_LIMIT 64
#define PATIENCE_MS 2000
#define POLL_US 50
#define TAGS 16384
/* A file's time lags the clock by up to this. */
#define TICK_NS 10000000LL
/* By then the watcher has surely dealt with a file's new name. */
#define YOUNG_NS 60000000000LL

/* A file has two slots for each, and counts only if both say so. */
enum fact {
	FACT_WRITTEN,
	FACT_GUARDED,
};

static struct share_writes *writes;
static const struct flat_plan *shared;
static int group = -1;
static atomic_bool reading;
static atomic_size_t handled;

void share_writes_start(struct share_writes *record, const struct flat_plan *plan, int checks)
{
	writes = record;
	shared = plan;
	group = checks;
	if (writes->began_ns == 0 && (plan->shares.count > 0 || plan->one_shot))
		writes->began_ns = clock_real_ns() - TICK_NS;
}

bool share_writes_cover(const char *path)
{
	return shared && flat_plan_share(shared, path);
}

/* Not by its size, which truncate(2) sets without an open. */
bool share_file_is_blank(int fd)
{
	char first = '\0';
	return pread(fd, &first, 1, 0) <= 0 || first == '\0';
}

bool share_writes_have_begun(void)
{
	return writes && writes->began_ns;
}

bool share_writes_know(const struct identity *file)
{
	return share_writes_have_begun() && file->born_ns >= writes->began_ns;
}

bool share_writes_may_make(int fd, const struct identity *file)
{
	return share_writes_know(file) && share_file_is_blank(fd);
}

static struct share_slot *slot_of(const struct identity *file, enum fact fact, unsigned which,
				  long long *tag)
{
	const uint64_t facts[] = { (uint64_t)file->device, file->inode, (uint64_t)file->born_ns };
	uint64_t key = which;
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		key = (key ^ facts[i]) * 0x9e3779b97f4a7c15ULL;
		key ^= key >> 32;
	}
	*tag = (long long)(key / SHARE_WRITES_SLOTS % TAGS);
	return &writes->slots[fact][key % SHARE_WRITES_SLOTS];
}

/* No time ever goes back, though the clock may. */
static void note(const struct identity *file, enum fact fact)
{
	long long now_ns = MAX(clock_real_ns(), file->born_ns);
	for (unsigned which = 0; writes && which < 2; which++) {
		long long tag = 0;
		struct share_slot *slot = slot_of(file, fact, which, &tag);
		long long last = slot->last;
		do {
			long long others = slot->others;
			while (last % TAGS != tag && others < last &&
			       !atomic_compare_exchange_weak(&slot->others, &others, last))
				continue;
		} while (!atomic_compare_exchange_weak(
			&slot->last, &last, (MAX(now_ns, last) / TAGS + 1) * TAGS + tag));
	}
}

void share_writes_note(const struct identity *file)
{
	note(file, FACT_WRITTEN);
}

void share_writes_guard(const struct identity *file)
{
	note(file, FACT_GUARDED);
}

void share_writes_begin_batch(void)
{
	reading = true;
}

void share_writes_end_batch(size_t count)
{
	handled += count;
	reading = false;
}

/* A busy queue may never be empty, so the events are counted too. */
bool share_writes_catch_up(void)
{
	size_t enough = SIZE_MAX;
	for (long long due_ms = clock_now_ms() + PATIENCE_MS; clock_now_ms() <= due_ms;
	     (void)usleep(POLL_US)) {
		int queued = 0;
		if (ioctl(group, FIONREAD, &queued) < 0)
			return false;
		if ((queued == 0 && !reading) || handled >= enough)
			return true;
		if (enough == SIZE_MAX)
			enough = handled + BATCH_LIMIT + (size_t)queued / EVENT_SIZE;
	}
	return false;
}

static bool is_noted(const struct identity *file, enum fact fact, long long since_ns)
{
	for (unsigned which = 0; which < 2; which++) {
		long long tag = 0;
		const struct share_slot *slot = slot_of(file, fact, which, &tag);
		/* In the opposite order to the writer's. */
		long long last = slot->last;
		if (!(last % TAGS == tag && last >= since_ns) && slot->others < since_ns)
			return false;
	}
	return true;
}

/* The kernel queues a close for this group before it does for inotify. */
bool share_writes_since(const struct identity *file, long long since_ns)
{
	return !writes || is_noted(file, FACT_WRITTEN, since_ns) || !share_writes_catch_up() ||
	       is_noted(file, FACT_WRITTEN, since_ns);
}

bool share_writes_made(const struct identity *file)
{
	return share_writes_know(file) && is_noted(file, FACT_WRITTEN, file->born_ns);
}

bool share_writes_is_guarded(const struct identity *file)
{
	return writes && is_noted(file, FACT_GUARDED, MAX(file->born_ns, 1));
}

bool share_writes_guards(const struct identity *file)
{
	bool young = share_writes_know(file) && clock_real_ns() - file->changed_ns < YOUNG_NS;
	return !share_writes_made(file) && (young || share_writes_is_guarded(file));
}
