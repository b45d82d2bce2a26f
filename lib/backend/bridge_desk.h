/* The administrator's side of the bridge: grants, held requests and totals. */
#pragma once

#include "backend/bridge.h"

struct desk;

/* Makes BRIDGE->desk, which desk_free frees also after a failure. */
MUST_CHECK int desk_start(struct bridge *bridge, struct error *err);
void desk_free(struct desk *desk);

/* Reads the account's grants anew. A failure keeps those that were read before. */
MUST_CHECK int desk_read_grants(struct bridge *bridge, struct error *err);

/* Gives the proxy the grants, which the next ORDER_RULES puts in force. */
MUST_CHECK int desk_send_grants(struct bridge *bridge, struct error *err);

/* The proxy has ended, and what it held with it. DESK may be NULL. */
void desk_forget_held(struct desk *desk);
