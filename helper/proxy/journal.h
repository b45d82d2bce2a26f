/* Records on their way to the audit log. The first of a kind goes at once; those that repeat it
 * within a few seconds are counted, and go as one. */
#pragma once

#include "helper/proxy/proxy.h"

MUST_CHECK int journal_start(struct proxy *proxy, struct error *err);

/* The unused bytes of RECORD must be zero. */
void journal_add(struct proxy *proxy, const struct record *record);

/* The same for a record that is only ever sent as a sum. */
void journal_add_bytes(struct proxy *proxy, const struct record *record, uint64_t sent,
		       uint64_t received);

void journal_flush(struct proxy *proxy);

/* Copies TEXT into one of a record's fields, and cuts what does not fit. */
#define RECORD_SET(field, text) record_set(field, sizeof(field), text)
void record_set(char *field, size_t size, const char *text);
