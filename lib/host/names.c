/* Who makes the names in a share: see traps/share_names.h. */
#include "host/services.h"

#include "base/fanotify.h"
#include "base/file.h"

/* Only a group of root's tells which process has caused an event. */
int service_open_names(struct service_call *call, struct error *err)
{
	struct message_fds *group = &call->services->names;
	message_fds_close(group);
	group->fd[0] = fanotify_init(
		FAN_CLOEXEC | FAN_NONBLOCK | FAN_UNLIMITED_MARKS | FAN_REPORT_DFID_NAME_TARGET, 0);
	group->count = group->fd[0] >= 0;
	if (service_reply(call, fcntl(group->fd[0], F_DUPFD_CLOEXEC, 0)) < 0)
		return fail(err, NO_REMEDY, "cannot make a fanotify group");
	return 0;
}

static int read_events(struct service_call *call, struct error *err)
{
	static char events[MONITOR_NAMES_SIZE];
	const struct message_fds *group = &call->services->names;
	ssize_t size = group->count > 0 ? read(group->fd[0], events, sizeof(events)) : 0;
	return service_reply(call, file_seal(events, size > 0 ? (size_t)size : 0, err));
}

/* Only a child is in the pid namespace. It shows in the sandbox's /proc, with its other ones. */
static int read_inside(struct service_call *call, struct error *err)
{
	for (enum join_fd which = 0; which < JOIN_FILTER; which++)
		if (spaces_enter(call->services->spaces, which, err) < 0)
			return -1;
	return service_in_child(call, read_events, err);
}

int service_read_names(struct service_call *call, struct error *err)
{
	return service_in_child(call, read_inside, err);
}
