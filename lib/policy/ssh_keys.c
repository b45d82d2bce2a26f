/* The key that names private ssh keys. */
#include "policy/keys.h"

const struct policy_key ssh_keys_keys[] = {
	{ "ssh_keys", KEY_LIST, .check = key_check_path },
	{ 0 },
};
