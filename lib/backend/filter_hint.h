/* Tells a process why it got no namespace. Its own message would blame the kernel's settings. */
#pragma once

#include "sys/account.h"

#include <linux/seccomp.h>

/* Starts a short-lived process of ACCOUNT's, which is not the caller's child, that names
 * syscalls.nested on the standard error of whoever made CALL and then sends REPLY. Returns false if
 * the caller must send REPLY itself, as when it has no right to that process's descriptors. */
bool filter_hint(const struct account *account, int listener, const struct seccomp_notif *call,
		 const struct seccomp_notif_resp *reply);
