#include "helper/ssh/confine.h"

#include <seccomp.h>
#include <sys/prctl.h>

int confine(struct error *err)
{
	/* A name that this architecture lacks is passed over. */
	static const char *const calls[] = {
		"accept4",  "close",   "exit_group",      "poll", "ppoll",   "ppoll_time64", "recv",
		"recvfrom", "recvmsg", "restart_syscall", "send", "sendmsg", "sendto",
	};
	/* exec turned this on again. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return fail_errno(err, "cannot turn off core dumps");
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	if (!filter)
		return fail_memory(err);
	int code = 0;
	for (size_t i = 0; code == 0 && i < ARRAY_SIZE(calls); i++) {
		int number = seccomp_syscall_resolve_name(calls[i]);
		if (number != __NR_SCMP_ERROR)
			code = seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
	}
	code = code ? code : seccomp_load(filter);
	seccomp_release(filter);
	errno = -code;
	return code ? fail_errno(err, "cannot load the syscall filter") : 0;
}
