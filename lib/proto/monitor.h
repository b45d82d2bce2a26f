/* What the planner and the broker may ask of root's helper, each on its WORKER_FD, and what the
 * helper tells them. helper/supervisor/requests.c says who may ask what, and when. */
#pragma once

#include "base/message.h"
#include "base/worker.h"
#include "os/account.h"
#include "proto/target.h"

#include <stdint.h>

/* The helper outlives an upgrade, and then starts the new programs. They refuse another version. */
#define MONITOR_VERSION "4"

enum monitor_kind {
	/* From the planner. */
	MONITOR_OPEN_POLICY = 1, /* TEXT: POLICY_FILE, POLICY_DIR or a file in it. Returns it. */
	MONITOR_OPEN_JOURNALS,   /* Returns the directory of traps/journal.h. */
	/* From the planner, with no reply. */
	MONITOR_ONE_SHOT,   /* wsh makes each login's sandbox, so there is no plan. */
	MONITOR_CEILING,    /* With a file, by codec_ceiling. */
	MONITOR_REFINEMENT, /* With a file, by codec_rows. NUMBER: it goes on to watch. */
	MONITOR_BROKEN,     /* DONE's error says why it cannot watch. The sandbox must end. */
	MONITOR_WARN,       /* TEXT, for syslog. */
	MONITOR_RECORD,     /* RECORD, of an event in a project. */
	MONITOR_PROTECT,    /* TEXT, a path of the host to make read-only inside. */
	/* From either, with no reply: the end of the planner's work, or of an order to the broker.
	 * NUMBER is an enum monitor_outcome. After BROKER_PREPARE, with the trust files' contents,
	 * by codec_bytes_list. */
	MONITOR_DONE,
	/* From the broker. */
	MONITOR_SOCKETS,  /* Returns NUMBER of SOCKETS, made inside; the result has a bit for each.
			   */
	MONITOR_BIND,     /* With a socket, to bind to the port NUMBER of loopback. */
	MONITOR_ROUTE,    /* NETLINK, a new address or route inside. */
	MONITOR_REDIRECT, /* NETLINK, a batch for nftables inside. */
	/* NUMBER is an enum secret_use, and TEXT a name. Returns a file. With a file in memory, it
	 * is a refresh, by the plan in force: a command is run again to write there, and a channel
	 * for worker_result is returned instead. */
	MONITOR_OPEN_SECRET,
	MONITOR_KEY_DIR, /* Returns a directory in memory that is mounted nowhere. */
	MONITOR_EXPIRE,  /* Drops from root's file the grants that have expired. */
	/* From the broker. Each returns a channel for worker_result. */
	MONITOR_ASK_COMMAND, /* Runs network.ask_command for HELD. */
	MONITOR_CHMOD,       /* With a filter's listener: carries out CALL, if on a directory. */
	MONITOR_HINT,        /* The same: writes CALL's hint to the caller, and refuses it. */
	/* With a file in memory: adds to it the last MONITOR_LOG_TAIL bytes of the audit log, if
	 * there is one; if NUMBER is set, of the rotated one. */
	MONITOR_COPY_LOG,
	/* From a planner that is to watch, and from the watcher. */
	MONITOR_OPEN_CHECKS, /* Returns the sandbox's fanotify group. */
	MONITOR_AMENDMENT, /* With a file, by codec_rows: a refinement for the host as it is now. */
	/* From the planner. Mounts the share TEXT in its view; NUMBER is as `closed` in struct
	 * share_mount. A planner that has no view yet is refused, and then started again in one. */
	MONITOR_SHARE,
	MONITOR_CHECKPOINT, /* Starts a timed one. The result is 1 if the last is still running. */
	MONITOR_SOCKET_TABLE, /* Returns a sock_diag socket, made inside. */
	/* From the broker. Returns the account's BUDGETS_FILE, to read and write. */
	MONITOR_OPEN_BUDGETS,
	MONITOR_OPEN_TOKENS, /* From the broker. Returns the account's TOKENS_DIR, as the broker's.
			      */
	/* From the broker. Returns a channel: each struct notifier_message that is sent there has
	 * notify_command run, and is answered as for worker_result. */
	MONITOR_NOTIFIER,
	/* From the planner. TEXT is a question of plan/git/owners.h. Returns a channel, on which
	 * comes a struct error, or that and the answer's file. */
	MONITOR_GIT_SETTINGS,
	/* From the watcher: see traps/share_names.h. */
	MONITOR_OPEN_NAMES, /* Returns a new fanotify group. */
	MONITOR_READ_NAMES, /* Returns a file with that group's events, as read in the sandbox. */
	MONITOR_STALE, /* From the watcher, with no reply. Only a new plan can follow the host. */
};

struct notifier_message {
	char text[8192];
};

/* In an account's directory in STATE_DIR, or in USER_STATE_DIR. See netrules/budget_file.h. */
#define BUDGETS_FILE "budgets"

/* The most that MONITOR_READ_NAMES takes at once. */
#define MONITOR_NAMES_SIZE (1 << 20)

