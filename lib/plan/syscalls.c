#include "plan/syscalls.h"

#include "base/json_text.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/build.h"
#include "syscalls/probe.h"

#include <string.h>
#include <sys/syscall.h>

/* Here `kills` means: if the action is "kill". */
static const struct outcome usual_outcomes[RULING_COUNT] = {
	[RULING_UNKNOWN] = { .error = ENOSYS },
	[RULING_ALLOWED] = { .error = 0 },
	[RULING_UNLISTED] = { EPERM, .kills = true, .recorded = true, .rule = "syscalls.allow" },
	[RULING_DANGEROUS] = { EPERM, .kills = true, .recorded = true, .rule = "default" },
	[RULING_PROBED] = { EPERM, .recorded = true, .rule = "default" },
	[RULING_NESTING] = { EPERM, .kills = true, .recorded = true, .rule = "syscalls.nested" },
	[RULING_TRACING] = { EPERM, .kills = true, .recorded = true, .rule = "mode" },
	[RULING_DENIED] = { EPERM, .kills = true, .recorded = true, .rule = "syscalls.deny" },
	/* tar and cp try it in good faith. The supervisor carries it out for a directory. */
	[RULING_SET_ID] = { EPERM, .recorded = true, .rule = "syscalls.set_id" },
	[RULING_WRITING] = { .error = 0 },
	/* Nearly every program then falls back to openat. */
	[RULING_OPENAT2] = { .error = ENOSYS },
	[RULING_EXEC] = { .awaited = true },
	[RULING_ROUTINE] = { .error = EPERM },
	/* PAM takes this to mean a kernel without auditing. Given EPERM, it fails the session. */
	[RULING_PROTOCOL] = { .error = EPROTONOSUPPORT },
	/* What the kernel says while Warden's own listener is open. */
	[RULING_LISTENER] = { .error = EBUSY },
};

/* An account's broker has no right to read the call's mode. */
static struct outcome allow_openat2(const struct plan *plan)
{
	return (struct outcome){ .awaited = plan->one_shot };
}

static void set_outcomes(struct outcome *outcomes, const struct plan *plan)
{
	const struct settings *values = &plan->policy.values;
	for (size_t i = 0; i < RULING_COUNT; i++) {
		outcomes[i] = usual_outcomes[i];
		outcomes[i].kills &= settings_is(values, "syscalls.action", "kill");
	}
	if (settings_is(values, "syscalls.action", "log"))
		outcomes[RULING_UNLISTED].error = 0;
	if (settings_number(values, "syscalls.nested")) {
		outcomes[RULING_NESTING] = outcomes[RULING_ALLOWED];
		/* bubblewrap does not fall back. */
		outcomes[RULING_OPENAT2] = allow_openat2(plan);
	}
	/* An account's files are known by their owner. */
	outcomes[RULING_WRITING].awaited =
		plan->one_shot &&
		(plan->traps.roots.count > 0 || (!plan->in_place && plan->projects.count > 0));
	if (settings_number(values, "syscalls.set_id"))
		outcomes[RULING_SET_ID] = outcomes[RULING_WRITING];
	if (!plan->strict)
		outcomes[RULING_TRACING] = outcomes[RULING_ALLOWED];
}

static bool has_argument_rules(int number)
{
	for (size_t i = 0; i < argument_rule_count; i++)
		if (argument_rules[i].call == number)
			return true;
	return false;
}

static bool is_denied(const struct plan *plan, const char *name)
{
	setting_vec denied = *settings_list(&plan->policy.values, "syscalls.deny");
	VEC_EACH (entry, &denied)
		if (strcmp(entry->text, name) == 0)
			return true;
	return false;
}

static int allow_call(struct plan *plan, const struct setting *entry, struct error *err)
{
	struct syscall_plan *calls = plan->syscalls;
	int number = syscall_number(entry->text);
	if (number < 0 || is_denied(plan, entry->text))
		return 0;
	if (number == SYS_openat2) {
		calls->outcomes[RULING_OPENAT2] = allow_openat2(plan);
		return 0;
	}
	enum ruling was = calls->rulings[number];
	calls->rulings[number] = RULING_ALLOWED;

	const char *note = NULL;
	if (has_argument_rules(number))
		note = "changes nothing: the call is allowed, and its arguments are still checked";
	else if (number == SYS_clone3 && calls->outcomes[RULING_NESTING].error)
		note = "lets the sandbox make namespaces, whatever syscalls.nested says";
	else if (was == RULING_DANGEROUS || was == RULING_PROBED || was == RULING_ROUTINE)
		note = "opens a part of the kernel that may lead out of the sandbox";
	return note ? plan_warn(plan, &entry->origin, err, "allowing %s %s", entry->text, note) : 0;
}

