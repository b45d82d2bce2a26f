/* One command in a running sandbox, as a job of the caller's: its signals, stops and terminal. */
#pragma once

#include "backend/sandbox.h"
#include "sys/session.h"

struct command {
	const char *program; /* looked up in PATH unless it has a slash */
	char *const *argv;
	enum environment_rule environment;
	const char *working_dir;
};

/* Runs COMMAND, and BASE's loop until it ends or something else breaks that loop. Returns its wait
 * status, or -1 with ERR filled; ERR is left as it is if the loop was broken. */
MUST_CHECK int job_run(const struct sandbox *sandbox, struct event_base *base,
		       const struct command *command, struct error *err);

/* Ends the caller as the wait status STATUS says that the command ended. */
_Noreturn void job_exit_like(int status);
