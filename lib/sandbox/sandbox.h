/* A flat plan to a running bubblewrap sandbox, which processes then join. Needs root unless the
 * plan is one-shot. Each plan must last for as long as it is in force or prepared. */
#pragma once

#include "os/cgroup.h"
#include "sandbox/bwrap.h"

struct sandbox;

struct sandbox_owner {
	struct event_base *base;
	struct cgroup *cgroup; /* made before the sandbox, and freed after it */
	/* bwrap_launch, or what stands in for it. */
	int (*launch)(struct bwrap *bwrap, const struct flat_plan *plan, struct error *err);
	/* Called from the loop when the sandbox cannot go on. It must then be ended. */
	void (*broken)(void *arg, const struct error *why);
	void *arg;
	bool *stale; /* is set once the host has changed a landmark of the plan; or NULL */
};

/* A start has three steps, so that the broker can work beside them. After a failure in the second
 * or third, the sandbox can only be freed. */

/* Sets bwrap going. Returns NULL with ERR filled on failure. */
MUST_CHECK struct sandbox *sandbox_new(const struct flat_plan *plan,
				       const struct sandbox_owner *owner, struct error *err);

/* Waits for the namespaces, unless sandbox_init_socket can be read already. */
MUST_CHECK int sandbox_await(struct sandbox *sandbox, struct error *err);
int sandbox_init_socket(const struct sandbox *sandbox);

/* Between those two only: a socket, bound to SSH_AGENT_SOCKET inside, which the caller owns. */
MUST_CHECK int sandbox_agent_socket(const struct sandbox *sandbox, struct error *err);

/* Attaches the plan's paths. Its trust files must have their contents by now. Its checked
 * trees are marked for the fanotify group CHECKS, unless that is -1. Opens go through once the
 * group is closed, so keep it until SANDBOX has been freed. */
MUST_CHECK int sandbox_build(struct sandbox *sandbox, int checks, struct error *err);

const struct spaces *sandbox_spaces(const struct sandbox *sandbox);

/* What a process needs in order to join: see handles.h. SANDBOX keeps the descriptors. */
MUST_CHECK int sandbox_handles(const struct sandbox *sandbox, struct message_fds *handles,
			       struct error *err);

/* How many processes are in it, init aside; or -1. */
long sandbox_count_processes(const struct sandbox *sandbox);

/* A reload has two steps. The first does all that can be undone. Follow it, even after a failure,
 * with one of the next two. If that fails, neither plan is in force and the sandbox must end.
 * The commit takes CHECKS as sandbox_build does, and returns how many processes it had to end. */
MUST_CHECK int sandbox_prepare(struct sandbox *sandbox, const struct flat_plan *next,
			       struct error *err);
MUST_CHECK int sandbox_commit(struct sandbox *sandbox, int checks, struct error *err);
MUST_CHECK int sandbox_abandon(struct sandbox *sandbox, struct error *err);

/* The plan in force has been given other rows, for files that have come or gone. OLD is a copy from
 * before. After a failure the sandbox must end. */
MUST_CHECK int sandbox_amend(struct sandbox *sandbox, const struct flat_plan *old,
			     struct error *err);

/* Asks every process to end, and waits a moment for them to. */
void sandbox_hang_up(struct sandbox *sandbox);

/* Kills all that is in SANDBOX, which may be NULL, and frees it. */
void sandbox_free(struct sandbox *sandbox);
