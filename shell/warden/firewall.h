/* The host's nftables table, which gives a confined account no network outside its sandbox. All of
 * it needs root. */
#pragma once

#include "base/arena.h"
#include "os/account.h"

#define FIREWALL "the nftables table \"inet warden\""

typedef VEC(uid_t) uid_set;

bool uid_set_has(const uid_set *set, uid_t uid);

/* Does nothing if SET has UID already. */
MUST_CHECK int uid_set_add(struct arena *arena, uid_set *set, uid_t uid, struct error *err);

/* Starts zeroed. */
struct firewall {
	bool exists;
	bool intact; /* it is active, and has Warden's rules and no others */
	uid_set blocked;
	uid_set exempt; /* no rule reads it: it remembers these while policy has a fault */
};

/* Fills TABLE from the kernel, in ARENA. Changes nothing, and so waits for no RCU grace period. */
MUST_CHECK int firewall_read(struct arena *arena, struct firewall *table, struct error *err);

/* Replaces the kernel's table in one step, or deletes it unless TABLE->exists. */
MUST_CHECK int firewall_write(const struct firewall *table, struct error *err);

struct firewall_account {
	struct account account;
	const char *exemption; /* why it keeps its network; or NULL */
};

typedef VEC(struct firewall_account) firewall_account_vec;

/* Fills WANTED with what the table should be, given that it is NOW, and lists the confined
 * ACCOUNTS. NEWCOMER is 0, or the uid of a login: the host may not list that, and the search for
 * the others is then a quick one. Returns 0; or 1 with ERR filled, if a fault may have left
 * something out; or -1. */
MUST_CHECK int firewall_plan(struct arena *arena, const struct firewall *now, uid_t newcomer,
			     struct firewall *wanted, firewall_account_vec *accounts,
			     struct error *err);

/* Brings the table up to date with the accounts and policy. A host without nftables must still
 * work, so a failure is only a warning on standard error. */
void firewall_update_or_warn(void);
