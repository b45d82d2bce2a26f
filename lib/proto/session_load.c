/* Whether the caller is inside a sandbox, on any backend. */
#include "proto/session.h"

#include "base/file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>

/* Anyone can set the variable, so the file counts only where a stage would have it. */
static int open_staged(void)
{
	const char *path = getenv(SESSION_VARIABLE);
	if (!path || fnmatch(STAGE_PREFIX "*/files/session", path, FNM_PATHNAME) != 0)
		return -1;
	return file_open_direct(AT_FDCWD, path, O_RDONLY);
}

/* Returns 1 or 0, or -1 with errno set. Seatbelt refuses with EPERM, and permissions with EACCES.
 */
static int is_read_only(int fd)
{
	const char *path = getenv(SESSION_VARIABLE);
	if (ON_MACOS)
		return path && access(path, W_OK) < 0 && errno == EPERM;
	struct statvfs mount;
	if (fstatvfs(fd, &mount) < 0)
		return -1;
	/* gVisor does not give the flag. */
	return mount.f_flag & ST_RDONLY || (!path && access(RUN_DIR, W_OK) < 0 && errno == EROFS);
}

int session_load(struct session *session, struct error *err)
{
	*session = (struct session){ 0 };
	int sealed = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0);
	if (sealed <= 0)
		return sealed == 0 ? 0 : fail_errno(err, "cannot read no_new_privs");
	AUTO_CLOSE int fd = open(SESSION_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	/* On the host the directory is missing, or root's alone. */
	if (fd < 0 && (errno == ENOENT || errno == EACCES) && (fd = open_staged()) < 0)
		return 0;
	int counts = fd < 0 ? -1 : is_read_only(fd);
	if (counts <= 0)
		return counts == 0 ? 0 : fail_errno(err, "cannot open " SESSION_FILE);
	session->records = file_read_fd(fd, SESSION_FILE, SESSION_LIMIT, &session->size, err);
	return session->records ? 1 : -1;
}

void session_free(struct session *session)
{
	drop_ptr(&session->records);
}
