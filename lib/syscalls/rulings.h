/* What becomes of each system call. */
#pragma once

#include "os/syscall_numbers.h"
#include "proto/exec_probe.h"
#include "syscalls/names.h"

#include <stddef.h>
#include <stdint.h>

/* Why a call is allowed or refused. */
enum ruling {
	RULING_UNKNOWN, /* as if the kernel lacked it, so that programs fall back */
	RULING_ALLOWED,
	RULING_UNLISTED, /* rarely used, but no known risk */
	RULING_DANGEROUS,
	RULING_PROBED,  /* dangerous, but ordinary programs try it and do without */
	RULING_NESTING, /* allowed by syscalls.nested */
	RULING_TRACING, /* allowed unless the mode is strict */
	RULING_DENIED,  /* by syscalls.deny */
	RULING_SET_ID,  /* it gives a file a set-user-ID or set-group-ID bit */
	RULING_WRITING, /* it makes or opens a name for writing: allowed, but see `awaited` */
	RULING_OPENAT2, /* it may be either, but its flags and mode are in memory */
	RULING_EXEC,    /* it starts a program, which a one-shot sandbox is to record */
	/* Login services make these calls themselves, and Node tries io_uring at every start. So
	 * they neither kill nor are recorded. */
	RULING_ROUTINE,
	RULING_PROTOCOL,
	RULING_LISTENER,
	RULING_COUNT,
};

/* What becomes of a call. */
struct outcome {
	int error; /* 0: it runs */
	bool kills;
	bool recorded;
	char rule[32]; /* for the record */
	bool awaited;  /* it runs once the supervisor has seen it, where there is a listener */
};

/* The kernel ignores the upper half of each argument that is tested, and so must the filter.
 * A zeroed test always holds. */
struct argument_test {
	unsigned index;
	uint32_t mask;
	uint32_t value;
};

/* Where a call is allowed, the first of its rules whose tests all hold has the last word. */
struct argument_rule {
	int call;
	enum ruling ruling;
	struct argument_test tests[2];
};

extern const struct argument_rule argument_rules[];
extern const size_t argument_rule_count;

/* Holds no pointer, so it can go to another process. */
struct syscall_plan {
	struct exec_probe probe; /* first, where root finds it */
	bool off;
	enum ruling rulings[SYSCALL_LIMIT];
	struct outcome outcomes[RULING_COUNT];
};

/* Sets the ruling of each call that Warden knows, before any policy. */
void syscall_set_defaults(enum ruling rulings[SYSCALL_LIMIT]);

/* The ruling on one native call. The compiled filter agrees with it. */
enum ruling syscall_judge(const struct syscall_plan *calls, int number,
			  const unsigned long long arguments[6]);