static void deny_call(struct syscall_plan *calls, const char *name)
{
	/* A call that is refused anyway keeps its manner: keyctl must not start to kill. */
	int number = syscall_number(name);
	if (number >= 0 && calls->outcomes[calls->rulings[number]].error == 0)
		calls->rulings[number] = RULING_DENIED;
}

static void await_exec(struct syscall_plan *calls, const char *name)
{
	int number = syscall_number(name);
	if (number >= 0 && calls->rulings[number] == RULING_ALLOWED)
		calls->rulings[number] = RULING_EXEC;
}

/* Only a plan that root is to load needs the steps. A fault is the broker's to tell. */
static void plan_probe(const struct plan *plan, const struct setting *asked)
{
	struct exec_probe *probe = &plan->syscalls->probe;
	struct error fault;
	probe->wanted = !asked || asked->number;
	probe->required = asked && asked->number;
	if (!ON_MACOS && probe->wanted && plan->stages && plan->stages->ceiling &&
	    probe_compile(probe, &fault) < 0)
		text_cut(probe->fault, sizeof(probe->fault), "%s", fault.cause);
}

static int plan_programs(struct plan *plan, struct error *err)
{
	struct syscall_plan *calls = plan->syscalls;
	const struct setting *asked = settings_get(&plan->policy.values, "audit.programs");
	if (!plan->one_shot)
		plan_probe(plan, asked);
	if (!asked || !asked->number)
		return 0;
	if (strcmp(policy_backend(&plan->policy), "bubblewrap") != 0)
		return policy_refuse(policy_backend(&plan->policy), "see which programs run",
				     "audit.programs", &asked->origin, err);
	if (!plan->one_shot)
		return 0;
	if (calls->off)
		return fail(err, "turn one of them off",
			    "%s: audit.programs needs the syscall filter, which debug turns off",
			    origin_text(&asked->origin).text);
	await_exec(calls, "execve");
	await_exec(calls, "execveat");
	return 0;
}

int syscall_plan_build(struct plan *plan, struct error *err)
{
	const struct settings *values = &plan->policy.values;
	struct syscall_plan *calls = arena_alloc(&plan->arena, sizeof(*calls), err);
	if (!calls)
		return -1;
	plan->syscalls = calls;
	syscall_set_defaults(calls->rulings);
	set_outcomes(calls->outcomes, plan);
	setting_vec allowed = *settings_list(values, "syscalls.allow");
	setting_vec denied = *settings_list(values, "syscalls.deny");
	VEC_EACH (entry, &allowed)
		if (allow_call(plan, entry, err) < 0)
			return -1;
	VEC_EACH (entry, &denied)
		deny_call(calls, entry->text);

	const struct setting *debug = settings_get(values, "debug");
	calls->off = debug && debug->number;
	if (calls->off &&
	    plan_warn(plan, &debug->origin, err, "debug is on: no syscall filter") < 0)
		return -1;
	return plan_programs(plan, err);
}

static json_t *describe_list(const struct settings *values, const char *key)
{
	json_t *names = json_array();
	setting_vec entries = *settings_list(values, key);
	VEC_EACH (entry, &entries)
		names = json_append(names, json_string(entry->text));
	return names;
}

json_t *syscall_describe(const struct plan *plan)
{
	const struct settings *values = &plan->policy.values;
	const struct syscall_plan *calls = plan->syscalls;
	return json_pack("{sb ss sb sb so so}", "filter", !calls->off, "action",
			 settings_text(values, "syscalls.action"), "nested",
			 calls->outcomes[RULING_NESTING].error == 0, "ptrace",
			 calls->outcomes[calls->rulings[SYS_ptrace]].error == 0, "allow",
			 describe_list(values, "syscalls.allow"), "deny",
			 describe_list(values, "syscalls.deny"));
}
