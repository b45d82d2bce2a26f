/* warden-helper: root's monitor of one account's standing sandbox. It has one loop, and waits for
 * nothing outside it: see helper_await. */
#pragma once

#include "base/places.h"
#include "host/services.h"
#include "proto/codec.h"
#include "sandbox/sandbox.h"

#include <sys/queue.h>
#include <time.h>

#define FIREWALL_WAIT_MS 5000

enum party {
	PARTY_ROOT, /* a login service, or `warden`, on the control socket */
	PARTY_PLANNER,
	PARTY_BROKER,
};

enum phase {
	PHASE_ENDED = 0,
	/* Of the helper, for root's requests. */
	PHASE_IDLE = 1 << 0,
	PHASE_BUSY = 1 << 1, /* in the midst of another request, or of ending the sandbox */
	/* Of a planner, in this order. */
	PHASE_POLICY = 1 << 2,
	PHASE_SEARCH = 1 << 3, /* it has sent the ceiling, and may have read hostile bytes since */
	PHASE_PLANNED = 1 << 4,
	PHASE_WATCH = 1 << 5,
	PHASE_LAST_LOOK = 1 << 6,
	/* Of the broker. */
	PHASE_LOG = 1 << 7, /* there is no sandbox */
	PHASE_SERVE = 1 << 8,
};

/* A planner or the broker. Neither is trusted. Zeroed, there is none. */
struct peer {
	struct helper *helper;
	enum party party;
	enum phase phase;
	struct worker worker;
	struct event *requests;
	bool has_view; /* a mount namespace of its own: see os/share.h */
	bool awaited;
	enum monitor_outcome outcome; /* of what was awaited */
	struct error error;
};

/* A plan, and the files that it was read from. */
struct held_plan {
	struct flat_plan ceiling;
	struct flat_plan flat; /* the ceiling's settings with the refinement's rows */
	struct codec_memory memory[3];
	int ceiling_file;
	bool one_shot; /* and then there is no more to it */
	bool watches;
	bool watched;    /* by its own planner, and no longer by that of the plan before */
	bytes_vec trust; /* the contents of its trust files */
};

struct helper {
	const char *name;
	struct event_base *base;
	struct event *timer;
	bool busy;
	bool terminated;
	bool stale; /* the host has changed one of the plan's landmarks */
	bool views; /* a planner has asked for a share, so each now starts in a view */
	TAILQ_HEAD(, client) clients;
	LIST_HEAD(, login) logins;

	struct peer planners[2];
	struct peer *planner; /* that of NEXT; or NULL */
	struct peer *watcher; /* that of PLAN; or NULL */
	struct peer broker;
	struct worker log_writer; /* the broker has its channel */
	struct worker checkpoint;
	int orders; /* the broker's */
	uint32_t serial;
	struct services services;

	bool has_journals; /* a planner has opened them */

	int lock;      /* each of these three, or -1 */
	int checks;    /* a fanotify group */
	int own_files; /* what each watcher leaves for the next */
	struct cgroup *cgroup;
	struct sandbox *sandbox;
	struct held_plan *plan;     /* in force; NULL unless a sandbox stands */
	struct held_plan *first;    /* what a reload cannot change is still as this one says */
	struct held_plan *next;     /* being made, or prepared */
	unsigned long long applied; /* the stamp of the policy that is all in force */
	unsigned generation;        /* counts the sandboxes built */
	time_t started;
	bool doomed; /* the sandbox is to end, once no request is under way */
	enum verdict doom_verdict;
	struct error doom;
};

/* requests.c: the table. */

struct request {
	struct helper *helper;
	struct client *client;                 /* PARTY_ROOT */
	const struct control_request *control; /* likewise */
	struct peer *peer;                     /* the others */
	struct service_call call;              /* theirs; OUT is for every party */
};

/* Returns the reply's result, or -1 with ERR filled, or REQUEST_LATER. */
typedef int request_handler(struct request *request, struct error *err);

/* For root's requests: ask again once the helper is idle. */
#define REQUEST_LATER (-2)

/* Serves REQUEST if the table allows it. FD_COUNT descriptors came with it. *REPLIES tells whether
 * its sender waits for the result. */
MUST_CHECK int requests_serve(struct request *request, size_t fd_count, bool *replies,
			      struct error *err);

/* Replies with the directory NAME of the account's state, which it makes, and gives to UID and GID.
 */
MUST_CHECK int request_open_state(struct request *request, const char *name, uid_t uid, gid_t gid,
				  struct error *err);

/* clients.c: the control socket. */

request_handler handle_join;

/* Starts to accept on LISTENER. Returns a reader, or NULL. */
MUST_CHECK struct event *clients_listen(struct helper *helper, int listener, struct error *err);

/* Answers one client that can be answered now. Returns whether there was one. */
bool clients_serve_one(struct helper *helper);

/* Closes every connection. */
void clients_clear(struct helper *helper);

/* loop.c */

/* Serves the control socket LISTENER until there is no sandbox, no login and no request. */
MUST_CHECK int helper_run(struct helper *helper, int listener, struct error *err);

