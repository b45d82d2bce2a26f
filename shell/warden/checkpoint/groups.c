#include "shell/warden/checkpoint/groups.h"

#include "base/file.h"
#include "base/message.h"
#include "base/worker.h"
#include "os/privileges.h"

#include <grp.h>
#include <sys/stat.h>

struct request {
	gid_t gid;
	mode_t mode;
};

struct errand {
	struct request request;
	uid_t uid;
	int fd;
};

static struct worker server;

static bool owner_has(const char *share, gid_t gid)
{
	static gid_t groups[NGROUPS_MAX];
	int count = NGROUPS_MAX;
	struct account owner;
	struct error ignored;
	struct stat st;
	AUTO_CLOSE int top = file_open_direct(AT_FDCWD, share, O_PATH | O_DIRECTORY);
	if (top < 0 || fstat(top, &st) < 0 || account_by_uid(st.st_uid, &owner, &ignored) < 0 ||
	    getgrouplist(owner.name, owner.gid, groups, &count) < 0)
		return false;
	/* In the share, the number of the primary group means the account's. */
	while (count-- > 0)
		if (groups[count] == gid && gid != owner.gid && gid != 0)
			return true;
	return false;
}

/* With the account's uid, so only a file that is the account's in its mount can be changed. */
static int give(void *arg, struct error *err)
{
	const struct errand *errand = arg;
	struct stat st;
	if (privileges_become(errand->uid, errand->request.gid, err) < 0)
		return -1;
	if (fchown(errand->fd, (uid_t)-1, errand->request.gid) < 0 || fstat(errand->fd, &st) < 0 ||
	    (S_ISDIR(st.st_mode) && fchmod(errand->fd, errand->request.mode & ALLPERMS) < 0))
		return fail_errno(err, "cannot change a file's group");
	return 0;
}

/* The asker sees for itself whether it has worked. */
static int serve(void *arg, struct error *err)
{
	const struct policy *policy = arg;
	struct errand errand = { .uid = policy->account.uid };
	gid_t judged = 0;
	bool allowed = false;
	for (;;) {
		AUTO_FDS struct message_fds fds = { { -1 }, 0 };
		if (message_receive(WORKER_FD, &errand.request, sizeof(errand.request), &fds, -1) <
		    0)
			return 0;
		if (errand.request.gid != judged) {
			judged = errand.request.gid;
			allowed = false;
			VEC_EACH (share, settings_list(&policy->values, "filesystem.share"))
				allowed = allowed || owner_has(share->text, judged);
		}
		errand.fd = fds.fd[0];
		if (allowed)
			(void)!child_run(give, &errand, err);
		if (message_send(WORKER_FD, "", 1, NULL, 0) < 0)
			return 0;
	}
}

int groups_start(const struct policy *policy, struct error *err)
{
	if (geteuid() != 0 || settings_list(&policy->values, "filesystem.share")->count == 0)
		return 0;
	return worker_fork(&server, serve, (void *)policy, -1, err);
}

void groups_give(int fd, gid_t gid, mode_t mode)
{
	const struct request request = { gid, mode };
	char done = 0;
	if (server.pid > 0 && message_send(server.channel, &request, sizeof(request), &fd, 1) == 0)
		(void)!message_receive(server.channel, &done, 1, NULL, -1);
}
