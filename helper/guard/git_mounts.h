/* The plan's table is as the sandbox began. The kernel knows what has been covered since. */
#pragma once

#include "helper/guard/git_query.h"

/* Fills QUERY from the table FILE, with a record for each later mask or read-only mount in a
 * writable tree. On a fault it refuses and exits. */
void git_load_protection(struct git_query *query, const char *file);
