/* What the next start needs in order to clean up after a run that was killed: when that run's
 * sandbox could write, and which protected names were the host's. A run locks its file, and
 * removes it after its last look at the project. */
#pragma once

#include "base/arena.h"
#include "traps/records.h"

#include <stdbool.h>

struct journal_times {
	long long start_ns;
	long long until_ns; /* 0 until the host's names are all listed */
};

/* The first byte of each line; a path and a NUL follow. */
#define JOURNAL_ROOT '='
#define JOURNAL_HOSTS '+'
#define JOURNAL_GONE '-'
/* A root becomes one of these at a later start, which also puts the run's end in its times. */
#define JOURNAL_WAITING '~'
#define JOURNAL_DONE '.'

struct journal {
	int dir; /* the caller's; -1 if there is none, and then nothing is kept */
	int fd;  /* starts as -1 */
	char name[32];
	long long size;
};

/* Each of these fails only by not keeping anything more, since a full disk must not stop a run. */
void run_journal_begin(struct journal *journal, const string_vec *roots);
void run_journal_add(struct journal *journal, char kind, const char *path);
void run_journal_set_times(struct journal *journal, struct journal_times times);

/* With DONE, removes it too. */
void run_journal_close(struct journal *journal, bool done);

struct left_run {
	struct journal_times times;
	char *lines; /* SIZE bytes, and a NUL */
	size_t size;
};

/* Adds the names that were the host's at RUN's end. */
MUST_CHECK int run_journal_read_records(const struct left_run *run, struct records *records,
					struct error *err);

/* Returns 1 to keep the journal, as it has changed RUN; or 0, or -1. */
typedef int run_journal_visit(void *arg, struct left_run *run, struct error *err);

/* Calls VISIT for each journal in DIR whose run has ended and was about PROJECT, or any if that
 * is NULL, and removes it unless that fails or keeps it. With VISIT NULL, only counts. Returns how
 * many there were, or -1. */
MUST_CHECK int run_journal_each_left(int dir, const char *project, run_journal_visit *visit,
				     void *arg, struct error *err);
