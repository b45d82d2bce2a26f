/* warden git-settings QUESTION: answers on WORKER_FD, as plan/git/owners.h has it. Root only finds
 * the user, and reads nothing. */
#include "shell/warden/git_settings.h"

#include "base/file.h"
#include "os/privileges.h"
#include "plan/git/owners.h"
#include "shell/warden/commands.h"
#include "syscalls/confine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int find_uid(const char *who, uid_t *uid, struct error *err)
{
	struct stat st = { .st_uid = (uid_t)strtoul(who, NULL, 10) };
	AUTO_CLOSE int dir = *who == '/' ? file_open_direct(AT_FDCWD, who, O_PATH) : -1;
	if (*who == '/' && (dir < 0 || fstat(dir, &st) < 0))
		return fail_errno(err, "cannot open %s", who);
	*uid = st.st_uid;
	return 0;
}

static int describe(char *who, struct error *err)
{
	struct account owner;
	uid_t uid = 0;
	char *file = strstr(who, GIT_OWNER_FILE_MARK);
	if (file)
		*file++ = '\0';
	if (find_uid(who, &uid, err) < 0)
		return -1;
	/* The account may have chosen that file. */
	if (file && uid == 0)
		return file_seal("", 0, err);
	if (account_by_uid(uid, &owner, err) < 0)
		return errno == ENOENT ? file_seal("", 0, err) : -1;
	if (clearenv() != 0 || chdir("/") < 0)
		return fail_errno(err, "cannot leave root's surroundings");
	if (privileges_leave_root(&owner, err) < 0 ||
	    privileges_take_file_rights(&owner, err) < 0 || syscalls_confine_planner(err) < 0)
		return -1;
	return git_owner_describe(&owner, *who == '/' ? who : NULL, file, err);
}

static int answer(void *who, struct error *err)
{
	struct error said = { 0 };
	AUTO_CLOSE int file = describe(who, &said);
	if (message_send(WORKER_FD, &said, sizeof(said), &file, file >= 0) < 0)
		return fail_errno(err, "cannot answer");
	return 0;
}

int command_git_settings(int argc, char **argv)
{
	struct error err;
	if (argc != 2)
		return command_usage(argv[0]);
	/* Exit handlers may need calls that the filter refuses. */
	_exit(answer(argv[1], &err) < 0 ? command_fail(&err) : EXIT_SUCCESS);
}

static int serve(void *unused, struct error *err)
{
	(void)unused;
	struct monitor_request request;
	while (message_receive(WORKER_FD, &request, sizeof(request), NULL, -1) == 0) {
		request.text[sizeof(request.text) - 1] = '\0';
		if (child_run(answer, request.text, err) < 0)
			return -1;
	}
	return 0;
}

static int ask(void *server, const struct monitor_request *request, int fd, struct message_fds *fds,
	       struct error *err)
{
	(void)fd;
	int channel = ((struct worker *)server)->channel;
	if (request->kind != MONITOR_GIT_SETTINGS)
		return fail(err, NO_REMEDY, "root's rights have been given up");
	if (message_send(channel, request, sizeof(*request), NULL, 0) < 0 ||
	    (fds->fd[0] = fcntl(channel, F_DUPFD_CLOEXEC, 0)) < 0)
		return fail_errno(err, "cannot reach a child process");
	fds->count = 1;
	return 0;
}

const struct monitor *git_settings_serve(struct error *err)
{
	static struct worker server;
	static const struct monitor monitor = { ask, &server };
	return worker_fork(&server, serve, NULL, -1, err) < 0 ? NULL : &monitor;
}
