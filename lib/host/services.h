/* What a supervisor does for its broker, which lacks the rights. Each request is that of
 * proto/monitor.h, and may be hostile: a service does only what the plan has asked for. */
#pragma once

#include "base/platform.h"
#include "host/spaces.h"
#include "proto/exec_probe.h"
#include "proto/flat_plan.h"
#include "proto/monitor.h"

#if ON_MACOS
#define F_GET_SEALS F_GETFD /* there are none, and no root either */
#endif

/* The output of a secret's command, in a file in memory. */
struct command_output {
	const struct secret_source *source;
	int fd;
};

/* Starts zeroed, but for the first five. */
struct services {
	const struct flat_plan *plan; /* in force, or NULL */
	const struct flat_plan *next; /* being prepared, or NULL */
	const struct spaces *spaces;  /* NULL where the sandbox has none of Warden's making */
	uid_t uid;                    /* the broker's */
	gid_t gid;
	struct message_fds netlink; /* inside: for routes, then for nftables */
	struct message_fds names;   /* the group of MONITOR_OPEN_NAMES */
	struct command_output *outputs;
	size_t output_count;
	/* One of each kind at a time. */
	struct worker secret_command, refresh, ask_command, call, notifier, expiry, log_reader;
	struct worker git_settings;
	struct worker nft; /* `warden firewall`, which the helper starts unasked */
};

struct service_call {
	struct services *services;
	const struct monitor_request *request;
	int fd;                 /* that came with it, for the caller to close; or -1 */
	struct message_fds out; /* for the reply; the caller closes them in any case */
};

/* Returns the request's result, or -1 with errno set. Waits for nothing that may be slow. */
typedef int service(struct service_call *call, struct error *err);

service service_sockets, service_socket_table, service_bind, service_route, service_redirect,
	service_key_dir;
service service_open_secret, service_ask_command, service_chmod, service_hint, service_expire;
service service_notifier, service_copy_log, service_git_settings;
service service_open_names, service_read_names;

/* Starts SOURCE's command as SERVICES->secret_command, for worker_result. It has until DEADLINE_MS
 * of clock_now_ms. service_open_secret then has its output. */
MUST_CHECK int services_run_secret(struct services *services, const struct secret_source *source,
				   long long deadline_ms, struct error *err);

/* For all of a policy's commands together. */
#define SECRET_COMMANDS_TIMEOUT_MS 20000

/* Drops those outputs. */
void services_forget_secrets(struct services *services);

/* Reaps the workers that have ended. */
void services_reap(struct services *services);

/* Ends them all, and forgets the plans and the sandbox. */
void services_stop(struct services *services);

/* Has the kernel report the sandbox's programs, by the probe in the next plan's ceiling, for as
 * long as the descriptors of enum probe_fd are open. It adds those to FDS, which the caller closes
 * in any case. Needs CAP_SYS_ADMIN. Returns -1 with errno set on failure, and also if there is no
 * probe. */
MUST_CHECK int probe_load(const struct services *services, struct message_fds *fds);

/* For the services. */

/* The plan that is being prepared, or else the one in force. */
const struct flat_plan *services_plan(const struct services *services);

/* Hands FD over as CALL's reply, and returns 0; or returns -1 if FD is -1. */
MUST_CHECK int service_reply(struct service_call *call, int fd);

/* Ends WORKER, starts it anew with worker_fork, and adds its channel to CALL's reply. */
MUST_CHECK int service_fork(struct service_call *call, struct worker *worker, child_step *step,
			    struct error *err);

/* Ends WORKER, and starts in its place `warden COMMAND FIRST SECOND`. SECOND may be NULL. */
MUST_CHECK int service_start_warden(struct worker *worker, const char *command, const char *first,
				    const char *second, struct error *err);

/* Runs STEP in a child that has rights over the sandbox's namespaces, and waits. What it returns,
 * and the descriptors that it leaves in CALL, come back. */
MUST_CHECK int service_in_child(struct service_call *call, service *step, struct error *err);

/* In a worker: waits until FD, which may be -1, can be read. Fails after TIMEOUT_MS, or once the
 * worker is dismissed; errno is then ETIMEDOUT or ECANCELED. */
MUST_CHECK int service_await(int fd, long long timeout_ms);

/* In a worker: runs ARGV with only VARIABLES, and INPUT unless that is -1, for ten seconds at most.
 * Fails, under NAME, unless it exits with 0. */
MUST_CHECK int service_run_command(const char *name, const char *const *argv,
				   const char *const *variables, int input, struct error *err);

/* In a worker: the wait status of the child PID; or -1 if it had to be killed, with its group. */
int service_reap(pid_t pid, long long deadline_ms);
