/* The syscall filter: what the plan rules, what the compiled program does, and that they agree. */
#include "base/file.h"
#include "plan/syscalls.h"
#include "policy/keys.h"
#include "proto/filter_load.h"
#include "syscalls/compile.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <setjmp.h>
#include <stdarg.h>
#undef fail
#include <cmocka.h>

#define RUNS SECCOMP_RET_ALLOW
#define KILLS SECCOMP_RET_KILL_PROCESS
#define RECORDED(error) (SECCOMP_RET_USER_NOTIF | (error))
#define QUIET(error) (SECCOMP_RET_ERRNO | (error))
#define AWAITED (SECCOMP_RET_USER_NOTIF | FILTER_AWAITED)
#define UPPER (1ULL << 32)

struct choice {
	const char *action;
	const char *allow;
	const char *deny;
	bool nested;
	bool strict;
	bool debug;
	bool set_id;
	bool one_shot;
	bool watched;
};

static void set(struct plan *plan, const char *name, const char *text, long long number)
{
	const struct policy_key *key = syscall_keys;
	while (strcmp(key->name, name) != 0)
		key++;
	struct setting value = { .text = text, .number = number, .origin.file = "test" };
	struct error err;
	if (text)
		assert_int_equal(
			settings_add(&plan->arena, &plan->policy.values, key, &value, &err), 0);
}

static struct plan *plan_for(struct choice choice, struct filter_code *code)
{
	struct plan *plan = calloc(1, sizeof(*plan));
	assert_non_null(plan);
	plan->strict = choice.strict;
	set(plan, "syscalls.action", choice.action ? choice.action : "errno", 0);
	set(plan, "syscalls.allow", choice.allow, 0);
	set(plan, "syscalls.deny", choice.deny, 0);
	set(plan, "syscalls.nested", "", choice.nested);
	plan->one_shot = choice.one_shot || choice.watched;
	plan->traps.roots.count = choice.watched;
	set(plan, "syscalls.set_id", "", choice.set_id);
	set(plan, "debug", "", choice.debug);
	struct error err;
	assert_int_equal(syscall_plan_build(plan, &err), 0);
	assert_int_equal(filter_compile(plan->syscalls, code, &err), 0);
	return plan;
}

/* Runs CODE as the kernel would, so that dangerous calls need not be made. */
static uint32_t interpret(const struct filter_code *code, const struct seccomp_data *call)
{
	uint32_t held = 0;
	for (size_t at = 0; at < code->count; at++) {
		const struct sock_filter *step = &code->steps[at];
		if (step->code == BPF_RET)
			return step->k;
		if (step->code == (BPF_LD | BPF_W | BPF_ABS))
			memcpy(&held, (const char *)call + step->k, sizeof(held));
		else if (step->code == (BPF_ALU | BPF_AND))
			held &= step->k;
		else if (step->code == (BPF_JMP | BPF_JA))
			at += step->k;
		else if (step->code == (BPF_JMP | BPF_JEQ))
			at += held == step->k ? step->jt : step->jf;
		else if (step->code == (BPF_JMP | BPF_JGE))
			at += held >= step->k ? step->jt : step->jf;
		else
			break;
	}
	fail_msg("call %d reaches no return", call->nr);
	return 0;
}

