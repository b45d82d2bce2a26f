/* Every request that root serves: from whom, in which phase, and with how many descriptors. What
 * has no row is refused. A handler that moves its sender to the next phase is thereby served once.
 */
#include "base/file.h"
#include "base/places.h"
#include "helper/supervisor/helper.h"

#include <sys/stat.h>

#define ANY_TIME (PHASE_IDLE | PHASE_BUSY)
#define WATCHING (PHASE_WATCH | PHASE_LAST_LOOK)
#define PLANNING (PHASE_POLICY | PHASE_SEARCH)

static int handle_open_budgets(struct request *request, struct error *err)
{
	int fd = openat(request->helper->lock, BUDGETS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return service_reply(&request->call, fd < 0 ? fail_errno(err, "cannot open budgets") : fd);
}

int request_open_state(struct request *request, const char *name, uid_t uid, gid_t gid,
		       struct error *err)
{
	int state = request->helper->lock;
	AUTO_CLOSE int dir = -1;
	if ((mkdirat(state, name, 0700) < 0 && errno != EEXIST) ||
	    (dir = openat(state, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0 ||
	    fchown(dir, uid, gid) < 0)
		return fail_errno(err, "cannot create a directory in " STATE_DIR);
	return service_reply(&request->call, take_fd(&dir));
}

static int handle_open_tokens(struct request *request, struct error *err)
{
	const struct services *services = request->call.services;
	return request_open_state(request, TOKENS_DIR, services->uid, services->gid, err);
}

static const struct row {
	enum party from;
	uint32_t kind;
	unsigned phases;
	unsigned least_fds, most_fds;
	bool replies;
	request_handler *handle; /* one of these two is set */
	service *service;
} rows[] = {
	/* clang-format off */
	{ PARTY_ROOT,    CONTROL_JOIN,          ANY_TIME,                 0, 0, true,  handle_join, NULL },
	{ PARTY_ROOT,    CONTROL_STOP,          ANY_TIME,                 0, 0, true,  handle_stop, NULL },
	{ PARTY_ROOT,    CONTROL_STATUS,        ANY_TIME,                 0, 0, true,  handle_status, NULL },
	{ PARTY_ROOT,    CONTROL_FREEZE,        ANY_TIME,                 0, 0, true,  handle_freezer, NULL },
	{ PARTY_ROOT,    CONTROL_THAW,          ANY_TIME,                 0, 0, true,  handle_freezer, NULL },
	{ PARTY_ROOT,    CONTROL_RELOAD,        PHASE_IDLE,               0, 0, true,  handle_reload, NULL },
	{ PARTY_ROOT,    CONTROL_RETIRE,        PHASE_IDLE,               0, 0, true,  handle_retire, NULL },
	{ PARTY_ROOT,    CONTROL_GRANTS,        PHASE_IDLE,               0, 0, true,  handle_grants, NULL },

	{ PARTY_PLANNER, MONITOR_OPEN_POLICY,   PHASE_POLICY,             0, 0, true,  handle_open_policy, NULL },
	{ PARTY_PLANNER, MONITOR_SHARE,         PHASE_POLICY,             0, 0, true,  handle_share, NULL },
	{ PARTY_PLANNER, MONITOR_ONE_SHOT,      PHASE_POLICY,             0, 0, false, handle_one_shot, NULL },
	{ PARTY_PLANNER, MONITOR_CEILING,       PHASE_POLICY,             1, 1, false, handle_ceiling, NULL },
	{ PARTY_PLANNER, MONITOR_OPEN_JOURNALS, PHASE_SEARCH,             0, 0, true,  handle_open_journals, NULL },
	{ PARTY_PLANNER, MONITOR_OPEN_CHECKS,   PHASE_SEARCH,             0, 0, true,  handle_open_checks, NULL },
	{ PARTY_PLANNER, MONITOR_GIT_SETTINGS,  PHASE_SEARCH,             0, 0, true,  NULL, service_git_settings },
	{ PARTY_PLANNER, MONITOR_REFINEMENT,    PHASE_SEARCH,             1, 1, false, handle_refinement, NULL },
	{ PARTY_PLANNER, MONITOR_WARN,          PHASE_SEARCH | WATCHING,  0, 0, false, handle_warn, NULL },
	{ PARTY_PLANNER, MONITOR_RECORD,        PHASE_SEARCH | WATCHING,  0, 0, false, handle_record, NULL },
	{ PARTY_PLANNER, MONITOR_PROTECT,       WATCHING,                 0, 0, false, handle_protect, NULL },
	{ PARTY_PLANNER, MONITOR_AMENDMENT,     WATCHING,                 1, 1, true,  handle_amendment, NULL },
	{ PARTY_PLANNER, MONITOR_CHECKPOINT,    WATCHING,                 0, 0, true,  handle_checkpoint, NULL },
	{ PARTY_PLANNER, MONITOR_SOCKET_TABLE,  WATCHING,                 0, 0, true,  NULL, service_socket_table },
	{ PARTY_PLANNER, MONITOR_OPEN_NAMES,    WATCHING,                 0, 0, true,  NULL, service_open_names },
	{ PARTY_PLANNER, MONITOR_READ_NAMES,    WATCHING,                 0, 0, true,  NULL, service_read_names },
	{ PARTY_PLANNER, MONITOR_STALE,         WATCHING,                 0, 0, false, handle_stale, NULL },
	{ PARTY_PLANNER, MONITOR_BROKEN,        WATCHING,                 0, 0, false, handle_broken, NULL },
	{ PARTY_PLANNER, MONITOR_DONE,          PLANNING | WATCHING,      0, 0, false, handle_planner_done, NULL },

	{ PARTY_BROKER,  MONITOR_DONE,          PHASE_LOG | PHASE_SERVE,  0, 1, false, handle_broker_done, NULL },
	{ PARTY_BROKER,  MONITOR_SOCKETS,       PHASE_SERVE,              0, 0, true,  NULL, service_sockets },
	{ PARTY_BROKER,  MONITOR_BIND,          PHASE_SERVE,              1, 1, true,  NULL, service_bind },
	{ PARTY_BROKER,  MONITOR_ROUTE,         PHASE_SERVE,              0, 0, true,  NULL, service_route },
	{ PARTY_BROKER,  MONITOR_REDIRECT,      PHASE_SERVE,              0, 0, true,  NULL, service_redirect },
	{ PARTY_BROKER,  MONITOR_OPEN_SECRET,   PHASE_SERVE,              0, 1, true,  NULL, service_open_secret },
	{ PARTY_BROKER,  MONITOR_KEY_DIR,       PHASE_SERVE,              0, 0, true,  NULL, service_key_dir },
	{ PARTY_BROKER,  MONITOR_EXPIRE,        PHASE_SERVE,              0, 0, true,  NULL, service_expire },
	{ PARTY_BROKER,  MONITOR_ASK_COMMAND,   PHASE_SERVE,              0, 0, true,  NULL, service_ask_command },
	{ PARTY_BROKER,  MONITOR_NOTIFIER,      PHASE_SERVE,              0, 0, true,  NULL, service_notifier },
	{ PARTY_BROKER,  MONITOR_CHMOD,         PHASE_SERVE,              1, 1, true,  NULL, service_chmod },
	{ PARTY_BROKER,  MONITOR_HINT,          PHASE_SERVE,              1, 1, true,  NULL, service_hint },
	{ PARTY_BROKER,  MONITOR_COPY_LOG,      PHASE_SERVE,              1, 1, true,  NULL, service_copy_log },
	{ PARTY_BROKER,  MONITOR_OPEN_BUDGETS,  PHASE_SERVE,              0, 0, true,  handle_open_budgets, NULL },
	{ PARTY_BROKER,  MONITOR_OPEN_TOKENS,   PHASE_SERVE,              0, 0, true,  handle_open_tokens, NULL },
	/* clang-format on */
};

static const struct row *find_row(enum party from, uint32_t kind)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (row->from == from && row->kind == kind)
			return row;
	return NULL;
}

/* A standing helper may be older than its client, and must still be stopped. */
static int serve_root(struct request *request, struct error *err)
{
	const struct control_request *control = request->control;
	const struct row *row = find_row(PARTY_ROOT, control->kind);
	if (!row || (control->version != CONTROL_VERSION && control->kind != CONTROL_STOP))
		return fail(err, "restart it with \"warden stop\"",
			    "the sandbox was started by another version of Warden");
	if (!(row->phases & (request->helper->busy ? PHASE_BUSY : PHASE_IDLE)))
		return REQUEST_LATER;
	return row->handle(request, err);
}

int requests_serve(struct request *request, size_t fd_count, bool *replies, struct error *err)
{
	const struct peer *peer = request->peer;
	*replies = !peer;
	if (!peer)
		return serve_root(request, err);
	uint32_t kind = request->call.request->kind;
	const struct row *row = find_row(peer->party, kind);
	errno = EPERM;
	if (!row || fd_count < row->least_fds || fd_count > row->most_fds)
		return fail(err, NO_REMEDY, "request %u is not one that it may make", kind);
	/* The broker may not have heard yet that its sandbox has ended. */
	*replies = row->replies && (peer->party == PARTY_BROKER || row->phases & peer->phase);
	if (!(row->phases & peer->phase))
		return fail(err, NO_REMEDY, "request %u is out of its phase", kind);
	return row->handle ? row->handle(request, err) : row->service(&request->call, err);
}
