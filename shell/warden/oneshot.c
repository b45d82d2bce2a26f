#include "shell/warden/oneshot.h"

#include "backend/saved.h"
#include "shell/warden/commands.h"

#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>

struct oneshot {
	struct supervisor supervisor;
	struct sandbox *sandbox;
	struct saved *saved;
	struct error err;
};

int oneshot_refuse(const struct error *err)
{
	(void)command_fail(err);
	return EXIT_REFUSED;
}

static void on_broken(void *arg, const struct error *why)
{
	struct oneshot *oneshot = arg;
	oneshot->err = *why;
	event_base_loopbreak(oneshot->supervisor.base);
}

/* A descriptor of Warden's own must not take the place of a closed one, and be handed in. */
static int fill_standard_descriptors(struct error *err)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return fail_errno(err, "cannot open /dev/null");
	return 0;
}

static int run(struct oneshot *oneshot, struct plan *plan, const struct command *command,
	       bool trace)
{
	struct supervisor *supervisor = &oneshot->supervisor;
	struct error *err = &oneshot->err;
	if (fill_standard_descriptors(err) < 0)
		return -1;
	/* A caller that ignores its children would make ours impossible to wait for. */
	if (signal(SIGCHLD, SIG_DFL) == SIG_ERR || !(supervisor->base = event_base_new()))
		return fail_errno(err, "cannot start an event loop");
	supervisor->audit = audit_open(&plan->policy.account, true, err);
	if (!supervisor->audit)
		return -1;
	if (trace)
		audit_trace(supervisor->audit);
	oneshot->sandbox = sandbox_new(plan, supervisor, err);
	if (!oneshot->sandbox ||
	    saved_start(&oneshot->saved, plan, sandbox_spaces(oneshot->sandbox)->root,
			supervisor->base, err) < 0)
		return -1;
	return job_run(oneshot->sandbox, supervisor->base, command, err);
}

void oneshot_run(struct plan *plan, const struct command *command, bool trace)
{
	static struct oneshot oneshot = { .supervisor = { .broken = on_broken, .arg = &oneshot } };
	int status = run(&oneshot, plan, command, trace);
	struct error unsaved;
	if (saved_finish(oneshot.saved, &unsaved) < 0)
		(void)command_fail(&unsaved);
	sandbox_free(oneshot.sandbox);
	audit_close(oneshot.supervisor.audit);
	if (status < 0)
		exit(oneshot_refuse(&oneshot.err));
	job_exit_like(status);
}