static const struct {
	const char *call;
	unsigned long long arguments[4];
	uint32_t expected;
	struct choice choice;
} cases[] = {
	/* clang-format off */
	{ "read", { 0 }, RUNS, { 0 } },
	{ "fchmodat2", { 0 }, RUNS, { 0 } },
	{ "clone3", { 0 }, QUIET(ENOSYS), { .action = "kill", .nested = true } },
	{ "clone3", { 0 }, QUIET(ENOSYS), { .deny = "clone3" } },
	{ "bpf", { 0 }, RECORDED(EPERM), { 0 } },
	{ "bpf", { 0 }, RECORDED(EPERM), { .action = "log" } },
	{ "bpf", { 0 }, KILLS, { .action = "kill" } },
	{ "bpf", { 0 }, RUNS, { .allow = "bpf" } },
	{ "bpf", { 0 }, RECORDED(EPERM), { .allow = "bpf", .deny = "bpf" } },
	{ "bpf", { 0 }, RUNS, { .debug = true } },
	{ "finit_module", { 0 }, RECORDED(EPERM), { .nested = true } },
	{ "perf_event_open", { 0 }, RECORDED(EPERM), { .action = "kill" } },
	{ "io_uring_setup", { 0 }, QUIET(EPERM), { .action = "kill" } },
	{ "keyctl", { 0 }, QUIET(EPERM), { .action = "kill", .deny = "keyctl" } },
	{ "move_pages", { 0 }, RECORDED(EPERM), { 0 } },
	{ "move_pages", { 0 }, RECORDED(0), { .action = "log" } },
	{ "move_pages", { 0 }, RECORDED(EPERM), { .action = "log", .deny = "move_pages" } },
	{ "uname", { 0 }, RECORDED(EPERM), { .deny = "uname" } },
	{ "ptrace", { 0 }, RUNS, { 0 } },
	{ "ptrace", { 0 }, RECORDED(EPERM), { .deny = "ptrace" } },
	{ "ptrace", { 0 }, RECORDED(EPERM), { .strict = true, .action = "log" } },
	{ "process_vm_readv", { 0 }, RECORDED(EPERM), { .strict = true } },
	{ "mount", { 0 }, RECORDED(EPERM), { .action = "log" } },
	{ "mount", { 0 }, RUNS, { .nested = true } },
	{ "mount", { 0 }, RECORDED(EPERM), { .nested = true, .deny = "mount" } },
	{ "clone", { CLONE_VM | CLONE_THREAD }, RUNS, { 0 } },
	{ "clone", { CLONE_NEWUSER }, RECORDED(EPERM), { .allow = "clone" } },
	{ "clone", { CLONE_NEWUSER }, RUNS, { .nested = true } },
	{ "unshare", { CLONE_FS }, RUNS, { 0 } },
	{ "unshare", { CLONE_NEWTIME }, RECORDED(EPERM), { 0 } },
	{ "ioctl", { 0, TIOCGWINSZ }, RUNS, { 0 } },
	{ "ioctl", { 0, TIOCSTI }, RECORDED(EPERM), { .action = "log", .allow = "ioctl" } },
	{ "ioctl", { 0, TIOCSTI | UPPER }, RECORDED(EPERM), { 0 } },
	{ "ioctl", { 0, TIOCLINUX | UPPER }, RECORDED(EPERM), { 0 } },
	{ "seccomp", { SECCOMP_SET_MODE_FILTER }, RUNS, { 0 } },
	{ "seccomp", { SECCOMP_SET_MODE_FILTER | UPPER, 9 }, QUIET(EBUSY), { .nested = true } },
	{ "personality", { 0x40000 }, RUNS, { 0 } },
	{ "personality", { 0x400000 }, RECORDED(EPERM), { 0 } },
	{ "socket", { AF_INET6 | UPPER, SOCK_STREAM | SOCK_CLOEXEC }, RUNS, { 0 } },
	{ "socket", { AF_INET, SOCK_DGRAM, IPPROTO_ICMP }, RUNS, { 0 } },
	{ "socket", { AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_ICMP }, RECORDED(EPERM), { 0 } },
	{ "socket", { AF_INET, SOCK_PACKET }, RECORDED(EPERM), { 0 } },
	{ "socket", { AF_INET, SOCK_STREAM, IPPROTO_SCTP }, QUIET(EPROTONOSUPPORT), { 0 } },
	{ "socket", { AF_PACKET | UPPER, SOCK_DGRAM }, KILLS, { .action = "kill" } },
	{ "socket", { AF_VSOCK, SOCK_STREAM }, RECORDED(EPERM), { .action = "log" } },
	{ "socket", { AF_ALG, SOCK_SEQPACKET }, RECORDED(EPERM), { 0 } },
	{ "socket", { AF_NETLINK, SOCK_RAW, NETLINK_ROUTE }, RUNS, { 0 } },
	{ "socket", { AF_NETLINK, SOCK_RAW, NETLINK_AUDIT }, QUIET(EPROTONOSUPPORT), { .action = "kill" } },
	{ "openat2", { 0 }, QUIET(ENOSYS), { 0 } },
	{ "openat2", { 0 }, RUNS, { .nested = true } },
	{ "openat2", { 0 }, RUNS, { .allow = "openat2" } },
	{ "openat2", { 0 }, AWAITED, { .nested = true, .one_shot = true } },
	{ "openat2", { 0 }, AWAITED, { .allow = "openat2", .one_shot = true } },
	{ "openat", { 0, 0, O_RDONLY, 06777 }, RUNS, { .watched = true } },
	{ "openat", { 0, 0, O_WRONLY, 06777 }, RUNS, { 0 } },
	{ "openat", { 0, 0, O_WRONLY, 06777 }, AWAITED, { .watched = true } },
	{ "openat", { 0, 0, O_CREAT, 01777 }, AWAITED, { .watched = true } },
	{ "openat", { 0, 0, O_CREAT, 04000 }, RECORDED(EPERM), { .action = "kill" } },
	{ "openat", { 0, 0, O_CREAT, 04000 }, RUNS, { .set_id = true } },
	{ "openat", { 0, 0, O_CREAT, 04000 }, AWAITED, { .set_id = true, .watched = true } },
	{ "openat", { 0, 0, O_TMPFILE | O_RDWR, 02000 | UPPER }, RECORDED(EPERM), { .action = "log" } },
	{ "mknodat", { 0, 0, 04000 }, RECORDED(EPERM), { 0 } },
	{ "fchmod", { 0, 01777 }, RUNS, { .watched = true } },
	{ "fchmod", { 0, 02000 }, RECORDED(EPERM), { .allow = "fchmod" } },
	{ "fchmodat2", { 0, 0, 04000 }, RECORDED(EPERM), { .nested = true } },
	{ "renameat2", { 0 }, RUNS, { 0 } },
	{ "renameat2", { 0 }, AWAITED, { .watched = true } },
	{ "socketpair", { AF_UNIX }, RUNS, { 0 } },
	{ "socketpair", { AF_TIPC }, RECORDED(EPERM), { 0 } },
	/* clang-format on */
};

