/* The keys of the command guards. */
#include "policy/keys.h"

const struct policy_key command_keys[] = {
	{ "commands", KEY_RECORDS, .unbuilt = true },
	{ 0 },
};
