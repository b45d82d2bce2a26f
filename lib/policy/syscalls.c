/* The keys of the syscall filter. */
#include "policy/syscalls.h"

#include "policy/keys.h"
#include "sys/text.h"

#include <ctype.h>
#include <seccomp.h>
#include <string.h>

/* Calls that libseccomp 2.5.0 does not know. All architectures number them alike. */
#define FIRST_RECENT 440
static const char *const recent[] = {
	"process_madvise",
	"epoll_pwait2",
	"mount_setattr",
	"quotactl_fd",
	"landlock_create_ruleset",
	"landlock_add_rule",
	"landlock_restrict_self",
	"memfd_secret",
	"process_mrelease",
	"futex_waitv",
	"set_mempolicy_home_node",
	"cachestat",
	"fchmodat2",
	"map_shadow_stack",
	"futex_wake",
	"futex_wait",
	"futex_requeue",
	"statmount",
	"listmount",
	"lsm_get_self_attr",
	"lsm_set_self_attr",
	"lsm_list_modules",
	"mseal",
	"setxattrat",
	"getxattrat",
	"listxattrat",
	"removexattrat",
	"open_tree_attr",
	"file_getattr",
	"file_setattr",
};

/* Without these, a process that has loaded the filter could not hand over its listener, give up
 * root's rights, start the command or end. */
static const char *const essential[] = {
	"sendmsg",    "close",        "write",     "execve",    "exit",
	"exit_group", "rt_sigreturn", "setuid",    "setgid",    "setreuid",
	"setregid",   "setresuid",    "setresgid", "setgroups", "capset",
};

int syscall_number(const char *name)
{
	int number = seccomp_syscall_resolve_name(name);
	for (size_t i = 0; number < 0 && i < ARRAY_SIZE(recent); i++)
		if (strcmp(name, recent[i]) == 0)
			number = FIRST_RECENT + (int)i;
	return number < SYSCALL_LIMIT ? number : __NR_SCMP_ERROR;
}

struct syscall_name syscall_name(int number)
{
	struct syscall_name name;
	AUTO_FREE char *known = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
	if (known)
		text_cut(name.text, sizeof(name.text), "%s", known);
	else if (number >= FIRST_RECENT && number < FIRST_RECENT + (int)ARRAY_SIZE(recent))
		text_cut(name.text, sizeof(name.text), "%s", recent[number - FIRST_RECENT]);
	else
		text_cut(name.text, sizeof(name.text), "%d", number);
	return name;
}

static int check_name(struct setting *value, const struct key_context *context, struct error *err)
{
	char *name = arena_copy(context->arena, value->text, err);
	if (!name)
		return -1;
	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	/* Another architecture's call is accepted, so that one policy serves a mixed fleet. */
	if (syscall_number(name) == __NR_SCMP_ERROR)
		return fail(err, "use a name from syscalls(2)", "\"%s\" is not a system call",
			    value->text);
	value->text = name;
	return 0;
}

static int check_denied(struct setting *value, const struct key_context *context, struct error *err)
{
	if (check_name(value, context, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(essential); i++)
		if (strcmp(value->text, essential[i]) == 0)
			return fail(err, "remove it from syscalls.deny",
				    "nothing could enter the sandbox safely without %s",
				    value->text);
	return 0;
}

static int check_debug(struct setting *value, const struct key_context *context, struct error *err)
{
	const char *consent = getenv("WARDEN_ALLOW_DEBUG");
	if (!value->number ||
	    (context->policy->use == POLICY_EXEC && consent && strcmp(consent, "1") == 0))
		return 0;
	return fail(err, "remove it, or try syscalls.action = \"log\"",
		    "debug turns off the syscall filter, so it works only under `warden exec` with "
		    "WARDEN_ALLOW_DEBUG=1");
}

const struct policy_key syscall_keys[] = {
	{ "debug", KEY_FLAG, .check = check_debug },
	{ "syscalls.action", KEY_TEXT, .fallback = "errno", .choices = "errno, kill, log" },
	{ "syscalls.allow", KEY_LIST, .check = check_name },
	{ "syscalls.deny", KEY_LIST, .tightens = true, .check = check_denied },
	{ "syscalls.nested", KEY_FLAG, .check = NULL },
	{ 0 },
};
