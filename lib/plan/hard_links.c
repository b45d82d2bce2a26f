#include "plan/hard_links.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"

#include <string.h>

/* Each level takes a descriptor. */
#define DEPTH_LIMIT 128
#define BYTES_LIMIT (256 << 20)
/* A second change within this time may leave a file's time as it is. */
#define TICK_NS 11000000LL

struct search {
	struct hard_links *links;
	const struct link_search *how;
	size_t bytes;
	char path[PATH_MAX];
};

/* No link crosses into another mount, which may be large and slow. */
static bool is_mount(int dir)
{
#if ON_MACOS
	(void)dir;
	return false;
#else
	struct statx facts;
	return statx(dir, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &facts) == 0 &&
	       facts.stx_attributes & STATX_ATTR_MOUNT_ROOT;
#endif
}

/* By descriptors. It extends the path, and puts that back. */
static int search_dir(struct search *search, int dir, int depth, struct error *err)
{
	struct hard_links *links = search->links;
	char *path = search->path;
	struct stat above;
	struct stat st;
	size_t length = strlen(path);
	AUTO_LISTING DIR *listing = depth < DEPTH_LIMIT ? listing_open(dir) : NULL;
	if (!listing || fstat(dir, &above) < 0 || (depth > 0 && is_mount(dir)))
		return 0;
	for (const struct dirent *entry = NULL; (entry = readdir(listing)); path[length] = '\0') {
		const char *name = entry->d_name;
		if (search->bytes > BYTES_LIMIT || clock_now_ms() > search->how->until_ms)
			return 0;
		if (search->how->before_file &&
		    (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN))
			search->how->before_file(dir, name);
		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
		    fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !(S_ISDIR(st.st_mode) || (S_ISREG(st.st_mode) && st.st_nlink > 1)) ||
		    text_format(path + length, PATH_MAX - length, "/%s", name) < 0)
			continue;
		if (S_ISDIR(st.st_mode)) {
			AUTO_CLOSE int inner = file_open_direct(dir, name, O_PATH | O_DIRECTORY);
			if (search_dir(search, inner, depth + 1, err) < 0)
				return -1;
			continue;
		}
		struct hard_link link = { arena_copy(&links->arena, path, err),
					  st.st_dev,
					  st.st_ino,
					  st.st_nlink,
					  above.st_ino,
					  TIME_NS(st.st_ctim),
					  false };
		search->bytes += strlen(path) + 4 * sizeof(link);
		if (!link.path || vec_add(&links->arena, &links->all, err, link) < 0)
			return -1;
	}
	return 0;
}

static int by_file(const void *left, const void *right)
{
	const struct hard_link *a = left;
	const struct hard_link *b = right;
	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return (a->inode > b->inode) - (a->inode < b->inode);
}

static int by_name(const void *left, const void *right)
{
	const struct hard_link *a = left;
	const struct hard_link *b = right;
	if (!hard_link_is_same_file(a, b))
		return by_file(a, b);
	if (a->dir != b->dir)
		return a->dir < b->dir ? -1 : 1;
	return strcmp(path_name(a->path), path_name(b->path));
}

bool hard_link_is_same_file(const struct hard_link *a, const struct hard_link *b)
{
	return by_file(a, b) == 0;
}

int hard_links_find(const char *tree, const struct link_search *how, struct hard_links *links,
		    struct error *err)
{
	struct search search = { links, how, 0, "" };
	hard_links_free(links);
	text_cut(search.path, sizeof(search.path), "%s", tree);
	AUTO_CLOSE int top = file_open_direct(AT_FDCWD, tree, O_PATH | O_DIRECTORY);
	if (search_dir(&search, top, 0, err) < 0) {
		hard_links_free(links);
		return -1;
	}
	struct hard_link *all = links->all.items;
	size_t count = links->all.count;
	if (count > 1)
		qsort(all, count, sizeof(*all), by_name);
	for (size_t first = 0, end = 0; first < count;) {
		while (end < count && hard_link_is_same_file(&all[first], &all[end]))
			end++;
		for (bool outside = end - first < all[first].names; first < end; first++)
			all[first].outside = outside;
	}
	return 0;
}

int hard_links_confirm(const char *tree, const struct link_search *how, struct hard_links *links,
		       struct error *err)
{
	AUTO_HARD_LINKS struct hard_links again = { 0 };
	bool any = false;
	bool dropped = false;
	VEC_EACH (link, &links->all)
		any |= link->outside;
	if (!any)
		return 0;
	(void)usleep(TICK_NS / 1000);
	if (hard_links_find(tree, how, &again, err) < 0)
		return -1;
	VEC_EACH (link, &links->all) {
		const struct hard_link *same =
			again.all.count == 0 ? NULL
					     : bsearch(link, again.all.items, again.all.count,
						       sizeof(*link), by_file);
		if (link->outside &&
		    !(same && same->outside && same->changed_ns == link->changed_ns)) {
			link->outside = false;
			dropped = true;
		}
	}
	return dropped;
}

/* Whether LINK is still a name of FILE, and in the same directory. */
static bool still_names(const struct hard_link *link, const struct stat *file)
{
	struct stat st;
	AUTO_CLOSE int dir = file_open_parent(link->path, O_PATH);
	return fstat(dir, &st) == 0 && st.st_ino == link->dir &&
	       fstatat(dir, path_name(link->path), &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

/* The sandbox could have one name counted twice, by moving it meanwhile. That changes the file's
 * time, once the tick of its last change is over. */
bool hard_links_are_all(const struct hard_links *links, int fd)
{
	struct stat before;
	struct stat after;
	if (links->all.count == 0 || fstat(fd, &before) < 0)
		return false;
	const struct hard_link key = { .device = before.st_dev, .inode = before.st_ino };
	const struct hard_link *all = links->all.items;
	const struct hard_link *link = bsearch(&key, all, links->all.count, sizeof(key), by_file);
	if (!link)
		return false;
	long long left_ns = TIME_NS(before.st_ctim) + TICK_NS - clock_real_ns();
	if (left_ns > 0)
		(void)usleep((useconds_t)((left_ns < TICK_NS ? left_ns : TICK_NS) / 1000));
	while (link > all && hard_link_is_same_file(link - 1, &key))
		link--;
	nlink_t names = 0;
	for (; link < all + links->all.count && hard_link_is_same_file(link, &key); link++)
		names +=
			(link == all || by_name(link - 1, link) != 0) && still_names(link, &before);
	return fstat(fd, &after) == 0 && names == after.st_nlink &&
	       TIME_NS(after.st_ctim) == TIME_NS(before.st_ctim);
}

void hard_links_free(struct hard_links *links)
{
	arena_free(&links->arena);
	*links = (struct hard_links){ 0 };
}
