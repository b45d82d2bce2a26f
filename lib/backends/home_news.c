#include "backends/home_news.h"

#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/home.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define NAMES_SHOWN 5

typedef __typeof__(((struct home_news *)NULL)->before) entry_vec;

static bool is_among(const string_vec *names, const char *name)
{
	VEC_EACH (each, names)
		if (strcmp(*each, name) == 0)
			return true;
	return false;
}

static bool is_dotted(const char *name)
{
	return strstr(name, "/.");
}

static int add_entry(const struct home_files *files, int dir, const char *way, const char *name,
		     entry_vec *entries, struct error *err)
{
	struct home_entry entry = { .name = arena_format(files->arena, err, "%s/%s", way, name) };
	struct stat st;
	if (!entry.name)
		return -1;
	if (!is_dotted(entry.name) && fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) == 0)
		entry.changed = st.st_ctim;
	return vec_add(files->arena, entries, err, entry);
}

/* A directory that the sandbox has moved or closed has nothing to tell. */
static int list(const struct home_files *files, const char *way, entry_vec *entries,
		struct error *err)
{
	AUTO_CLOSE int fd = file_open_direct(files->dir, way, O_RDONLY | O_DIRECTORY);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return 0;
	take_fd(&fd);
	int result = 0;
	for (const struct dirent *entry; result == 0 && (entry = listing_next(listing));)
		result = add_entry(files, dirfd(listing), way, entry->d_name, entries, err);
	closedir(listing);
	return result;
}

/* A person's files first. */
static int by_name(const void *left_slot, const void *right_slot)
{
	const char *left = ((const struct home_entry *)left_slot)->name;
	const char *right = ((const struct home_entry *)right_slot)->name;
	int order = is_dotted(left) - is_dotted(right);
	return order != 0 ? order : strcmp(left, right);
}

static int list_all(const struct home_news *news, const struct home_files *files,
		    entry_vec *entries, struct error *err)
{
	VEC_EACH (way, &news->ways)
		if (list(files, *way, entries, err) < 0)
			return -1;
	if (entries->count > 0)
		qsort(entries->items, entries->count, sizeof(*entries->items), by_name);
	return 0;
}

int home_news_begin(struct home_news *news, const struct home_files *files,
		    const string_vec *points, struct error *err)
{
	*news = (struct home_news){ .points = points };
	if (vec_add(files->arena, &news->ways, err, HOME_NAME) < 0)
		return -1;
	VEC_EACH (point, points) {
		char way[PATH_MAX];
		text_cut(way, sizeof(way), "%s", *point);
		while (path_within(way, HOME_NAME) && path_cut_name(way) &&
		       !is_among(&news->ways, way)) {
			const char *copy = arena_copy(files->arena, way, err);
			if (!copy || vec_add(files->arena, &news->ways, err, copy) < 0)
				return -1;
		}
	}
	return list_all(news, files, &news->before, err);
}

static bool is_news(const struct home_news *news, const struct home_entry *entry)
{
	const struct home_entry *was =
		news->before.count == 0 ? NULL
					: bsearch(entry, news->before.items, news->before.count,
						  sizeof(*entry), by_name);
	if (!was)
		return true;
	return (was->changed.tv_sec != entry->changed.tv_sec ||
		was->changed.tv_nsec != entry->changed.tv_nsec) &&
	       !is_among(&news->ways, entry->name) && !is_among(news->points, entry->name);
}

int home_news_tell(const struct home_news *news, const struct home_files *files, struct error *err)
{
	entry_vec after = { 0 };
	if (list_all(news, files, &after, err) < 0)
		return -1;
	char names[NAMES_SHOWN * 100] = "";
	size_t count = 0;
	VEC_EACH (entry, &after) {
		size_t used = strlen(names);
		if (is_news(news, entry) && count++ < NAMES_SHOWN)
			text_cut(names + used, sizeof(names) - used, "%s~%.80s", used ? ", " : "",
				 entry->name + strlen(HOME_NAME));
	}
	if (count == 0)
		return 0;
	char more[48] = "";
	if (count > NAMES_SHOWN)
		text_cut(more, sizeof(more), " and %zu more", count - NAMES_SHOWN);
	struct error note;
	(void)fail(&note, NO_REMEDY, "%s%s %s kept in the sandbox's own home, %s/" HOME_NAME, names,
		   more, count == 1 ? "is" : "are", files->path);
	files->tell(&note);
	return 0;
}
