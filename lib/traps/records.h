/* What has been decided of the protected names that exist. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

/* Past half of this, all new parts of the sandbox's repositories are set aside. */
#define RECORD_LIMIT 100000

enum standing {
	STANDING_PROTECTED, /* the host's, and read-only in the sandbox */
	STANDING_ACCEPTED,  /* the host's, for as long as it does not change */
	STANDING_HARMLESS,  /* the host's, but the sandbox may write it */
	STANDING_OWN,       /* the sandbox's, and harmless when last read */
};

/* An inode's number is soon used again. */
struct identity {
	dev_t device;
	ino_t inode;
	long long born_ns; /* 0 if the file system does not say */
	long long changed_ns;
};

struct record {
	LIST_ENTRY(record) link;
	const char *path;
	struct identity identity;
	enum standing standing;
	bool gone; /* from PATH */
};

/* Starts zeroed. */
struct records {
	void *by_path;
	LIST_HEAD(, record) all;
	size_t count;
	size_t writable; /* of those, from STANDING_HARMLESS on */
};

bool identity_is_same(const struct identity *one, const struct identity *other);

/* Each returns NULL if there is none. The second searches them all. */
struct record *records_find(const struct records *records, const char *path);
struct record *records_find_file(const struct records *records, const struct identity *identity);

/* Whether what is at PATH now has been made read-only. */
bool records_protect(const struct records *records, const char *path);

/* Whether there is one for PATH, or for anything beneath it. */
bool records_has_within(const struct records *records, const char *path);

/* Adds PATH's record, or replaces it in place. */
MUST_CHECK int records_put(struct records *records, const char *path,
			   const struct identity *identity, enum standing standing,
			   struct error *err);

void records_remove(struct records *records, struct record *record);
void records_free(struct records *records);
