/* Reading a directory. */
#pragma once

#include "base/scope.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>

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

/* False also if DIR cannot be listed. */
static inline bool listing_is_empty(const char *dir)
{
	AUTO_LISTING DIR *listing = opendir(dir);
	int entries = 0;
	errno = 0;
	while (listing && entries <= 2 && readdir(listing))
		entries++;
	return listing && entries <= 2 && errno == 0; /* but for "." and ".." */
}
