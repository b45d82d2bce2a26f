/* The helper's one loop. No callback starts, reloads or ends a sandbox: those are plain steps,
 * taken from here, which wait by running the loop. So a slow step holds up only what needs its
 * result. */
#include "base/clock.h"
#include "base/reader.h"
#include "helper/supervisor/helper.h"

#include <fcntl.h>
#include <poll.h>

static void wake(evutil_socket_t fd, short what, void *awaited)
{
	(void)fd, (void)what;
	if (awaited)
		*(bool *)awaited = false;
}

static int run_once(struct helper *helper, struct error *err)
{
	if (event_base_loop(helper->base, EVLOOP_ONCE) < 0)
		return fail_errno(err, "cannot wait for requests");
	services_reap(&helper->services);
	return 0;
}

int helper_await(struct helper *helper, struct peer *peer, int patience_ms, bool impatient,
		 struct error *err)
{
	int result = 0;
	helper->busy = true;
	long long deadline_ms = clock_now_ms() + patience_ms;
	while (result == 0 && peer->awaited && !(impatient && helper->doomed)) {
		long long left_ms = deadline_ms - clock_now_ms();
		struct timeval left = { (time_t)(left_ms / 1000),
					(suseconds_t)(left_ms % 1000 * 1000) };
		if (left_ms <= 0)
			result = fail(err, "if this lasts, run \"warden stop\"",
				      "a part of the sandbox has not answered for %d seconds",
				      patience_ms / 1000);
		else if (!clients_serve_one(helper))
			result = evtimer_add(helper->timer, &left) < 0 ? fail_memory(err)
								       : run_once(helper, err);
	}
	evtimer_del(helper->timer);
	helper->busy = peer->awaited = false;
	if (impatient && helper->doomed)
		return fail_as(err, &helper->doom);
	if (result == 0)
		*err = peer->error;
	return result < 0 || peer->outcome != OUTCOME_DONE ? -1 : 0;
}

int helper_await_input(struct helper *helper, int fd, int patience_ms, struct error *err)
{
	struct peer stand_in = { .awaited = true };
	AUTO_READER struct event *input =
		reader_new(helper->base, fcntl(fd, F_DUPFD_CLOEXEC, 0), wake, &stand_in.awaited,
			   "wait for input", err);
	return input ? helper_await(helper, &stand_in, patience_ms, true, err) : -1;
}

static int serve(struct helper *helper, int listener, struct error *err)
{
	struct pollfd queue = { .fd = listener, .events = POLLIN };
	while (!helper->terminated) {
		if (helper->doomed)
			standing_end(helper);
		else if (clients_serve_one(helper))
			continue;
		else if (helper->stale && helper->plan)
			standing_refresh(helper);
		else if (helper->sandbox || !LIST_EMPTY(&helper->logins) ||
			 !TAILQ_EMPTY(&helper->clients) || poll(&queue, 1, 0) > 0) {
			if (run_once(helper, err) < 0)
				return -1;
		} else if (helper->broker.worker.pid > 0)
			broker_finish(helper);
		else
			break;
	}
	return 0;
}

int helper_run(struct helper *helper, int listener, struct error *err)
{
	AUTO_READER struct event *reader = clients_listen(helper, listener, err);
	if (!reader)
		return -1;
	helper->lock = helper->checks = helper->own_files = -1;
	helper->timer = evtimer_new(helper->base, wake, NULL);
	if (!helper->timer)
		return fail_memory(err);
	int result = serve(helper, listener, err);
	standing_doom(helper, VERDICT_ALLOW, "its helper was ended");
	standing_end(helper);
	clients_clear(helper);
	event_free(helper->timer);
	return result;
}
