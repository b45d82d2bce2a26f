#include "host/services.h"

#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#define EXIT_POLL_MS 2

const struct flat_plan *services_plan(const struct services *services)
{
	return services->next ? services->next : services->plan;
}

int service_reply(struct service_call *call, int fd)
{
	call->out = (struct message_fds){ { fd }, fd >= 0 };
	return fd < 0 ? -1 : 0;
}

int service_fork(struct service_call *call, struct worker *worker, child_step *step,
		 struct error *err)
{
	worker_dismiss(worker);
	if (worker_fork(worker, step, call, call->fd, err) < 0)
		return -1;
	int fd = fcntl(worker->channel, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? fail_errno(err, "cannot duplicate a socket") : service_reply(call, fd);
}

struct errand {
	struct service_call *call;
	service *step;
	int reply;
};

static int run_errand(void *arg, struct error *err)
{
	const struct errand *errand = arg;
	const struct message_fds *out = &errand->call->out;
	int result = spaces_gain_rights(errand->call->services->spaces, err);
	if (result < 0 || (result = errand->step(errand->call, err)) < 0)
		return -1;
	if (message_send(errand->reply, &result, sizeof(result), out->fd, out->count) < 0)
		return fail_errno(err, "cannot pass on a descriptor");
	return 0;
}

int service_in_child(struct service_call *call, service *step, struct error *err)
{
	AUTO_CLOSE int ours = -1;
	AUTO_CLOSE int theirs = -1;
	int result = 0;
	if (ON_MACOS || !call->services->spaces)
		return fail(err, NO_REMEDY, "the sandbox has no namespaces");
	if (message_pair(&ours, &theirs, err) < 0 ||
	    child_run(run_errand, &(struct errand){ call, step, theirs }, err) < 0)
		return -1;
	if (message_receive(ours, &result, sizeof(result), &call->out, 0) < 0)
		return fail_errno(err, "cannot receive a descriptor");
	return result;
}

int service_await(int fd, long long timeout_ms)
{
	struct pollfd inputs[] = { { WORKER_FD, POLLIN, 0 }, { fd, POLLIN, 0 } };
	long ready = TEMP_FAILURE_RETRY(poll(inputs, 2, timeout_ms > 0 ? (int)timeout_ms : 0));
	errno = ready == 0 ? ETIMEDOUT : ECANCELED;
	return ready > 0 && !inputs[0].revents ? 0 : -1;
}

int service_reap(pid_t pid, long long deadline_ms)
{
	int status = 0;
	while (clock_now_ms() < deadline_ms) {
		if (waitpid(pid, &status, WNOHANG) == pid)
			return status;
		if (service_await(-1, EXIT_POLL_MS) < 0 && errno != ETIMEDOUT)
			break;
	}
	child_kill(&pid);
	return -1;
}

void services_forget_secrets(struct services *services)
{
	worker_dismiss(&services->secret_command);
	while (services->output_count > 0)
		drop_fd(&services->outputs[--services->output_count].fd);
	drop_ptr(&services->outputs);
}

void services_reap(struct services *services)
{
	struct worker *workers[] = { &services->ask_command, &services->call,
				     &services->expiry,      &services->log_reader,
				     &services->refresh,     &services->notifier,
				     &services->nft,         &services->git_settings };
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		if (worker_has_ended(workers[i]))
			worker_stop(workers[i]);
}

void services_stop(struct services *services)
{
	services_forget_secrets(services);
	worker_dismiss(&services->refresh);
	worker_dismiss(&services->ask_command);
	worker_stop(&services->call);
	worker_stop(&services->log_reader);
	worker_dismiss(&services->expiry);
	worker_stop(&services->git_settings);
	message_fds_close(&services->netlink);
	message_fds_close(&services->names);
	*services = (struct services){ .uid = services->uid, .gid = services->gid };
}