static void each_case_has_its_outcome(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct filter_code code;
		AUTO_PLAN struct plan *plan = plan_for(cases[i].choice, &code);
		struct seccomp_data call = { .nr = syscall_number(cases[i].call),
					     .arch = NATIVE_ARCH };
		memcpy(call.args, cases[i].arguments, sizeof(cases[i].arguments));
		uint32_t action = interpret(&code, &call);
		if (action != cases[i].expected)
			fail_msg("case %zu, %s: got %#x", i, cases[i].call, action);
	}
}

static void other_abis_reach_nothing(void **state)
{
	(void)state;
	struct filter_code code;
	AUTO_PLAN struct plan *plan = plan_for((struct choice){ .action = "log" }, &code);
	for (int number = 0; number < SYSCALL_LIMIT; number++) {
		struct seccomp_data x32 = { .nr = number | 0x40000000, .arch = NATIVE_ARCH };
		struct seccomp_data i386_call = { .nr = number, .arch = AUDIT_ARCH_I386 };
		struct seccomp_data arm_call = { .nr = number, .arch = AUDIT_ARCH_ARM };
		assert_int_equal(interpret(&code, &x32), QUIET(ENOSYS));
		assert_int_equal(interpret(&code, &i386_call), KILLS);
		assert_int_equal(interpret(&code, &arm_call), KILLS);
	}
}

/* A value that some rule tests for, now and then with one bit changed. */
static unsigned long long draw_argument(unsigned *seed)
{
	const struct argument_rule *rule =
		&argument_rules[(size_t)rand_r(seed) % argument_rule_count];
	unsigned long long value = rule->tests[rand_r(seed) % 2].value;
	return rand_r(seed) % 3 ? value : value ^ (1ULL << rand_r(seed) % 64);
}

