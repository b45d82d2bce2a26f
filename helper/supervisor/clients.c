/* The control socket. Only root can reach it, but su and sudo can be stopped by their caller at any
 * point, so nothing here waits for a client. */
#include "base/places.h"
#include "base/reader.h"
#include "base/syslog.h"
#include "base/text.h"
#include "helper/supervisor/helper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#define ACCEPT_RETRY_MS 100

struct client {
	TAILQ_ENTRY(client) link;
	struct helper *helper;
	struct event *connection;
	pid_t pid;
	enum {
		CLIENT_SILENT,
		CLIENT_ASKING,
		CLIENT_DEFERRED, /* until the helper is idle */
		CLIENT_SERVED,   /* or being served */
	} state;
	struct control_request request;
	unsigned joined; /* the generation of the sandbox that it was given, or 0 */
};

static void drop_client(struct client *client)
{
	TAILQ_REMOVE(&client->helper->clients, client, link);
	reader_drop(&client->connection);
	free(client);
}

static int admit_to_wsh(struct request *request, struct error *err)
{
	const struct control_request *control = request->control;
	struct worker judge = { 0 };
	char pid[16];
	text_cut(pid, sizeof(pid), "%d", request->client->pid);
	const char *const argv[] = { (ADMIT_PROGRAM),  request->helper->name, pid,
				     control->service, control->detail,       NULL };
	bool admitted =
		worker_spawn(&judge, &(struct worker_program){ .argv = argv }, err) == 0 &&
		helper_await_input(request->helper, judge.channel, CONTROL_TIMEOUT_MS, err) == 0 &&
		worker_result(judge.channel, 0, err) == 0;
	worker_stop(&judge);
	return admitted ? 0 : -1;
}

static int admit(struct request *request, bool stands, struct error *err)
{
	struct helper *helper = request->helper;
	struct message_fds *out = &request->call.out;
	struct message_fds handles = { 0 };
	if ((stands ? sandbox_handles(helper->sandbox, &handles, err)
		    : admit_to_wsh(request, err)) < 0)
		return -1;
	for (; out->count < handles.count; out->count++)
		if ((out->fd[out->count] = fcntl(handles.fd[out->count], F_DUPFD_CLOEXEC, 0)) < 0)
			return fail_errno(err, "cannot duplicate a descriptor");
	return logins_add(helper, request->client->pid, request->control, err);
}

int handle_join(struct request *request, struct error *err)
{
	struct helper *helper = request->helper;
	int stands = standing_ensure(helper, request->control->uid, err);
	const struct error notice = *err;
	if (stands == REQUEST_LATER)
		return stands;
	if (stands < 0 || admit(request, stands, err) < 0) {
		broker_note(helper,
			    monitor_record("login", VERDICT_DENY, NULL, "service",
					   request->control->service, "reason", err->cause, NULL));
		if (!helper->busy && !helper->sandbox && LIST_EMPTY(&helper->logins))
			broker_finish(helper);
		return -1;
	}
	if (!stands) {
		*err = (struct error){ .cause = CONTROL_NO_JOIN };
		return 0;
	}
	request->client->joined = helper->generation;
	*err = notice;
	return notice.cause[0] ? CONTROL_NOTICE : 0;
}

static void answer(struct client *client)
{
	struct request request = { client->helper, client, &client->request, .peer = NULL };
	struct control_reply reply = { 0 };
	bool replies = true;
	client->state = CLIENT_SERVED;
	reply.result = requests_serve(&request, 0, &replies, &reply.error);
	AUTO_FDS struct message_fds out = request.call.out;
	if (reply.result == REQUEST_LATER)
		client->state = CLIENT_DEFERRED;
	else if (message_send(event_get_fd(client->connection), &reply, sizeof(reply), out.fd,
			      reply.result >= 0 ? out.count : 0) < 0 ||
		 !client->joined || event_add(client->connection, NULL) < 0)
		drop_client(client);
}

static bool can_be_served(const struct client *client)
{
	return client->state == CLIENT_ASKING ||
	       (client->state == CLIENT_DEFERRED && !client->helper->busy);
}

bool clients_serve_one(struct helper *helper)
{
	struct client *first = NULL;
	struct client *client = NULL;
	/* A stop goes before the logins that would only start the sandbox again. */
	TAILQ_FOREACH (client, &helper->clients, link)
		if (can_be_served(client) && (!first || client->request.kind == CONTROL_STOP))
			first = client;
	if (first)
		answer(first);
	return first != NULL;
}

static void take_listener(const struct client *client, int fd)
{
	struct helper *helper = client->helper;
	AUTO_FDS struct message_fds fds = { 0 };
	struct error err;
	char byte = 0;
	if (message_receive(fd, &byte, 1, &fds, 0) == 0 && fds.count == 1 && helper->plan &&
	    client->joined == helper->generation &&
	    broker_send(helper, BROKER_LISTENER, fds.fd, 1, &err) < 0)
		syslog_error(helper->name, &err);
}

static void on_client(evutil_socket_t fd, short what, void *arg)
{
	(void)what;
	struct client *client = arg;
	struct control_request *request = &client->request;
	if (client->joined)
		take_listener(client, fd);
	if (client->joined || message_receive(fd, request, sizeof(*request), NULL, 0) < 0) {
		drop_client(client);
		return;
	}
	request->service[sizeof(request->service) - 1] = '\0';
	request->detail[sizeof(request->detail) - 1] = '\0';
	client->state = CLIENT_ASKING;
	event_del(client->connection);
}

static int accept_client(struct helper *helper, int listener, struct error *err)
{
	AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd < 0)
		return errno == EAGAIN ? 0 : fail_errno(err, "cannot accept a request");
	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.uid != 0)
		return fail(err, NO_REMEDY, "refused a request that was not root's");
	AUTO_FREE struct client *client = allocate(sizeof(*client), err);
	if (!client)
		return -1;
	client->helper = helper;
	client->pid = peer.pid;
	client->connection =
		reader_new(helper->base, take_fd(&fd), on_client, client, "serve a request", err);
	if (!client->connection)
		return -1;
	TAILQ_INSERT_TAIL(&helper->clients, client, link);
	take_ptr(&client);
	return 0;
}

static void on_listener(evutil_socket_t fd, short what, void *arg)
{
	(void)what;
	struct helper *helper = arg;
	struct error err;
	if (accept_client(helper, fd, &err) == 0)
		return;
	syslog_error(helper->name, &err);
	/* Without descriptors, the queue stays readable. */
	poll(NULL, 0, ACCEPT_RETRY_MS);
}

struct event *clients_listen(struct helper *helper, int listener, struct error *err)
{
	TAILQ_INIT(&helper->clients);
	bool usable = fcntl(listener, F_SETFD, FD_CLOEXEC) == 0 &&
		      fcntl(listener, F_SETFL, O_NONBLOCK) == 0;
	return reader_new(helper->base, usable ? fcntl(listener, F_DUPFD_CLOEXEC, 0) : -1,
			  on_listener, helper, "serve the control socket", err);
}

void clients_clear(struct helper *helper)
{
	while (!TAILQ_EMPTY(&helper->clients))
		drop_client(TAILQ_FIRST(&helper->clients));
}
