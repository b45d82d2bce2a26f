/* SOCKS5 (RFC 1928): CONNECT, without authentication. */
#pragma once

#include "helper/proxy/client.h"

#define SOCKS_VERSION 5

client_step socks_start;

/* Queues the reply to a request that is nearest to HTTP's STATUS. */
void socks_reply(struct client *client, int status);
