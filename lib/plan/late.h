/* What a plan's `hide` and `read` rules come to for files that appear after it was made. Paths are
 * the host's, and free of links. */
#pragma once

#include "plan/plan.h"

/* A file that a restriction covers, or a socket of the host. */
struct late_match {
	const char *path;
	const struct plan_path *rule; /* without a path */
	bool missing;                 /* set by late_derive, which has then given it no row */
};

typedef VEC(struct late_match) late_match_vec;

/* The rule for a socket of the host. */
extern const struct plan_path late_socket_rule;

/* For a path that the sandbox must neither remove nor rename. */
extern const struct plan_path late_pin_rule;

/* Fills the rest of PLAN->late, and marks the checked trees. Needs precedence applied. */
MUST_CHECK int late_finish(struct plan *plan, struct error *err);

/* PLAN, but with the COUNT MATCHES in the place of those that it found. Only its rows are its own,
 * and they are in OUT->arena, which the caller must free in any case. */
MUST_CHECK int late_derive(const struct plan *plan, struct late_match *matches, size_t count,
			   struct plan *out, struct error *err);

/* In these, BARE is a plan that was derived with no matches; for a path that does not exist, any
 * will do. */

/* The strictest rule that takes something from PATH, or NULL. *LENGTH is how much of PATH it
 * matches: all of it, or a directory above. */
const struct plan_path *late_find(const struct plan *bare, const char *path, size_t *length);

/* Whether the sandbox may write PATH, and no rule takes anything from it. Any plan will do. */
bool late_is_writable(const struct plan *plan, const char *path);

/* Whether a `hide` rule matches PATH itself, whatever is mounted there. Any plan will do. */
bool late_hides_name(const struct plan *plan, const char *path);

/* Whether the sandbox could reach a socket at PATH, and policy does not list it. */
bool late_exposes_socket(const struct plan *bare, const char *path);

enum late_interest {
	LATE_NONE,
	LATE_SOCKETS,
	LATE_RULES, /* and perhaps sockets */
};

/* What may appear in the directory DIR, or beneath it. */
enum late_interest late_interest(const struct plan *bare, const char *dir);
