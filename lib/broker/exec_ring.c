#include "broker/exec_ring.h"

#include "base/arena.h"
#include "base/clock.h"
#include "broker/recorder.h"
#include "proto/exec_probe.h"

#include <event2/event.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/mman.h>

/* To wake for each program would slow a build. */
static const struct timeval gathering = { .tv_usec = 20000 };

struct mapping {
	void *start;
	size_t size;
};

struct exec_ring {
	int fds[PROBE_FD_COUNT];
	struct recorder *recorder;
	struct event *ready;
	struct event *gathered;
	struct mapping consumer; /* a page: how far the ring has been read */
	/* A page: how far it has been written. Then the ring twice, so that no event wraps. */
	struct mapping producer;
	struct mapping lost;
	uint64_t lost_before;
};

/* NAMES are the directory's, from the last to the first. */
static void join_names(const char *names, size_t size, bool rooted, char *path)
{
	path = stpcpy(path, !rooted ? "..." : size == 0 ? "/" : "");
	while (size > 0) {
		const char *before = memrchr(names, '\0', size - 1);
		size = before ? (size_t)(before - names) + 1 : 0;
		path = stpcpy(stpcpy(path, "/"), names + size);
	}
}

/* The kernel has put the interpreter, an option of its, and the script's path in the place of the
 * first argument. */
static void skip_interpreter(struct program_run *run)
{
	size_t size = strlen(run->program) + 1;
	for (size_t at = 0; at + size <= run->size;
	     at += strnlen(run->arguments + at, run->size - at) + 1)
		if (memcmp(run->arguments + at, run->program, size) == 0) {
			run->arguments += at;
			run->size -= at;
			return;
		}
}

static void record(struct exec_ring *ring, const struct probe_event *event, size_t size,
		   long long epoch_ns)
{
	char directory[sizeof(event->bytes) + sizeof("...")];
	size_t head = offsetof(struct probe_event, bytes);
	if (size < head || size > sizeof(*event) || event->names_size == 0 ||
	    event->names_size > size - head || event->bytes[event->names_size - 1]) {
		recorder_miss(ring->recorder, 1);
		return;
	}
	long long time_ns = epoch_ns + (long long)event->monotonic_ns;
	size_t program_size = strlen(event->bytes) + 1;
	struct program_run run = { { time_ns / SECOND_NS, time_ns % SECOND_NS },
				   event->bytes,
				   directory,
				   event->bytes + event->names_size,
				   .size = size - head - event->names_size };
	run.cut = run.size < event->arguments_size;
	join_names(event->bytes + program_size, event->names_size - program_size, event->rooted,
		   directory);
	if (event->interpreted)
		skip_interpreter(&run);
	recorder_add(ring->recorder, &run);
}

static long long now_ns(clockid_t clock)
{
	struct timespec now = { 0 };
	(void)clock_gettime(clock, &now);
	return TIME_NS(now);
}

/* Stops at what was there at the start, so that a flood holds up nothing else. */
static void drain(struct exec_ring *ring)
{
	unsigned long *consumed = ring->consumer.start;
	unsigned long end =
		__atomic_load_n((unsigned long *)ring->producer.start, __ATOMIC_ACQUIRE);
	const char *data = (const char *)ring->producer.start + ring->consumer.size;
	long long epoch_ns = now_ns(CLOCK_REALTIME) - now_ns(CLOCK_MONOTONIC);
	for (unsigned long at = *consumed; at < end;) {
		const char *header = data + at % PROBE_RING_SIZE;
		uint32_t size = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
		if (size & BPF_RINGBUF_BUSY_BIT)
			break;
		record(ring, (const void *)(header + BPF_RINGBUF_HDR_SZ), size, epoch_ns);
		at += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7UL;
		__atomic_store_n(consumed, at, __ATOMIC_RELEASE);
	}
	uint64_t lost = __atomic_load_n((uint64_t *)ring->lost.start, __ATOMIC_RELAXED);
	if (lost != ring->lost_before)
		recorder_miss(ring->recorder, (long long)(lost - ring->lost_before));
	ring->lost_before = lost;
}

static void on_gathered(evutil_socket_t fd, short what, void *arg)
{
	(void)fd, (void)what;
	struct exec_ring *ring = arg;
	drain(ring);
	if (event_add(ring->ready, NULL) < 0)
		(void)evtimer_add(ring->gathered, &gathering);
}

static void on_ready(evutil_socket_t fd, short what, void *arg)
{
	if (evtimer_add(((struct exec_ring *)arg)->gathered, &gathering) < 0)
		on_gathered(fd, what, arg);
}

static int map(struct mapping *mapping, int fd, int access, size_t offset, size_t size)
{
	void *start = mmap(NULL, size, access, MAP_SHARED, fd, (off_t)offset);
	if (start == MAP_FAILED)
		return -1;
	*mapping = (struct mapping){ start, size };
	return 0;
}

static int start(struct exec_ring *ring, const struct broker_host *host, struct error *err)
{
	size_t page = (size_t)getpagesize();
	int fd = ring->fds[PROBE_RING];
	if (map(&ring->consumer, fd, PROT_READ | PROT_WRITE, 0, page) < 0 ||
	    map(&ring->producer, fd, PROT_READ, page, page + 2 * (size_t)PROBE_RING_SIZE) < 0 ||
	    map(&ring->lost, ring->fds[PROBE_LOST], PROT_READ, 0, page) < 0)
		return fail_errno(err, "cannot map the probe's ring");
	ring->ready = event_new(host->base, fd, EV_READ, on_ready, ring);
	ring->gathered = evtimer_new(host->base, on_gathered, ring);
	if (!ring->ready || !ring->gathered || event_add(ring->ready, NULL) < 0)
		return fail(err, NO_REMEDY, "cannot watch the probe's ring");
	ring->recorder = recorder_new(host, err);
	return ring->recorder ? 0 : -1;
}

struct exec_ring *exec_ring_new(const struct broker_host *host, int *fds, struct error *err)
{
	struct exec_ring *ring = allocate(sizeof(*ring), err);
	if (!ring)
		return NULL;
	for (size_t i = 0; i < PROBE_FD_COUNT; i++)
		ring->fds[i] = take_fd(&fds[i]);
	if (start(ring, host, err) == 0)
		return ring;
	exec_ring_free(ring);
	return NULL;
}

void exec_ring_free(struct exec_ring *ring)
{
	if (!ring)
		return;
	drop_fd(&ring->fds[PROBE_LINK]);
	if (ring->recorder)
		drain(ring);
	recorder_free(ring->recorder);
	if (ring->ready)
		event_free(ring->ready);
	if (ring->gathered)
		event_free(ring->gathered);
	const struct mapping mappings[] = { ring->consumer, ring->producer, ring->lost };
	for (size_t i = 0; i < ARRAY_SIZE(mappings); i++)
		if (mappings[i].start)
			(void)munmap(mappings[i].start, mappings[i].size);
	for (size_t i = 0; i < PROBE_FD_COUNT; i++)
		drop_fd(&ring->fds[i]);
	free(ring);
}
