#include "pam_module/join.h"

#include "base/file.h"
#include "base/text.h"
#include "login/activate.h"
#include "login/shell_only.h"
#include "os/inherited_fds.h"
#include "os/privileges.h"
#include "pam_module/terminal.h"
#include "proto/filter_load.h"
#include "proto/handles.h"
#include "proto/session.h"

#include <fcntl.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <string.h>

#define JOINED_MARK "pam_warden_joined"

/* su and runuser pass on whatever their caller had open. */
static int restrict_descriptors(const struct login *login, struct error *err)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (inherited_fd_check(fd, err) < 0)
			return -1;
	if (terminal_withhold(login, err) < 0 ||
	    (inherited_fd_is_changeable(STDIN_FILENO, login->account.uid) &&
	     inherited_fd_make_read_only(STDIN_FILENO, err) < 0))
		return -1;
	/* Not closed, because the service needs its own. */
	if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		return fail_errno(err, "cannot keep the caller's descriptors out");
	return 0;
}

/* Follows no link: the account may have planted one, and this is still root. */
static bool enter_directory(const char *path)
{
	AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, path, O_PATH | O_DIRECTORY);
	return fd >= 0 && fchdir(fd) == 0;
}

static int enter_namespaces(const struct login *login, const struct message_fds *fds,
			    struct error *err)
{
	AUTO_FREE char *working_dir = getcwd(NULL, 0);
	if (handles_join_cgroups(fds, JOIN_FD_COUNT, err) < 0 ||
	    handles_enter_namespaces(fds, err) < 0)
		return -1;
	/* setns has moved to the sandbox's "/", which will do if neither of these exists. */
	if (!working_dir || !enter_directory(working_dir))
		enter_directory(login->account.home);
	return 0;
}

/* With no SESSION wsh starts outside, and pam_env may have read a file of the account's. */
static int clean_pam_environment(pam_handle_t *pamh, const struct session *session)
{
	AUTO_FREE char **entries = pam_getenvlist(pamh);
	int result = entries ? 0 : -1;
	for (size_t i = 0; entries && entries[i]; i++) {
		AUTO_FREE char *entry = entries[i];
		if (session && session_keeps_at_login(session, entry))
			continue;
		/* A name alone deletes its variable. */
		entry[strcspn(entry, "=")] = '\0';
		if ((session || is_loader_variable(entry)) &&
		    pam_putenv(pamh, entry) != PAM_SUCCESS)
			result = -1;
	}
	return result;
}

/* cron and `su -s` skip wsh. Services pass on PAM's variables, and su passes on its own too. */
static int set_environment(pam_handle_t *pamh, struct error *err)
{
	size_t size = 0;
	AUTO_FREE char *records = file_read(SESSION_FILE, SESSION_LIMIT, &size, err);
	if (!records)
		return -1;
	const struct session session = { records, size };
	/* Not PATH itself, which cron and sudo would replace, and root's modules would obey. */
	if (clean_pam_environment(pamh, &session) < 0 ||
	    (session_value(&session, SESSION_LOCAL_BIN, NULL) && access(PATH_LIBRARY, R_OK) == 0 &&
	     pam_putenv(pamh, "LD_PRELOAD=" PATH_LIBRARY) != PAM_SUCCESS))
		return fail_memory(err);
	for (const char *set = NULL; (set = session_value(&session, SESSION_SET, set));)
		if (pam_putenv(pamh, set) != PAM_SUCCESS)
			return fail(err, NO_REMEDY, "cannot set the sandbox's variables");
	return session_filter_environment(&session, session_keeps_at_login, err);
}

static int load_filter(int program, int connection, struct error *err)
{
	AUTO_CLOSE int listener = -1;
	if (filter_load(program, &listener, err) < 0)
		return -1;
	if (listener >= 0 && message_send(connection, "", 1, &listener, 1) < 0)
		return fail_errno(err, "cannot hand the syscall filter to warden-helper");
	return 0;
}

/* sshd shows PAM's messages only to a login without a command, so wsh shows it to the others. A
 * login that cannot be told goes on, since the helper has told syslog. */
static void show_notice(const struct login *login, const struct error *notice)
{
	char entry[sizeof(CONTROL_NOTICE_VARIABLE "=") + sizeof(struct error_line)];
	text_cut(entry, sizeof(entry), CONTROL_NOTICE_VARIABLE "=%s", error_line(notice).text);
	if (strcmp(login->service, "sshd") == 0)
		(void)pam_putenv(login->pamh, entry);
	(void)pam_error(login->pamh, "warden: %s", error_line(notice).text);
}

int sandbox_join(const struct login *login, struct error *err)
{
	/* A service may include another that also joins. */
	const void *joined = NULL;
	if (pam_get_data(login->pamh, JOINED_MARK, &joined) == PAM_SUCCESS)
		return 0;

	struct control_request request = { .version = CONTROL_VERSION,
					   .kind = CONTROL_JOIN,
					   .uid = login->account.uid };
	text_cut(request.service, sizeof(request.service), "%s", login->service);
	text_cut(request.detail, sizeof(request.detail), "%s", login->remote_host);
	if (restrict_descriptors(login, err) < 0)
		return -1;
	AUTO_FDS struct message_fds fds = { 0 };
	AUTO_CLOSE int connection = activate_and_ask(login->account.name, &request, &fds, err);
	if (connection < 0)
		return -1;

	const struct error notice = *err;
	bool joins = fds.count > 0 || strcmp(err->cause, CONTROL_NO_JOIN) != 0;
	if (joins && (enter_namespaces(login, &fds, err) < 0 || privileges_seal(err) < 0 ||
		      set_environment(login->pamh, err) < 0 ||
		      load_filter(fds.fd[JOIN_FILTER], connection, err) < 0))
		return -1;
	if ((!joins && clean_pam_environment(login->pamh, NULL) < 0) ||
	    pam_set_data(login->pamh, JOINED_MARK, NULL, NULL) != PAM_SUCCESS)
		return fail_memory(err);
	if (joins && notice.cause[0])
		show_notice(login, &notice);
	return terminal_await_fork(err);
}
