/* DNS inside the sandbox. An allowed name gets a synthetic address, and a connection to that
 * address is a request for the name. No query goes any further. */
#pragma once

#include "helper/proxy/proxy.h"

#include <event2/dns.h>

MUST_CHECK int names_start(struct proxy *proxy, struct error *err);

/* Answers the queries on FD, which the result takes over. Returns NULL on failure. */
MUST_CHECK struct evdns_server_port *names_serve(struct proxy *proxy, int fd);

/* If TARGET is a synthetic address that was given out, makes it the name. */
void names_translate(struct proxy *proxy, struct target *target);
