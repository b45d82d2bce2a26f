/* Reading a directory. */
#pragma once

#include "base/scope.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>

#define AUTO_LISTING __attribute__((cleanup(listing_drop)))

static inline void listing_drop(DIR **listing)
{
	int saved = errno;
	if (*listing)
		closedir(*listing);
	errno = saved;
}

/* The caller keeps DIR. Returns NULL with errno set on failure. */
static inline DIR *listing_open(int dir)
{
	AUTO_CLOSE int fd = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (listing)
		take_fd(&fd);
	return listing;
}

/* As a filter for scandir: whether ENTRY is neither "." nor "..". */
static inline int listing_is_name(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The next such entry. Returns NULL at the end, with errno 0, and on failure. */
static inline const struct dirent *listing_next(DIR *listing)
{
	const struct dirent *entry = NULL;
	for (errno = 0; (entry = readdir(listing)) && !listing_is_name(entry);)
		continue;
	return entry;
}

/* False also if DIR cannot be listed. */
static inline bool listing_is_empty(const char *dir)
{
	AUTO_LISTING DIR *listing = opendir(dir);
	return listing && !listing_next(listing) && errno == 0;
}
