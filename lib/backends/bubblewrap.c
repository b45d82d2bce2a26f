/* The backend bubblewrap: the sandbox that a login joins, made for one command. */
#include "backends/attendants.h"
#include "backends/bwrap_early.h"
#include "plan/limits.h"
#include "plan/own_cgroup.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>

static int render(const struct plan *plan, struct arena *arena, struct rendering *rendering,
		  struct error *err)
{
	return bwrap_command(&plan->flat, arena, &rendering->command, err);
}

static int attach_broker(struct attendants *attendants, const struct sandbox *sandbox,
			 struct error *err)
{
	bool has_keys = false;
	VEC_EACH (source, &attendants->plan->flat.secrets)
		has_keys |= source->use == SECRET_SSH_KEY;
	AUTO_CLOSE int pids = fcntl(sandbox_spaces(sandbox)->ns[JOIN_PID], F_DUPFD_CLOEXEC, 0);
	if (pids < 0)
		return fail_errno(err, "cannot duplicate a descriptor");
	int agent = has_keys ? sandbox_agent_socket(sandbox, err) : -1;
	broker_attach(attendants->broker, take_fd(&pids), agent);
	return has_keys && agent < 0 ? -1 : 0;
}

static int perform(struct attendants *attendants, struct sandbox *sandbox,
		   const struct command *command, struct error *err)
{
	const struct spaces *spaces = sandbox_spaces(sandbox);
	struct message_fds handles;
	/* All that needs no namespace is done while bwrap works. */
	if (attendants_start(attendants, spaces, NULL, err) < 0 ||
	    attendants_watch_project(attendants, err) < 0 || sandbox_await(sandbox, err) < 0 ||
	    attach_broker(attendants, sandbox, err) < 0 || attendants_open(attendants, err) < 0 ||
	    sandbox_build(sandbox, -1, err) < 0 || sandbox_handles(sandbox, &handles, err) < 0)
		return -1;
	struct venue venue = { &attendants->plan->flat.account,
			       &handles,
			       spaces->user,
			       attendants_adopt_listener,
			       .arg = attendants,
			       .process_rlimit = limits_process_rlimit(attendants->plan) };
	return job_run(&venue, attendants->supervisor->base, command, err);
}

static int run(struct plan *plan, const struct command *command,
	       const struct supervisor *supervisor, struct error *err)
{
	struct attendants attendants;
	struct sandbox *sandbox = NULL;
	if (attendants_begin(&attendants, plan, supervisor, err) == 0 &&
	    attendants_limit(&attendants, err) == 0) {
		own_cgroup_locate(plan, attendants.cgroup);
		struct sandbox_owner owner = { supervisor->base,      attendants.cgroup,
					       bwrap_launch_one_shot, attendants_on_broken,
					       &attendants,           NULL };
		attendants.sandbox = sandbox = sandbox_new(&attendants.plan->flat, &owner, err);
	}
	int status = sandbox ? perform(&attendants, sandbox, command, err) : -1;
	sandbox_free(sandbox);
	attendants_stop(&attendants);
	return status;
}

const struct backend bubblewrap_backend = { "bubblewrap", render, run };
