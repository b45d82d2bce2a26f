#include "sys/session.h"

#include "sys/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>

int session_load(struct session *session, struct error *err)
{
	*session = (struct session){ 0 };
	int sealed = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0);
	if (sealed <= 0)
		return sealed == 0 ? 0 : fail_errno(err, "cannot read no_new_privs");
	AUTO_CLOSE int fd = open(SESSION_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	/* On the host the directory is missing, or root's alone. */
	if (fd < 0 && (errno == ENOENT || errno == EACCES))
		return 0;
	struct statvfs mount;
	if (fd < 0 || fstatvfs(fd, &mount) < 0)
		return fail_errno(err, "cannot open " SESSION_FILE);
	if (!(mount.f_flag & ST_RDONLY))
		return 0;
	session->records = file_read_fd(fd, SESSION_FILE, SESSION_LIMIT, &session->size, err);
	return session->records ? 1 : -1;
}

void session_free(struct session *session)
{
	drop_ptr(&session->records);
}

const char *session_value(const struct session *session, const char *kind, const char *previous)
{
	size_t length = strlen(kind);
	const char *record = previous ? previous + strlen(previous) + 1 : session->records;
	for (; record < session->records + session->size; record += strlen(record) + 1)
		if (strncmp(record, kind, length) == 0 && record[length] == '=')
			return record + length + 1;
	return NULL;
}
