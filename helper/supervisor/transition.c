/* From one plan, or none, to the next. A start and a reload have the same two steps: all that can
 * fail is prepared, and then all is committed. */
#include "base/clock.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/places.h"
#include "base/text.h"
#include "helper/supervisor/helper.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* The commands run first, and outside the broker, which would otherwise stand still meanwhile. */
static int prepare_broker(struct helper *helper, struct error *err)
{
	struct services *services = &helper->services;
	long long deadline_ms = clock_now_ms() + SECRET_COMMANDS_TIMEOUT_MS;
	VEC_EACH (source, &services->next->secrets)
		if (source->kind == SECRET_COMMAND &&
		    (services_run_secret(services, source, deadline_ms, err) < 0 ||
		     helper_await_input(helper, services->secret_command.channel,
					2 * SECRET_COMMANDS_TIMEOUT_MS, err) < 0 ||
		     worker_result(services->secret_command.channel, 0, err) < 0))
			return -1;
	return broker_ask(helper, BROKER_PREPARE, helper->next->ceiling_file, err);
}

static void adopt_next(struct helper *helper)
{
	if (helper->plan != helper->first)
		held_plan_drop(&helper->plan);
	helper->plan = take_ptr(&helper->next);
	helper->services.plan = take_ptr(&helper->services.next);
	if (!helper->first)
		helper->first = helper->plan;
}

static int attach_broker(struct helper *helper, struct error *err)
{
	struct sandbox *sandbox = helper->sandbox;
	if (helper_await_input(helper, sandbox_init_socket(sandbox), BWRAP_START_TIMEOUT_MS, err) <
		    0 ||
	    sandbox_await(sandbox, err) < 0)
		return -1;
	helper->services.spaces = sandbox_spaces(sandbox);
	AUTO_CLOSE int agent = sandbox_agent_socket(sandbox, err);
	const int fds[] = { helper->services.spaces->ns[JOIN_PID], agent };
	return agent < 0 ? -1 : broker_send(helper, BROKER_ATTACH, fds, ARRAY_SIZE(fds), err);
}

int transition_start(struct helper *helper, struct error *err)
{
	char tag[ACCOUNT_NAME_SIZE + 1];
	text_cut(tag, sizeof(tag), "-%s", helper->name);
	helper->services.next = &helper->next->flat;
	if (!(helper->cgroup = cgroup_new(tag, &helper->next->flat.limits, err)))
		return -1;
	struct sandbox_owner owner = { helper->base,   helper->cgroup, bwrap_launch,
				       standing_break, helper,         &helper->stale };
	AUTO_CLOSE int cgroup = file_seal(helper->cgroup, sizeof(*helper->cgroup), err);
	AUTO_CLOSE int events =
		cgroup_open(helper->cgroup, "memory", CGROUP_EVENT_CONTROL, O_WRONLY);
	const int fds[] = { helper->next->ceiling_file, cgroup, events < 0 ? cgroup : events };
	if (cgroup < 0 || broker_send(helper, BROKER_START, fds, ARRAY_SIZE(fds), err) < 0)
		return -1;
	helper->broker.phase = PHASE_SERVE;
	helper->sandbox = sandbox_new(&helper->next->flat, &owner, err);
	if (!helper->sandbox || attach_broker(helper, err) < 0 || prepare_broker(helper, err) < 0 ||
	    sandbox_build(helper->sandbox, helper->checks, err) < 0 ||
	    broker_ask(helper, BROKER_COMMIT, -1, err) < 0)
		return -1;
	adopt_next(helper);
	return planner_take_over(helper, err);
}

bool transition_var_tmp_is_in_use(const struct flat_plan *plan)
{
	const struct plan_path *row = rows_find(&plan->paths, "/var/tmp");
	return row && row->state && !listing_is_empty(row->source);
}

static void add_note(struct error *notes, const char *note)
{
	if (*note)
		(void)fail(notes, "\"warden stop\" restarts the sandbox", "%s%s%s", notes->cause,
			   notes->cause[0] ? ", and " : "", note);
}

