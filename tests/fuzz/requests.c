/* The requests that root's helper serves. Whatever would start a process, build a sandbox or open
 * a file of the policy is replaced, and checks what it is given. */
#include "tests/fuzz/fuzz.h"

#include "base/path.h"
#include "base/places.h"
#include "base/reader.h"
#include "helper/supervisor/helper.h"
#include "os/root_files.h"
#include "proto/control.h"
#include "sandbox/protect.h"
#include "tests/unit/sample_plan.h"

#include <fcntl.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

__typeof__(broker_note) __wrap_broker_note;
__typeof__(getsockopt) __real_getsockopt, __wrap_getsockopt;
__typeof__(protect_path) __wrap_protect_path;
__typeof__(root_file_open) __real_root_file_open, __wrap_root_file_open;
__typeof__(sandbox_amend) __wrap_sandbox_amend;
__typeof__(sandbox_spaces) __wrap_sandbox_spaces;
__typeof__(service_in_child) __wrap_service_in_child;
__typeof__(standing_ensure) __wrap_standing_ensure;
__typeof__(transition_tear_down) __wrap_transition_tear_down;
__typeof__(worker_fork) __wrap_worker_fork;
__typeof__(worker_spawn) __wrap_worker_spawn;

/* Who is being served; NULL for the control socket, and in other targets. */
static const struct peer *asker;

static void require_from(enum party party, enum phase phases)
{
	REQUIRE(asker && asker->party == party && (asker->phase & phases));
}

void __wrap_broker_note(struct helper *helper, struct monitor_record record)
{
	(void)helper;
	REQUIRE(!asker || asker->party == PARTY_PLANNER);
	REQUIRE(asker ? strcmp(record.event, "project") == 0 || strcmp(record.event, "file") == 0
		      : strcmp(record.event, "login") == 0);
	for (size_t i = 0; i < ARRAY_SIZE(record.fields); i++)
		REQUIRE(memchr(record.fields[i].value, '\0', sizeof(record.fields[i].value)));
}

/* The helper hears only root, and anyone may run the fuzzer. */
int __wrap_getsockopt(int fd, int level, int name, void *restrict value, socklen_t *restrict size)
{
	int result = __real_getsockopt(fd, level, name, value, size);
	if (result == 0 && level == SOL_SOCKET && name == SO_PEERCRED)
		((struct ucred *)value)->uid = 0;
	return result;
}

