#include "shell/warden/oneshot.h"

#include "backend/filter.h"
#include "backend/sandbox.h"
#include "backend/saved.h"
#include "shell/warden/commands.h"

#include <event2/event.h>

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

static int adopt_listener(void *sandbox, int listener, struct error *err)
{
	return filter_watch(sandbox_filter(sandbox), listener, err);
}

static int run(struct oneshot *oneshot, struct plan *plan, const struct command *command,
	       bool trace)
{
	struct supervisor *supervisor = &oneshot->supervisor;
	struct error *err = &oneshot->err;
	if (job_prepare_caller(err) < 0)
		return -1;
	supervisor->base = event_base_new();
	if (!supervisor->base)
		return fail_errno(err, "cannot start an event loop");
	supervisor->audit = audit_new(&plan->policy.account, true, err);
	if (!supervisor->audit)
		return -1;
	if (trace)
		audit_trace(supervisor->audit);
	oneshot->sandbox = sandbox_new(plan, supervisor, err);
	if (!oneshot->sandbox ||
	    saved_start(&oneshot->saved, plan, sandbox_spaces(oneshot->sandbox)->root,
			supervisor->base, err) < 0)
		return -1;
	struct message_fds handles;
	struct venue venue = { &plan->policy.account, &handles,
			       sandbox_spaces(oneshot->sandbox)->user, adopt_listener,
			       oneshot->sandbox };
	return sandbox_handles(oneshot->sandbox, &handles, err) < 0
		       ? -1
		       : job_run(&venue, supervisor->base, command, err);
}

void oneshot_run(struct plan *plan, const struct command *command, bool trace)
{
	static struct oneshot oneshot = { .supervisor = { .broken = on_broken, .arg = &oneshot } };
	int status = run(&oneshot, plan, command, trace);
	struct error unsaved;
	if (saved_finish(oneshot.saved, &unsaved) < 0)
		(void)command_fail(&unsaved);
	sandbox_free(oneshot.sandbox);
	audit_free(oneshot.supervisor.audit);
	if (status < 0)
		exit(oneshot_refuse(&oneshot.err));
	job_exit_like(status);
}
