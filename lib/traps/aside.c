/* The only changes that are made to a project. None of them deletes any content. */
#include "traps/inspector.h"

#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>

#if ON_MACOS
#define renameat2 renameatx_np
#define RENAME_NOREPLACE RENAME_EXCL
#define RENAME_EXCHANGE RENAME_SWAP
#endif

#define NUMBERED_NAMES 9
#define ATTEMPTS 16

struct aside_name {
	char text[NAME_MAX + 1];
};

/* The sandbox can take any name that it can foresee. */
static struct aside_name aside_name(const struct item *item, const char *prefix, int attempt)
{
	struct aside_name name;
	unsigned long long number = (unsigned)attempt;
	if (attempt > NUMBERED_NAMES)
		(void)!getentropy(&number, sizeof(number));
	if (attempt == 1)
		text_cut(name.text, sizeof(name.text), "%s%.200s" ASIDE_SUFFIX, prefix, item->name);
	else
		text_cut(name.text, sizeof(name.text), "%s%.200s" ASIDE_SUFFIX "-%llx", prefix,
			 item->name, number);
	return name;
}

/* NFS, for one, takes no flags. */
static int rename_to_new(int dir, const char *from, const char *to)
{
	struct stat st;
	if (renameat2(dir, from, dir, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EINVAL && errno != ENOTSUP)
		return -1;
	if (fstatat(dir, to, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return renameat(dir, from, dir, to);
	errno = EEXIST;
	return -1;
}

/* Returns whether a change that has failed in ITEM's directory is worth another attempt. */
static bool may_retry(struct inspector *inspector, const struct item *item)
{
	if (errno != EACCES)
		return errno == EEXIST;
	char above[PATH_MAX];
	text_cut(above, sizeof(above), "%s", item->path);
	path_cut_name(above);
	AUTO_CLOSE int dir = unlock_open(&inspector->unlocked, above, true);
	return dir >= 0;
}

static void tell(const struct inspector *inspector, enum notice_kind kind, const struct item *item,
		 const char *kept)
{
	inspector->client.tell(inspector->client.arg, &(struct notice){ kind, item->path, kept });
}

static int rename_aside(struct inspector *inspector, const struct item *item, const char *prefix,
			struct error *err)
{
	for (int failures = 0, attempt = 1; failures < ATTEMPTS; failures++) {
		struct aside_name name = aside_name(item, prefix, attempt);
		if (rename_to_new(item->dir, item->name, name.text) == 0) {
			tell(inspector, NOTICE_ASIDE, item, name.text);
			return 0;
		}
		attempt += errno == EEXIST;
		if (errno == ENOENT)
			return 0;
		if (!may_retry(inspector, item))
			break;
	}
	(void)fail_errno(err, "the sandbox has made %s, which cannot be set aside", item->path);
	return fail_remedy(err, "remove it before you use the project");
}

int item_set_aside(struct inspector *inspector, const struct item *item, struct error *err)
{
	return rename_aside(inspector, item, "", err);
}

int path_set_aside(struct inspector *inspector, const char *path, struct error *err)
{
	AUTO_ITEM struct item item = { .path = path };
	int found = item_open(inspector, &item, err);
	return found <= 0 ? found : item_set_aside(inspector, &item, err);
}

static int create_aside(struct inspector *inspector, const struct item *item, const char *prefix,
			struct aside_name *name)
{
	for (int failures = 0, attempt = 1; failures < ATTEMPTS; failures++) {
		*name = aside_name(item, prefix, attempt);
		int fd = openat(item->dir, name->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				0600);
		attempt += fd < 0 && errno == EEXIST;
		if (fd >= 0 || !may_retry(inspector, item))
			return fd;
	}
	return -1;
}

/* A full disk must not keep it in place. */
static int remove_link(struct inspector *inspector, const struct item *item, struct error *err)
{
	char target[PATH_MAX] = "";
	if (readlinkat(item->dir, item->name, target, sizeof(target) - 1) < 0 &&
	    (errno == ENOENT || errno == EINVAL))
		return 0;
	struct aside_name name;
	AUTO_CLOSE int fd = create_aside(inspector, item, ".", &name);
	if (fd >= 0)
		(void)dprintf(fd, "%s\n", target);
	for (int failures = 0; failures < ATTEMPTS; failures++) {
		if (unlinkat(item->dir, item->name, 0) == 0) {
			tell(inspector, NOTICE_UNLINKED, item, target);
			return 0;
		}
		if (errno == ENOENT || errno == EISDIR)
			return 0;
		if (!may_retry(inspector, item))
			break;
	}
	(void)fail_errno(err, "the sandbox has made the symlink %s, which cannot be removed",
			 item->path);
	return fail_remedy(err, "remove it before you use the project");
}

int item_set_apart(struct inspector *inspector, const struct item *item, struct error *err)
{
	return S_ISLNK(item->mode) ? remove_link(inspector, item, err)
				   : rename_aside(inspector, item, ".", err);
}

/* In one step, so that a git that is running never finds the file missing. */
static bool exchange(const struct item *item, const char *name)
{
	if (renameat2(item->dir, name, item->dir, item->name, RENAME_EXCHANGE) == 0)
		return true;
	char spare[NAME_MAX + 1];
	text_cut(spare, sizeof(spare), "%.250s~", name);
	return rename_to_new(item->dir, name, spare) == 0 &&
	       rename_to_new(item->dir, item->name, name) == 0 &&
	       rename_to_new(item->dir, spare, item->name) == 0;
}

int item_replace(struct inspector *inspector, const struct item *item, const char *text,
		 size_t size, enum notice_kind why, struct error *err)
{
	struct aside_name name;
	AUTO_CLOSE int fd = create_aside(inspector, item, "", &name);
	bool written = fd >= 0 && file_write_all(fd, text, size) == 0 &&
		       fchmod(fd, item->mode & 0666) == 0;
	/* Under the protected name, this close would pass for the host's in a share. */
	drop_fd(&fd);
	if (!written || !exchange(item, name.text))
		return item_set_aside(inspector, item, err);
	tell(inspector, why, item, name.text);
	/* No call of the sandbox has made the new file, so it would pass for the host's. */
	AUTO_ITEM struct item made = { .path = item->path };
	int found = item_open(inspector, &made, err);
	return found <= 0 ? found
			  : records_put(&inspector->records, made.path, &made.identity,
					STANDING_OWN, err);
}

void item_clear_set_id(const struct inspector *inspector, const struct item *item)
{
	if (fchmodat(item->dir, item->name, item->mode & ACCESSPERMS, AT_SYMLINK_NOFOLLOW) < 0) {
		/* Someone else's file loses them to any write, even one that changes nothing. */
		struct stat st;
		AUTO_CLOSE int fd = file_open_direct(item->dir, item->name, O_WRONLY);
		if (fd < 0 || fstat(fd, &st) < 0 || ftruncate(fd, st.st_size) < 0 ||
		    fstat(fd, &st) < 0 || st.st_mode & (S_ISUID | S_ISGID))
			return;
	}
	tell(inspector, NOTICE_SET_ID, item, "");
}