int __wrap_root_file_open(const char *path, const struct account *account, bool own_too,
			  struct error *err)
{
	if (!asker)
		return __real_root_file_open(path, account, own_too, err);
	require_from(PARTY_PLANNER, PHASE_POLICY);
	REQUIRE(strcmp(path, POLICY_FILE) == 0 || strcmp(path, POLICY_DIR) == 0 ||
		(path_beneath(path, POLICY_DIR) && path_name(path) == path + sizeof(POLICY_DIR) &&
		 path_name(path)[0] != '.'));
	return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

const struct spaces *__wrap_sandbox_spaces(const struct sandbox *sandbox)
{
	(void)sandbox;
	return NULL;
}

int __wrap_protect_path(const struct flat_plan *plan, const struct spaces *spaces, const char *path,
			struct error *err)
{
	(void)plan, (void)spaces;
	require_from(PARTY_PLANNER, PHASE_WATCH);
	return path[0] == '/' ? 0 : fail(err, NO_REMEDY, "cannot protect %s", path);
}

/* The rows of both plans must still be there to read. */
int __wrap_sandbox_amend(struct sandbox *sandbox, const struct flat_plan *old, struct error *err)
{
	(void)sandbox, (void)err;
	require_from(PARTY_PLANNER, PHASE_WATCH | PHASE_LAST_LOOK);
	VEC_EACH (row, &old->paths)
		REQUIRE(rows_lookup(&asker->helper->plan->flat.paths, row->path));
	return 0;
}

int __wrap_service_in_child(struct service_call *call, service *step, struct error *err)
{
	(void)step;
	if (call->request->kind == MONITOR_SOCKET_TABLE ||
	    call->request->kind == MONITOR_READ_NAMES)
		require_from(PARTY_PLANNER, PHASE_WATCH | PHASE_LAST_LOOK);
	else
		require_from(PARTY_BROKER, PHASE_SERVE);
	REQUIRE(call->request->kind != MONITOR_SOCKETS || call->request->number <= MESSAGE_MAX_FDS);
	return fail(err, NO_REMEDY, "no child is started");
}

int __wrap_worker_fork(struct worker *worker, child_step *step, void *arg, int fd,
		       struct error *err)
{
	(void)worker, (void)step, (void)arg, (void)fd;
	require_from(PARTY_BROKER, PHASE_SERVE);
	return fail(err, NO_REMEDY, "no child is started");
}

int __wrap_worker_spawn(struct worker *worker, const struct worker_program *program,
			struct error *err)
{
	(void)worker;
	if (asker && strcmp(program->argv[1], "timed-checkpoint") == 0)
		require_from(PARTY_PLANNER, PHASE_WATCH | PHASE_LAST_LOOK);
	else if (asker && strcmp(program->argv[1], "git-settings") == 0)
		require_from(PARTY_PLANNER, PHASE_SEARCH);
	else if (asker)
		require_from(PARTY_BROKER, strcmp(program->argv[1], "notifier") == 0 ||
							   strcmp(program->argv[1], "expire") == 0
						   ? PHASE_SERVE
						   : 0);
	return fail(err, NO_REMEDY, "%s is not started", program->argv[0]);
}

int __wrap_standing_ensure(struct helper *helper, uid_t uid, struct error *err)
{
	(void)helper;
	REQUIRE(!asker);
	return fail(err, NO_REMEDY, "%u is refused", uid);
}

void __wrap_transition_tear_down(struct helper *helper)
{
	(void)helper;
	REQUIRE(!asker);
}

static int count_fds(void)
{
	int count = 0;
	for (int fd = 0; fd < 48; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static struct event_base *shared_base(void)
{
	static struct event_base *base;
	REQUIRE(base || (base = event_base_new()));
	return base;
}

static void run_loop(void)
{
	REQUIRE(event_base_loop(shared_base(), EVLOOP_NONBLOCK) >= 0);
}

/* How many descriptors go with it, and then the request. */
FUZZ(control_request)
{
	static const struct sockaddr_un address = { AF_UNIX, "control" };
	AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	AUTO_CLOSE int client = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	(void)unlink(address.sun_path);
	REQUIRE(bind(listener, (const struct sockaddr *)&address, sizeof(address)) == 0);
	REQUIRE(listen(listener, 1) == 0);
	REQUIRE(connect(client, (const struct sockaddr *)&address, sizeof(address)) == 0);
	size_t fd_count = input_byte(input) % 3;
	size_t size = input->size;
	REQUIRE(message_send(client, input->data, size, (int[]){ listener, listener }, fd_count) ==
		0);

	struct helper helper = { .name = "agent", .base = shared_base(), .lock = -1 };
	struct error err;
	int open_before = count_fds();
	struct event *reader = clients_listen(&helper, listener, &err);
	REQUIRE(reader);
	run_loop();
	while (clients_serve_one(&helper))
		continue;
	reader_drop(&reader);
	REQUIRE(TAILQ_EMPTY(&helper.clients) && count_fds() == open_before);

	AUTO_FDS struct message_fds fds = { 0 };
	struct control_reply reply;
	bool answered = message_receive(client, &reply, sizeof(reply), &fds, 0) == 0;
	REQUIRE(answered == (size == sizeof(struct control_request) && fd_count == 0));
	REQUIRE(!answered || reply.result == 0 || (fds.count == 0 && reply.error.cause[0]));
}

/* A sound file of each kind. plan_file has the others. */
static int make_file(uint8_t kind)
{
	struct flat_plan plan = sample_plan();
	const bytes_vec contents = sample_contents();
	struct error err;
	if (kind % 4 == 0)
		plan.ask_command = NULL;
	int fd = kind % 4 == 2   ? codec_write(codec_bytes_list, &contents, &err)
		 : kind % 4 == 1 ? codec_write(codec_rows, &plan, &err)
				 : codec_write(codec_ceiling, &plan, &err);
	REQUIRE(fd >= 0);
	return fd;
}

/* By a table, so that the seeds keep their meaning when a kind is added. Past it, any kind. */
static uint32_t take_kind(struct input *input)
{
	/* clang-format off */
	static const uint32_t kinds[] = {
		0, MONITOR_OPEN_POLICY, MONITOR_OPEN_JOURNALS, MONITOR_ONE_SHOT, MONITOR_CEILING,
		MONITOR_REFINEMENT, MONITOR_BROKEN, MONITOR_WARN, MONITOR_RECORD, MONITOR_PROTECT,
		MONITOR_DONE, MONITOR_SOCKETS, MONITOR_BIND, MONITOR_ROUTE, MONITOR_REDIRECT,
		MONITOR_OPEN_SECRET, MONITOR_KEY_DIR, MONITOR_COPY_LOG, MONITOR_EXPIRE,
		MONITOR_ASK_COMMAND, MONITOR_CHMOD, MONITOR_HINT, MONITOR_OPEN_CHECKS,
		MONITOR_AMENDMENT,
	};
	/* clang-format on */
	uint8_t index = input_byte(input);
	return index < ARRAY_SIZE(kinds) ? kinds[index] : index - (uint32_t)ARRAY_SIZE(kinds);
}

/* Its kind, its number, how many descriptors and to which file, how much of it is cut off, and the
 * size of the bytes that follow, which start its body. For that, 255 fills the body with the next.
 */
static void send_request(struct input *input, int channel)
{
	struct monitor_request request = { .kind = take_kind(input) };
	request.number = input_byte(input);
	size_t fd_count = input_byte(input) % 3;
	uint8_t which = input_byte(input);
	AUTO_CLOSE int file = fd_count ? make_file(which) : -1;
	size_t cut = input_byte(input);
	size_t size = input_byte(input);
	if (size == 255) {
		memset(request.text, input_byte(input), sizeof(request.text));
	} else {
		const uint8_t *body = input_bytes(input, size, &size);
		memcpy(request.text, body, size);
	}
	REQUIRE(message_send(channel, &request, sizeof(request) - cut, (int[]){ file, file },
			     fd_count) == 0);
}

/* FD stands for the kernel. */
static void require_allowed_netlink(int fd, bool nftables)
{
	static char bytes[PATH_MAX];
	struct nlmsghdr head;
	ssize_t size = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT);
	for (ssize_t at = 0; at < size; at += NLMSG_ALIGN(head.nlmsg_len)) {
		require_from(PARTY_BROKER, PHASE_SERVE);
		memcpy(&head, bytes + at, sizeof(head));
		REQUIRE(head.nlmsg_len >= sizeof(head) && head.nlmsg_len <= size - at);
		REQUIRE(nftables ? head.nlmsg_type == NFNL_MSG_BATCH_BEGIN ||
					   head.nlmsg_type == NFNL_MSG_BATCH_END ||
					   head.nlmsg_type >> 8 == NFNL_SUBSYS_NFTABLES
				 : head.nlmsg_type == RTM_NEWADDR ||
					   head.nlmsg_type == RTM_NEWROUTE);
	}
}

static void converse(struct input *input, struct helper *helper, struct peer *peer)
{
	AUTO_FDS struct message_fds kernel = { .count = 2 };
	struct message_fds *netlink = &helper->services.netlink;
	AUTO_CLOSE int theirs = -1;
	struct error err;
	for (; netlink->count < kernel.count; netlink->count++)
		REQUIRE(message_pair(&netlink->fd[netlink->count], &kernel.fd[netlink->count],
				     &err) == 0);
	REQUIRE(message_pair(&peer->worker.channel, &theirs, &err) == 0);
	REQUIRE(peer_listen(peer, &err) == 0);
	while (input->size > 0 && event_pending(peer->requests, EV_READ, NULL)) {
		enum phase before = peer->phase;
		send_request(input, theirs);
		run_loop();
		REQUIRE(peer->phase == PHASE_ENDED || peer->phase >= before);
		require_allowed_netlink(kernel.fd[0], false);
		require_allowed_netlink(kernel.fd[1], true);
		AUTO_FDS struct message_fds fds = { 0 };
		struct monitor_reply reply;
		if (message_receive(theirs, &reply, sizeof(reply), &fds, 0) == 0)
			REQUIRE(reply.result >= 0 || (fds.count == 0 && reply.error.cause[0]));
	}
	require_printable(peer->error.cause);
	require_printable(helper->doom.cause);
	peer_stop(peer);
	close(peer->worker.channel);
}

/* The phase that a planner or the broker is in, and then its requests. */
FUZZ(peer_requests)
{
	static const enum phase phases[] = { PHASE_POLICY,  PHASE_WATCH, PHASE_LAST_LOOK,
					     PHASE_PLANNED, PHASE_LOG,   PHASE_SERVE };
	/* No account can have this name, so it has no log. */
	struct helper helper = { .name = "no one", .base = shared_base() };
	struct peer peer = { &helper, .phase = phases[input_byte(input) % ARRAY_SIZE(phases)],
			     .awaited = true };
	struct plan_path rows[8];
	int open_before = count_fds();
	peer.party = peer.phase >= PHASE_LOG ? PARTY_BROKER : PARTY_PLANNER;
	helper.lock = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	/* In the place of a fanotify group. */
	helper.checks = open("/dev/null", O_RDONLY | O_CLOEXEC);
	helper.next = calloc(1, sizeof(*helper.next));
	REQUIRE(helper.lock >= 0 && helper.checks >= 0 && helper.next);
	helper.next->ceiling.account = (struct account){ "agent", .uid = getuid(), getgid() };
	helper.next->ceiling_file = -1;
	if (peer.party == PARTY_BROKER) {
		struct flat_plan *plan = &helper.next->flat;
		*plan = sample_plan();
		plan->paths.items =
			memcpy(rows, plan->paths.items, plan->paths.count * sizeof(*rows));
		helper.services.next = plan;
	} else if (peer.phase & (PHASE_WATCH | PHASE_LAST_LOOK)) {
		helper.plan = helper.next;
		helper.plan->ceiling = helper.plan->flat = sample_plan();
		helper.plan->trust = sample_contents();
		helper.plan->watched = true;
		/* Only the stubs are given it. */
		helper.sandbox = (struct sandbox *)&helper;
	}

	asker = &peer;
	converse(input, &helper, &peer);
	asker = NULL;
	REQUIRE(peer.party == PARTY_PLANNER || helper.next->ceiling_file < 0);
	REQUIRE(helper.plan || !helper.next->memory[1].map || helper.next->ceiling_file >= 0);
	services_stop(&helper.services);
	held_plan_drop(&helper.next);
	close(helper.lock), close(helper.checks);
	REQUIRE(count_fds() == open_before);
}
