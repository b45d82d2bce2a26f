/* Time, for deadlines and for people. */
#pragma once

#include <time.h>

/* Milliseconds from some moment in the past. Never goes back. */
static inline long long clock_now_ms(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

#define SECOND_NS 1000000000LL

/* A file's time lags the clock by up to a tick. */
#define FILE_TICK_NS 10000000LL

/* Of a struct timespec, or a struct statx_timestamp. */
#define TIME_NS(time) ((time).tv_sec * SECOND_NS + (time).tv_nsec)

/* By the clock that stamps files, which may go back. */
static inline long long clock_real_ns(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	return TIME_NS(now);
}

#define UTC_FORMAT "%Y-%m-%dT%H:%M:%SZ"

/* As 2025-01-31T14:02:11Z. */
struct utc_text {
	char text[32];
};

static inline struct utc_text utc_text(time_t when)
{
	struct utc_text out = { "" };
	struct tm utc;
	if (gmtime_r(&when, &utc))
		strftime(out.text, sizeof(out.text), UTC_FORMAT, &utc);
	return out;
}
