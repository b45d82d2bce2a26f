/* A descriptor that a libevent loop watches for input, and that is closed with its event. */
#pragma once

#include "base/error.h"

#include <event2/event.h>

/* Calls READY whenever FD can be read. Takes over FD in any case; if that is -1, fails with errno's
 * text, as "cannot WHAT". Returns NULL with ERR filled on failure. */
MUST_CHECK struct event *reader_new(struct event_base *base, int fd, event_callback_fn ready,
				    void *arg, const char *what, struct error *err);

/* Closes the descriptor, and sets *READER to NULL, which it may be already. */
void reader_drop(struct event **reader);
#define AUTO_READER __attribute__((cleanup(reader_drop)))
