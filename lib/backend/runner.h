/* The process that joins a sandbox for job.c, as a login service would, and is the command's
 * parent. It stays out of the sandbox's sight, and passes on the signals that it is sent. */
#pragma once

#include "backend/job.h"
#include "backend/terminal.h"

#include <signal.h>

struct runner_report {
	enum {
		REPORT_LISTENER, /* with the filter's listener */
		REPORT_STATUS,   /* the command has stopped or ended */
		REPORT_FAILURE,
	} kind;
	int status;
	struct error error;
};

struct runner {
	const struct venue *venue;
	const struct command *command;
	const struct terminal *terminal; /* or NULL */
	sigset_t mask;                   /* for the command */
	int reports;
};

/* Call in a new child, with every signal blocked. */
_Noreturn void runner_main(const struct runner *runner);
