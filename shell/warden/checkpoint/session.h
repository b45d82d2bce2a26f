/* What checkpoint, diff and undo share: whose store it is, and working on it with that sandbox's
 * rights over files. Root opens the store's directory, and reads nothing in it or in the trees. */
#pragma once

#include "checkpoint/coverage.h"

/* What a step tells its caller. */
struct session_outcome {
	unsigned id;       /* of a checkpoint that it has taken */
	unsigned newest;   /* if it is set, later checkpoints are passed over */
	unsigned restored; /* the id that an undo goes back to */
	size_t to_restore; /* how many changes an undo would put back */
	bool incomplete;   /* it has told of a fault */
};

struct session {
	const char *name; /* the account's; NULL for `warden exec` in the current project */
	struct policy policy;
	bool compares; /* it is a diff or an undo */
	bool restores;
	int dir;
	struct plan **plan;              /* in a step: its coverage's, which it may renew */
	struct session_outcome *outcome; /* shared with the steps */
	string_vec paths;                /* as typed after "--" */
	char working_dir[PATH_MAX];
};

#define AUTO_SESSION __attribute__((cleanup(session_close)))

/* Takes NAME and the paths from the arguments that getopt has left, for which OPTION_END is the
 * index of "--", or ARGC. Returns false if they are not as the usage says. */
bool session_parse(struct session *session, int option_end, int argc, char **argv);

/* The index of "--" in ARGV, or ARGC. */
int session_option_end(int argc, char **argv);

/* SESSION starts zeroed, but for what session_parse fills. Unless CREATE, the store must exist. */
MUST_CHECK int session_open(struct session *session, bool create, struct error *err);
void session_close(struct session *session);

typedef int session_step(const struct session *session, struct coverage *coverage, void *arg,
			 struct error *err);

/* Runs STEP in a child that has only those rights. */
MUST_CHECK int session_run(struct session *session, session_step *step, void *arg,
			   struct error *err);

/* For a step. Finds each tree's checkpoint by WHEN, an id or a time, or NULL for the last that a
 * person took. A time before the first checkpoint gives that one only if LENIENT. Narrows COVERAGE
 * to those trees, and to the session's paths. */
MUST_CHECK int session_find_baselines(const struct session *session, struct store *store,
				      struct coverage *coverage, const char *when, bool lenient,
				      baseline_vec *baselines, struct error *err);

/* Reads a checkpoint's id. */
bool session_parse_id(const char *text, unsigned *id);