#define MONITOR_LOG_TAIL (1 << 20)

enum monitor_outcome {
	OUTCOME_DONE,    /* ERROR may hold a note */
	OUTCOME_FAILED,  /* ERROR says why */
	OUTCOME_BLOCKED, /* the same, and the account's files are the cause */
};

enum verdict {
	VERDICT_ALLOW,
	VERDICT_DENY,
};

/* An event for the audit log. A field with no value is left out. */
struct monitor_record {
	uint32_t denied;
	char event[16];
	char rule[64];
	struct {
		char name[16];
		char value[512];
	} fields[3];
};

struct socket_kind {
	int32_t family;
	int32_t type;
};

/* A system call that waits for its supervisor. */
struct monitor_call {
	uint64_t id;
	int32_t thread;
	/* For a chmod, in the terms of fchmodat2. */
	int32_t dir;
	uint64_t address; /* of the path; 0 for fchmod */
	uint32_t mode;
	int32_t flags;
	/* For a hint. */
	int32_t error;
	char hint[256];
};

struct monitor_request {
	uint32_t kind;
	uint32_t number;
	union {
		char text[PATH_MAX];
		struct monitor_record record;
		struct {
			uint32_t serial; /* of the order */
			struct error error;
		} done;
		struct socket_kind sockets[MESSAGE_MAX_FDS];
		struct {
			uint32_t size;
			char bytes[PATH_MAX - sizeof(uint32_t)];
		} netlink;
		struct {
			struct target target;
			char rule[HOST_NAME_SIZE + 16];
		} held;
		struct monitor_call call;
	};
};

struct monitor_reply {
	int32_t result;
	int32_t code; /* errno, if the result is -1 */
	struct error error;
};

/* Whoever serves those: the helper, or in a one-shot sandbox the asker's own process. ASK takes FD,
 * unless that is -1, and leaves it open. It returns the result, or -1 with errno set. FDS, which
 * the caller owns, may be NULL. */
struct monitor {
	int (*ask)(void *arg, const struct monitor_request *request, int fd,
		   struct message_fds *fds, struct error *err);
	void *arg;
};

/* The helper, over WORKER_FD. */
extern const struct monitor monitor_helper;

/* Asks for one descriptor, which the caller owns. */
MUST_CHECK int monitor_open(const struct monitor *monitor, const struct monitor_request *request,
			    int fd, struct error *err);

/* Sends the helper a request that has no reply. Waits while its queue is full. */
MUST_CHECK int monitor_tell(const struct monitor_request *request, int fd, struct error *err);

/* Up to three fields follow, as pairs of strings, and then a NULL. RULE and values may be NULL. */
struct monitor_record monitor_record(const char *event, enum verdict verdict, const char *rule, ...)
	__attribute__((sentinel));

/* The planner's first message. It comes with the file of traps/own_files.h. */
struct planner_order {
	struct account account;
	bool reloads;
	bool checked; /* opens already wait for a watcher, so there must be one */
	/* A reload must not take the files in /var/tmp away, so it may have to stay where it is. */
	enum var_tmp {
		VAR_TMP_BY_POLICY,
		VAR_TMP_IN_MEMORY,
		VAR_TMP_ON_DISK,
	} var_tmp;
};

/* Its second, if it is to watch: a time before the sandbox could write. The same again says that
 * the sandbox has ended, or has another watcher. */
struct watcher_order {
	int64_t start_ns;
};

/* The broker's descriptors, after WORKER_FD. It ends when the first is closed. */
#define BROKER_ORDERS_FD (WORKER_FD + 1)
#define BROKER_LOG_FD (WORKER_FD + 2) /* see host/log_writer.h */

enum broker_order_kind {
	BROKER_RECORD = 1,
	BROKER_START,    /* With the first ceiling, the struct cgroup, and its event control. */
	BROKER_ATTACH,   /* With the sandbox's pid namespace, and the socket for its ssh agent. */
	BROKER_LISTENER, /* With a login's, for its syscall filter. */
	BROKER_STATUS,  /* With a file that holds a struct sandbox_facts, and a stream to answer on.
			 */
	BROKER_ABANDON, /* Forgets what was prepared. */
	/* Each of these is answered with MONITOR_DONE. */
	/* With a ceiling, and the descriptors of exec_probe.h or else an errno as the record's
	 * DENIED. Does all that can fail, and changes nothing in force. */
	BROKER_PREPARE,
	BROKER_COMMIT, /* Puts that in force. */
	BROKER_GRANTS, /* Puts in force the account's grants as they are now. */
	BROKER_END,    /* The sandbox has ended. Only records follow. */
};

struct broker_order {
	uint32_t kind;
	uint32_t serial;
	struct monitor_record record;
};

struct login_facts {
	int64_t since;
	char service[64];
	char from[512];
};

/* A number that is not known is -1. */
struct sandbox_facts {
	bool stands;
	bool policy_changed;
	bool outdated;
	bool counts_processes;
	int64_t started;
	int64_t processes;
	struct login_facts logins[]; /* newest first, to the end of the file */
};
