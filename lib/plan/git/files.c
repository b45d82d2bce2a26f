#include "plan/git/files.h"

#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "proto/guard_paths.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Bounds the time, memory and mounts that a repository can cost. The unit is one look-up of a
 * path's component, or one byte that is kept. */
#define BUDGET (8 << 20)
#define PATH_COST 256
#define ENTRY_COST 16
#define FILE_BYTES_PER_UNIT 64

int git_spend(struct git_survey *survey, size_t cost)
{
	survey->spent += cost;
	survey->spent_in_all += cost;
	if (survey->spent <= BUDGET)
		return 0;
	return fail(survey->err, NO_REMEDY, "%s has too many parts", survey->project);
}

int git_attempt(struct git_survey *survey, int (*stage)(struct git_survey *survey))
{
	survey->spent = 0;
	if (stage(survey) < 0 && survey->spent <= BUDGET)
		return -1;
	survey->incomplete |= survey->spent > BUDGET;
	if (!survey->incomplete)
		return 0;
	return plan_warn(survey->plan, NULL, survey->err,
			 "the repository at %s is too large to survey, so its git directory is "
			 "read-only; look for an oversized .gitmodules or configuration file, or "
			 "prune its worktrees and branches",
			 survey->project);
}

bool git_is_foreign(const struct git_survey *survey, const char *path)
{
	struct stat st;
	if (lstat(path, &st) < 0)
		return errno != ENOENT;
	return st.st_uid != survey->plan->policy.account.uid;
}

bool git_dir_holds(int dir, const char *name)
{
	struct stat st;
	return fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) == 0;
}

bool git_dir_is_unfinished(int dir, const char *path)
{
	const char *name = path_name(path);
	bool gets_objects = strcasecmp(name, "lfs") == 0 || strcasecmp(name, "annex") == 0;
	bool gets_refs = strcasecmp(name, "logs") == 0;
	if (!gets_objects && !gets_refs && !strcasestr(path, "/refs/remotes/"))
		return false;
	return git_dir_holds(dir, "commondir") ||
	       ((gets_objects || git_dir_holds(dir, "objects")) &&
		(gets_refs || git_dir_holds(dir, "refs")));
}

