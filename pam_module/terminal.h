/* su and runuser pass on their caller's terminal. A process left in the sandbox could then read
 * what that caller types next, and make the terminal answer as if it had been typed. */
#pragma once

#include "pam_module/join.h"

/* Fails if the login's standard streams would be such a terminal, and otherwise makes sure that the
 * login cannot open it as /dev/tty. */
MUST_CHECK int terminal_withhold(const struct login *login, struct error *err);
