#include "base/tree.h"

#include "base/listing.h"

#include <fcntl.h>
#include <sys/stat.h>

#define DEPTH_LIMIT 200

static int remove_entry(int parent, const char *name, int depth);

static int remove_entries(DIR *dir, int depth)
{
	for (const struct dirent *entry = NULL; (entry = listing_next(dir));)
		if (remove_entry(dirfd(dir), entry->d_name, depth) < 0)
			return -1;
	return errno == 0 ? 0 : -1;
}

static int open_directory(int parent, const char *name)
{
	/* Builds leave read-only directories. If this fails, so does the next step. */
	(void)!fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW);
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int remove_entry(int parent, const char *name, int depth)
{
	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR && errno != EPERM)
		return -1;
	errno = ELOOP;
	AUTO_CLOSE int fd = depth < DEPTH_LIMIT ? open_directory(parent, name) : -1;
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	if (!dir)
		return -1;
	take_fd(&fd);
	int result = remove_entries(dir, depth + 1);
	int cause = errno;
	closedir(dir);
	errno = cause;
	return result < 0 ? -1 : unlinkat(parent, name, AT_REMOVEDIR);
}

int tree_remove(const char *path, struct error *err)
{
	return remove_entry(AT_FDCWD, path, 0) < 0 ? fail_errno(err, "cannot remove %s", path) : 0;
}