bool git_dir_counts(int dir, const char *path)
{
	struct stat st;
	if (strcasecmp(path_name(path), ".git") == 0 ||
	    (strcasestr(path, ".git/") && git_dir_is_unfinished(dir, path)) ||
	    (git_dir_holds(dir, "commondir") &&
	     (git_dir_holds(dir, "HEAD") || git_dir_holds(dir, "gitdir"))))
		return true;
	/* A linked worktree's repository needs no HEAD of its own. */
	return git_dir_holds(dir, "objects") && git_dir_holds(dir, "refs") &&
	       (git_dir_holds(dir, "HEAD") || git_dir_holds(dir, "worktrees") ||
		(fstatat(dir, "config", &st, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(st.st_mode)));
}

bool git_dir_is_used(const char *path)
{
	AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return git_dir_counts(dir, path);
}

const char *git_join(struct git_survey *survey, const char *dir, const char *name)
{
	if (git_spend(survey, PATH_COST + strlen(dir) + strlen(name)) < 0)
		return NULL;
	bool absolute = name[0] == '/';
	return arena_format(&survey->plan->arena, survey->err, "%s%s%.*s", absolute ? "" : dir,
			    absolute ? "" : "/", PATH_MAX, name);
}

int git_resolve(struct git_survey *survey, const char *path, struct resolved *found)
{
	if (!path || resolve_path(survey->plan, path, found, survey->err) < 0)
		return -1;
	/* Each link is copied again for every link after it. */
	size_t bytes = 0;
	VEC_EACH (link, &found->links)
		bytes += (strlen(link->path) + strlen(link->target)) * found->links.count;
	return git_spend(survey, found->cost + bytes);
}

int git_find(struct git_survey *survey, const char *dir, const char *name, mode_t type,
	     const char **real)
{
	struct resolved found;
	if (git_resolve(survey, git_join(survey, dir, name), &found) < 0)
		return -1;
	*real = found.presence == PRESENT && (found.mode & S_IFMT) == type ? found.path : NULL;
	return 0;
}

/* Really opening a device could have an effect, and so could reading a file of /proc, all of which
 * claim to be empty. */
static int open_plain(const char *path, struct stat *st)
{
	AUTO_CLOSE int handle = file_open_direct(AT_FDCWD, path, O_PATH);
	if (handle < 0 || fstat(handle, st) < 0 || !S_ISREG(st->st_mode) || st->st_size == 0)
		return -1;
	return open(fd_path(handle).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

char *git_read_direct(struct git_survey *survey, const char *path, size_t limit, struct stat *st)
{
	*st = (struct stat){ 0 };
	AUTO_CLOSE int fd = path ? open_plain(path, st) : -1;
	size_t size = 0;
	AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, path, limit, &size, survey->err);
	survey->incomplete |= fd >= 0 && !text;
	if (git_spend(survey, (fd >= 0 && !text ? limit : size) / FILE_BYTES_PER_UNIT) < 0)
		return NULL;
	if (!text && !(text = strdup("")))
		(void)fail_memory(survey->err);
	while (text && size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r'))
		text[--size] = '\0';
	return take_ptr(&text);
}

char *git_read(struct git_survey *survey, const char *dir, const char *name, size_t limit)
{
	const char *path = NULL;
	struct stat st;
	if (git_find(survey, dir, name, S_IFREG, &path) < 0)
		return NULL;
	return git_read_direct(survey, path, limit, &st);
}

static unsigned char type_of(DIR *listing, const struct dirent *entry)
{
	struct stat st;
	if (entry->d_type == DT_UNKNOWN &&
	    fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0)
		return (unsigned char)IFTODT(st.st_mode);
	return entry->d_type;
}

int git_list(struct git_survey *survey, const char *dir, const char *name, unsigned char type,
	     string_vec *paths)
{
	const char *real = NULL;
	if (git_find(survey, dir, name, S_IFDIR, &real) < 0)
		return -1;
	if (!real)
		return 0;
	AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, real, O_RDONLY | O_DIRECTORY);
	AUTO_LISTING DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (listing)
		take_fd(&fd);
	if (!listing || faccessat(dirfd(listing), ".", X_OK, AT_EACCESS) < 0)
		return git_note(survey, &survey->obeyed, real) < 0 ? -1 : 0;

	for (const struct dirent *entry; (errno = 0, entry = readdir(listing));) {
		if (git_spend(survey, ENTRY_COST) < 0)
			return -1;
		if (type_of(listing, entry) != type || !listing_is_name(entry))
			continue;
		/* Nothing obeys a link that has been set aside. */
		if (type == DT_LNK && strstr(entry->d_name, ASIDE_SUFFIX))
			continue;
		const char *path = git_join(survey, real, entry->d_name);
		/* The planner resolves it again, and has no budget of its own. */
		struct resolved found;
		if (git_resolve(survey, path, &found) < 0 ||
		    vec_add(&survey->plan->arena, paths, survey->err, path) < 0)
			return -1;
	}
	return errno ? fail_errno(survey->err, "cannot list %s", real) : 0;
}

int git_note(struct git_survey *survey, string_vec *paths, const char *path)
{
	VEC_EACH (known, paths)
		if (strcmp(*known, path) == 0)
			return 0;
	return vec_add(&survey->plan->arena, paths, survey->err, path) < 0 ? -1 : 1;
}

int git_add_all(struct git_survey *survey, const string_vec *found, string_vec *paths)
{
	VEC_EACH (path, found)
		if (vec_add(&survey->plan->arena, paths, survey->err, *path) < 0)
			return -1;
	return 0;
}
