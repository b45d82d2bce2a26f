/* The audit log. */
#pragma once

#include "sys/account.h"

struct audit;

enum verdict {
	VERDICT_ALLOW,
	VERDICT_DENY,
};

/* Opens ACCOUNT's log: root's for a standing sandbox, the caller's own for a one-shot one.
 * Returns NULL with ERR filled on failure. */
MUST_CHECK struct audit *audit_open(const struct account *account, bool one_shot,
				    struct error *err);
void audit_close(struct audit *audit);

/* Appends one record. RULE may be NULL. The event's own fields follow as pairs of strings, name
 * then value, up to a NULL name; a NULL value leaves its field out. Values may be hostile. */
MUST_CHECK int audit_record(struct audit *audit, struct error *err, const char *event,
			    enum verdict verdict, const char *rule, ...) __attribute__((sentinel));
