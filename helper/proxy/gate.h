/* The one place where a client is let through or refused, and where that is logged. */
#pragma once

#include "helper/proxy/client.h"

/* Makes TARGET the client's, and goes on with NEXT if it is allowed. Every way in comes here
 * before anything is looked up or dialled. A far socket stays open only if it leads to TARGET. */
enum step gate_admit(struct client *client, const struct target *target, client_step *next);

/* The same for a second name on the way to the target: TLS's server name, or a Host header. */
enum step gate_admit_name(struct client *client, const struct target *name, client_step *next);

/* Either may leave the client waiting for an administrator or for OPA. This ends that wait. */
void gate_forget(struct client *client);

/* Whether the client may dial ADDRESS for its target. */
struct decision gate_decide_address(const struct client *client, const struct address *address);

/* Each logs the refusal and tells the client. */
enum step gate_refuse(struct client *client, const struct decision *decision);
enum step gate_refuse_malformed(struct client *client, const char *cause);
enum step gate_refuse_limit(struct client *client, int status, const char *reason, size_t limit);
/* The same for what a route forbids. RULE names the route. */
enum step gate_refuse_route(struct client *client, const char *rule, const struct error *why);

void gate_record_allowed(struct client *client);
void gate_record_traffic(struct client *client);
void gate_record_failure(struct client *client, const char *cause);

/* Adds the open connections to TALLY. */
void gate_tally(const struct proxy *proxy, struct report *tally);

/* Fills in RECORD's verdict, rule and reason. */
void gate_describe(const struct decision *decision, struct record *record);

/* Resets each connection that new rules or grants do not allow, and wakes those that wait. */
void gate_review(struct proxy *proxy, bool upstream_moved);