static void note_restart(const struct flat_plan *first, const struct flat_plan *next,
			 struct error *notes)
{
	const struct plan_path *var_tmp = rows_find(&next->paths, "/var/tmp");
	if (next->filter.size != first->filter.size ||
	    memcmp(next->filter.data, first->filter.data, first->filter.size) != 0)
		add_note(notes, "the syscall filter changes only at a restart");
	if (next->enable_pty != first->enable_pty)
		add_note(notes, "enable_pty changes only at a restart");
	if (next->limits.given[LIMIT_TMP_MB] > 0 && var_tmp && var_tmp->state)
		add_note(notes,
			 "/var/tmp has files on disk, so tmp_mb limits it only at a restart");
}

static enum reload_result commit(struct helper *helper, struct error *notes, struct error *err)
{
	/* Only a plan with routes has a bundle. */
	bool misses_ca = helper->next->flat.system_bundle && !helper->plan->flat.system_bundle &&
			 sandbox_count_processes(helper->sandbox) != 0;
	int committed = sandbox_commit(helper->sandbox, helper->checks, err);
	adopt_next(helper);
	if (committed < 0 || broker_ask(helper, BROKER_COMMIT, -1, err) < 0)
		return RELOAD_BROKEN;
	add_note(notes, err->cause);
	enum reload_result result = notes->cause[0] ? RELOAD_PARTLY : RELOAD_DONE;
	if (planner_take_over(helper, err) < 0)
		return RELOAD_BROKEN;
	if (misses_ca)
		add_note(notes,
			 "only programs of a new login are sure to trust the first route's CA");
	if (committed > 0)
		(void)fail(notes, notes->cause[0] ? notes->remedy : NO_REMEDY,
			   "%s%sended %d process%s that stood in a changed path, or had it open",
			   notes->cause, notes->cause[0] ? ", and " : "", committed,
			   committed > 1 ? "es" : "");
	*err = *notes;
	return result;
}

enum reload_result transition_reload(struct helper *helper, bool whole, struct error *err)
{
	const struct flat_plan *next = &helper->next->flat;
	struct error notes = { 0 };
	struct error second;
	note_restart(&helper->first->flat, next, &notes);
	if (next->shares_network != helper->plan->flat.shares_network) {
		(void)fail(err, "run \"warden stop\"",
			   "network.mode changes to or from \"host\" only at a restart");
		return RELOAD_REFUSED;
	}
	/* The filter in force may allow set-ID programs, which in a share would be its owner's. */
	whole |= next->shares.count > 0 && helper->plan->flat.shares.count == 0;
	if (whole && notes.cause[0]) {
		*err = notes;
		return RELOAD_REFUSED;
	}
	helper->services.next = next;
	if (prepare_broker(helper, err) == 0 && sandbox_prepare(helper->sandbox, next, err) == 0)
		return commit(helper, &notes, err);
	/* If the broker does not hear this, the next reload makes it forget. */
	(void)!broker_send(helper, BROKER_ABANDON, NULL, 0, &second);
	return sandbox_abandon(helper->sandbox, &second) < 0 ? RELOAD_BROKEN : RELOAD_REFUSED;
}

void transition_tear_down(struct helper *helper)
{
	struct error ignored;
	/* The processes go first, while all that confines them is still in place. */
	sandbox_free(take_ptr(&helper->sandbox));
	planner_abandon(helper);
	bool serves = helper->broker.phase == PHASE_SERVE;
	if (serves)
		helper->broker.phase = PHASE_LOG;
	services_stop(&helper->services);
	if (helper->plan != helper->first)
		held_plan_drop(&helper->plan);
	held_plan_drop(&helper->first);
	helper->plan = NULL;
	(void)!planner_take_over(helper, &ignored);
	/* If the watcher was killed, this tells the next one until when the sandbox could write. */
	if (helper->has_journals)
		(void)utimensat(helper->lock, JOURNALS_DIR, NULL, AT_SYMLINK_NOFOLLOW);
	/* It reads the cgroup's counters once more. */
	if (serves)
		(void)!broker_ask(helper, BROKER_END, -1, &ignored);
	cgroup_free(take_ptr(&helper->cgroup));
	drop_fd(&helper->checks);
	drop_fd(&helper->own_files);
	drop_fd(&helper->lock);
}