/* Waits while PEER->awaited, and meanwhile serves all that needs no wait itself. Fails after
 * PATIENCE_MS, or if PEER's outcome is a failure. If IMPATIENT, it also fails once the
 * sandbox is doomed. */
MUST_CHECK int helper_await(struct helper *helper, struct peer *peer, int patience_ms,
			    bool impatient, struct error *err);

/* The same until FD can be read. */
MUST_CHECK int helper_await_input(struct helper *helper, int fd, int patience_ms,
				  struct error *err);

/* peers.c */

MUST_CHECK int peer_start(struct peer *peer, struct helper *helper, enum party party,
			  const struct worker_program *program, struct error *err);

/* Serves what arrives on the channel of PEER, whose worker is running. */
MUST_CHECK int peer_listen(struct peer *peer, struct error *err);
void peer_stop(struct peer *peer);

/* planner.c */

request_handler handle_open_policy, handle_one_shot, handle_ceiling, handle_open_journals,
	handle_refinement, handle_warn, handle_record, handle_protect, handle_broken,
	handle_planner_done, handle_open_checks, handle_amendment, handle_checkpoint, handle_share,
	handle_stale;

/* Starts a planner, whose plan becomes HELPER->next. Then wait for it with planner_await. */
MUST_CHECK int planner_start(struct helper *helper, const struct account *account,
			     struct error *err);
MUST_CHECK int planner_await(struct helper *helper, struct error *err);

/* Ends the watcher, after its last look. If the planner is to watch, it becomes the next one. */
MUST_CHECK int planner_take_over(struct helper *helper, struct error *err);

/* Ends the planner, and frees HELPER->next. */
void planner_abandon(struct helper *helper);
void held_plan_drop(struct held_plan **plan);

/* broker.c */

request_handler handle_broker_done, handle_status;

/* Starts one unless it is running. */
MUST_CHECK int broker_ensure(struct helper *helper, struct error *err);

/* Queues an order, with COUNT of FDS, and does not wait. */
MUST_CHECK int broker_send(struct helper *helper, enum broker_order_kind kind, const int *fds,
			   size_t count, struct error *err);

/* Gives an order that has an answer, with FD unless that is -1, and waits. ERR gets any note. */
MUST_CHECK int broker_ask(struct helper *helper, enum broker_order_kind kind, int fd,
			  struct error *err);

/* Queues RECORD for the audit log. */
MUST_CHECK int broker_record(struct helper *helper, struct monitor_record record,
			     struct error *err);

/* The same, where a failure can only go to syslog. */
void broker_note(struct helper *helper, struct monitor_record record);

/* Lets it write what it has queued, and ends it. */
void broker_finish(struct helper *helper);

/* standing.c */

request_handler handle_stop, handle_reload, handle_freezer, handle_retire, handle_grants;

/* Makes sure that a sandbox stands for the account, which the client knows as UID, and reloads it
 * if the policy has changed. Returns 1, or 0 if its backend has no standing sandbox, or -1, or
 * REQUEST_LATER. After 1, ERR says why the policy on disk is not in force, or is empty. */
MUST_CHECK int standing_ensure(struct helper *helper, uid_t uid, struct error *err);

/* Has the sandbox ended as soon as can be, and WHY logged. Safe anywhere. */
void standing_doom(struct helper *helper, enum verdict verdict, const char *why);

/* The same for a fault. ARG is the helper. */
void standing_break(void *arg, const struct error *why);

/* Whether the helper's own program has been replaced. */
bool standing_is_outdated(void);

/* Plans again, for the host as it is now. */
void standing_refresh(struct helper *helper);

/* Carries out the end. */
void standing_end(struct helper *helper);

/* transition.c: from one plan, or none, to HELPER->next. */

/* Builds the sandbox. After a failure, call transition_tear_down. */
MUST_CHECK int transition_start(struct helper *helper, struct error *err);

enum reload_result {
	RELOAD_DONE,
	RELOAD_PARTLY,  /* some of the plan needs a new sandbox */
	RELOAD_REFUSED, /* the old plan is in force */
	RELOAD_BROKEN,  /* neither is, and the sandbox must end */
};

/* With WHOLE, it is refused if it would be done only partly. ERR gets the reason for a failure, or
 * else what the administrator should know, which may be nothing. */
enum reload_result transition_reload(struct helper *helper, bool whole, struct error *err);

/* Kills all that is in the sandbox, and frees all that belongs to it. */
void transition_tear_down(struct helper *helper);

/* Whether the sandbox's /var/tmp is on disk, and has files. A fault counts as yes. */
bool transition_var_tmp_is_in_use(const struct flat_plan *plan);

/* inherited.c: sheds all that the login which started the helper has passed on. */
MUST_CHECK int inherited_shed(const char *name, struct error *err);

/* logins.c */

struct login {
	LIST_ENTRY(login) link;
	struct helper *helper;
	struct event *process;
	struct login_facts facts;
};

/* Records a login, which lasts until the process PID exits. */
MUST_CHECK int logins_add(struct helper *helper, pid_t pid, const struct control_request *request,
			  struct error *err);

/* Lets stopped login services run on, so that they reap their children. */
void logins_continue(const struct helper *helper);

/* Records the end of every login. */
void logins_clear(struct helper *helper);
