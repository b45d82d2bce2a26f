/* The programs of root's that a broker or a planner may have run. */
#include "host/services.h"

#include "base/clock.h"
#include "base/places.h"
#include "base/text.h"
#include "os/root_files.h"

#include <string.h>
#include <sys/wait.h>

#define COMMAND_TIMEOUT_MS 10000
#define HOST_BYTES "abcdefghijklmnopqrstuvwxyz0123456789._:-[]"

int service_run_command(const char *name, const char *const *argv, const char *const *variables,
			int input, struct error *err)
{
	struct child_program program = { argv, variables, (const int[]){ input, -1, -1 },
					 .fd_count = 3 };
	pid_t pid = child_spawn(&program, err);
	if (pid < 0)
		return -1;
	int status = service_reap(pid, clock_now_ms() + COMMAND_TIMEOUT_MS);
	if (status < 0)
		return fail(err, NO_REMEDY, "%s was killed after %d seconds", name,
			    COMMAND_TIMEOUT_MS / 1000);
	if (WIFSIGNALED(status))
		return fail(err, NO_REMEDY, "%s died of signal %d", name, WTERMSIG(status));
	return status == 0 ? 0
			   : fail(err, NO_REMEDY, "%s exited with %d", name, WEXITSTATUS(status));
}

static bool is_host(const char *text, size_t size)
{
	return memchr(text, '\0', size) && text[0] != '-' && !text[strspn(text, HOST_BYTES)];
}

/* The agent chose the name, so it is passed as a variable: it is in no command line. */
static int tell_of_held(void *arg, struct error *err)
{
	const struct service_call *call = arg;
	const struct flat_plan *plan = call->services->plan;
	const struct target *target = &call->request->held.target;
	const char *rule = call->request->held.rule;
	if (!plan || !plan->ask_command || !is_host(target->host, sizeof(target->host)) ||
	    !is_host(rule, sizeof(call->request->held.rule)))
		return fail(err, NO_REMEDY, "there is no network.ask_command for that name");
	char lines[4][2 * HOST_NAME_SIZE];
	text_cut(lines[0], sizeof(*lines), "WARDEN_ACCOUNT=%s", plan->account.name);
	text_cut(lines[1], sizeof(*lines), "WARDEN_HOST=%s", target->host);
	text_cut(lines[2], sizeof(*lines), "WARDEN_PORT=%d", target->port);
	text_cut(lines[3], sizeof(*lines), "WARDEN_RULE=%s", rule);
	const char *const variables[] = {
		lines[0], lines[1], lines[2], lines[3], ("PATH=" PROGRAM_DIRS), NULL
	};
	if (root_file_check(plan->ask_command, &plan->account, false, err) < 0)
		return -1;
	const char *const argv[] = { plan->ask_command, NULL };
	return service_run_command("network.ask_command", argv, variables, -1, err);
}

int service_ask_command(struct service_call *call, struct error *err)
{
	return service_fork(call, &call->services->ask_command, tell_of_held, err);
}

int service_start_warden(struct worker *worker, const char *command, const char *first,
			 const char *second, struct error *err)
{
	const char *const argv[] = { (WARDEN_PROGRAM), command, first, second, NULL };
	worker_stop(worker);
	return worker_spawn(worker, &(struct worker_program){ .argv = argv }, err);
}

/* It ends when the broker has closed the channel, and may outlast the services. */
int service_notifier(struct service_call *call, struct error *err)
{
	const struct flat_plan *plan = services_plan(call->services);
	if (!plan || !plan->notify_command)
		return fail(err, NO_REMEDY, "the policy names none");
	struct worker *notifier = &call->services->notifier;
	if (service_start_warden(notifier, "notifier", plan->account.name, plan->notify_command,
				 err) < 0)
		return -1;
	return service_reply(call, take_fd(&notifier->channel));
}

/* The grants are JSON, which the helper does not read. What one run misses is dropped at the next
 * change. */
int service_expire(struct service_call *call, struct error *err)
{
	const char *name = services_plan(call->services)->account.name;
	if (!worker_has_ended(&call->services->expiry))
		return 0;
	return service_start_warden(&call->services->expiry, "expire", name, NULL, err);
}

int service_git_settings(struct service_call *call, struct error *err)
{
	struct worker *reader = &call->services->git_settings;
	if (service_start_warden(reader, "git-settings", call->request->text, NULL, err) < 0)
		return -1;
	return service_reply(call, take_fd(&reader->channel));
}