static void the_program_agrees_with_the_plan(void **state)
{
	(void)state;
	struct filter_code code;
	AUTO_PLAN struct plan *plan = plan_for((struct choice){ .deny = "uname" }, &code);
	unsigned seed = 1;
	for (int round = 0; round < 100000; round++) {
		struct seccomp_data call = { .nr = round / 2 % (SYSCALL_LIMIT + 8) - 4,
					     .arch = NATIVE_ARCH };
		if (round % 2)
			call.nr = argument_rules[(size_t)round / 2 % argument_rule_count].call;
		for (size_t i = 0; i < 4; i++)
			call.args[i] = draw_argument(&seed);
		const struct outcome *outcome =
			&plan->syscalls
				 ->outcomes[syscall_judge(plan->syscalls, call.nr, call.args)];
		uint32_t action = interpret(&code, &call);
		assert_int_equal(action & SECCOMP_RET_DATA, outcome->error);
		assert_int_equal(action == RECORDED(EPERM), outcome->recorded);
	}
}

/* A misspelt name in the table would quietly leave its call out. */
static void no_current_call_is_forgotten(void **state)
{
	(void)state;
	static const char absent[] =
		" clone3 _sysctl afs_syscall create_module epoll_ctl_old epoll_wait_old "
		"get_kernel_syms getpmsg nfsservctl putpmsg query_module security tuxcall vserver "
		"uretprobe uprobe ";
	enum ruling rulings[SYSCALL_LIMIT] = { 0 };
	syscall_set_defaults(rulings);
	for (int number = 0; number <= syscall_number("file_setattr"); number++) {
		struct syscall_name name = syscall_name(number);
		if (strspn(name.text, "0123456789") > 0)
			continue;
		assert_int_equal(syscall_number(name.text), number);
		if (rulings[number] == RULING_UNKNOWN && !strstr(absent, name.text))
			fail_msg("%s has no ruling", name.text);
	}
}

static bool same_code(const struct filter_code *left, const struct filter_code *right)
{
	return left->count == right->count &&
	       memcmp(left->steps, right->steps, left->count * sizeof(*left->steps)) == 0;
}

static void a_change_of_filter_is_noticed(void **state)
{
	(void)state;
	struct filter_code usual;
	struct filter_code code;
	AUTO_PLAN struct plan *plain = plan_for((struct choice){ 0 }, &usual);
	AUTO_PLAN struct plan *same = plan_for((struct choice){ .allow = "read" }, &code);
	assert_true(same_code(&usual, &code));
	static const struct choice others[] = {
		{ .nested = true }, { .action = "kill" }, { .deny = "uname" }, { .debug = true }
	};
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		AUTO_PLAN struct plan *other = plan_for(others[i], &code);
		assert_false(same_code(&usual, &code));
	}
}

static bool loads_twice(int program)
{
	struct error err;
	int first = -1;
	int second = 0;
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       filter_load(program, &first, &err) == 0 &&
	       filter_load(program, &second, &err) == 0 && second == -1 &&
	       syscall(SYS_uname, NULL) < 0 && errno == EPERM;
}

static void the_kernel_answers_when_the_listener_is_taken(void **state)
{
	(void)state;
	struct filter_code code;
	AUTO_PLAN struct plan *plan = plan_for((struct choice){ .deny = "uname" }, &code);
	AUTO_CLOSE int program = memfd_create("filter", MFD_CLOEXEC);
	assert_int_equal(file_write_all(program, code.steps, code.count * sizeof(*code.steps)), 0);
	pid_t pid = fork();
	if (pid == 0) {
		alarm(60);
		_exit(!loads_twice(program));
	}
	int status = 0;
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_case_has_its_outcome),
		cmocka_unit_test(other_abis_reach_nothing),
		cmocka_unit_test(the_program_agrees_with_the_plan),
		cmocka_unit_test(no_current_call_is_forgotten),
		cmocka_unit_test(a_change_of_filter_is_noticed),
		cmocka_unit_test(the_kernel_answers_when_the_listener_is_taken),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
