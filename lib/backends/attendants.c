#include "backends/attendants.h"

#include "backends/secret_exposure.h"
#include "base/clock.h"
#include "base/text.h"
#include "os/mounts.h"
#include "plan/home.h"
#include "sandbox/protect.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Nobody is to be kept from anything here, so there are no phases. */
static service *const services[] = {
	[MONITOR_OPEN_SECRET] = service_open_secret,
	[MONITOR_NOTIFIER] = service_notifier,
#if !ON_MACOS
	[MONITOR_SOCKETS] = service_sockets,
	[MONITOR_BIND] = service_bind,
	[MONITOR_ROUTE] = service_route,
	[MONITOR_REDIRECT] = service_redirect,
	[MONITOR_KEY_DIR] = service_key_dir,
	[MONITOR_CHMOD] = service_chmod,
	[MONITOR_HINT] = service_hint,
#endif
};

static int serve(void *arg, const struct monitor_request *request, int fd, struct message_fds *fds,
		 struct error *err)
{
	struct service_call call = { arg, request, fd, { .count = 0 } };
	if (request->kind >= ARRAY_SIZE(services) || !services[request->kind])
		return fail(err, NO_REMEDY, "only an account's sandbox can do that");
	int result = services[request->kind](&call, err);
	if (fds && result >= 0)
		*fds = call.out;
	else
		message_fds_close(&call.out);
	return result;
}

static void record(void *arg, const struct monitor_record *what)
{
	audit_add(((struct attendants *)arg)->supervisor->audit, what);
}

void attendants_on_broken(void *arg, const struct error *why)
{
	const struct supervisor *supervisor = ((struct attendants *)arg)->supervisor;
	supervisor->broken(supervisor->arg, why);
}

static int protect(void *arg, const char *path, struct error *err)
{
	const struct services *own = &((struct attendants *)arg)->services;
	return ON_MACOS ? 0 : protect_path(own->plan, own->spaces, path, err);
}

static int amend(void *arg, struct flat_plan *rows, struct error *err)
{
	struct attendants *attendants = arg;
	struct flat_plan *plan = &attendants->plan->flat;
	const struct flat_plan old = *plan;
	plan->paths = rows->paths;
	plan->pins = rows->pins;
	return ON_MACOS || flat_plan_fill_trust(plan, &attendants->trust, err) < 0
		       ? -1
		       : sandbox_amend(attendants->sandbox, &old, err);
}

static bool before_call(void *arg, const struct seccomp_notif *call)
{
	return traps_before_call(((struct attendants *)arg)->traps, call);
}

/* Returns -1 if there is no such directory, or nothing to watch. */
static int open_journals(const struct plan *plan, bool make)
{
	char path[PATH_MAX];
	if (!plan->home || plan->traps.roots.count == 0 ||
	    text_format(path, sizeof(path), "%s/" USER_STATE_DIR "/" JOURNALS_DIR, plan->home) < 0)
		return -1;
	AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir >= 0 || !make)
		return take_fd(&dir);
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	dir = root < 0 ? -1 : mount_point_open(root, path, S_IFDIR | 0700, 0700);
	return dir < 0 ? -1 : open_journals(plan, false);
}

int attendants_begin(struct attendants *attendants, struct plan *plan,
		     const struct supervisor *supervisor, struct error *err)
{
	*attendants = (struct attendants){
		supervisor,
		plan,
		.monitor = { serve, &attendants->services },
		.traps_owner = { supervisor->base, open_journals(plan, false), record,
				 supervisor->warn, attendants_on_broken, .arg = attendants,
				 .report_failure = supervisor->report_failure },
	};
	return traps_recover(&attendants->plan, &attendants->traps_owner, err);
}

int attendants_limit(struct attendants *attendants, struct error *err)
{
	if (!ON_MACOS)
		attendants->cgroup = cgroup_new_one_shot(&attendants->plan->flat.limits, err);
	return ON_MACOS || attendants->cgroup ? 0 : -1;
}

/* Beside the project's home, and there even if the sandbox is given the real one. NULL if there is
 * no such place. */
static const char *find_tokens_dir(struct plan *plan, struct error *err)
{
	struct arena *arena = &plan->arena;
	const char *store = plan->own_home ? plan->own_home->store : NULL;
	if (!store && plan->home) {
		const char *homes = arena_format(arena, err, "%s/" USER_HOMES_DIR, plan->home);
		const char *project = plan->policy.project ? plan->policy.project : plan->home;
		store = homes ? home_store_path(arena, homes, project, err) : NULL;
	}
	return store ? arena_format(arena, err, "%s/" TOKENS_DIR, store) : NULL;
}

int attendants_start(struct attendants *attendants, const struct spaces *spaces,
		     const struct bridge_relay *relay, struct error *err)
{
	struct broker_host host = { .base = attendants->supervisor->base,
				    .audit = attendants->supervisor->audit,
				    .monitor = &attendants->monitor,
				    .has_namespaces = spaces != NULL,
				    .pid_namespace = -1,
				    .tokens_dir = find_tokens_dir(attendants->plan, err),
				    .before_call = before_call,
				    .arg = attendants };
	if (relay)
		host.relay = *relay;
	attendants->services.plan = &attendants->plan->flat;
	attendants->services.spaces = spaces;
	attendants->broker = broker_new(&attendants->plan->flat, &host, err);
	if (!attendants->broker)
		return -1;
	if (ON_MACOS || !attendants->cgroup)
		return 0;
	AUTO_CLOSE int control =
		cgroup_open(attendants->cgroup, "memory", CGROUP_EVENT_CONTROL, O_WRONLY);
	return broker_watch_limits(attendants->broker, attendants->cgroup, control, err);
}

static int run_secrets(struct services *own, struct error *err)
{
	long long deadline_ms = clock_now_ms() + SECRET_COMMANDS_TIMEOUT_MS;
	VEC_EACH (source, &own->plan->secrets)
		if (source->kind == SECRET_COMMAND &&
		    (services_run_secret(own, source, deadline_ms, err) < 0 ||
		     worker_result(own->secret_command.channel, -1, err) < 0))
			return -1;
	return 0;
}

int attendants_open(struct attendants *attendants, struct error *err)
{
	struct plan *plan = attendants->plan;
	bool prepared = secret_check_exposure(&plan->flat, err) == 0 &&
			run_secrets(&attendants->services, err) == 0 &&
			broker_prepare(attendants->broker, &plan->flat, &plan->arena,
				       &attendants->trust, err) == 0;
	services_forget_secrets(&attendants->services);
	if (!prepared || broker_commit(attendants->broker, err) < 0)
		return -1;
	return flat_plan_fill_trust(&plan->flat, &attendants->trust, err);
}

int attendants_watch_project(struct attendants *attendants, struct error *err)
{
	struct traps_owner *owner = &attendants->traps_owner;
	if (owner->journals < 0)
		owner->journals = open_journals(attendants->plan, true);
	owner->protect = attendants->services.spaces ? protect : NULL;
	owner->amend = attendants->sandbox ? amend : NULL;
	return traps_start(&attendants->traps, attendants->plan, owner, 0, err);
}

int attendants_adopt_listener(void *arg, int listener, struct error *err)
{
	struct attendants *attendants = arg;
	traps_expect_calls(attendants->traps);
	return broker_watch_calls(attendants->broker, listener, err);
}

void attendants_stop(struct attendants *attendants)
{
	traps_finish(take_ptr(&attendants->traps), true);
	broker_free(attendants->broker);
	if (!ON_MACOS)
		cgroup_free(attendants->cgroup);
	services_stop(&attendants->services);
	drop_fd(&attendants->traps_owner.journals);
	plan_drop(&attendants->plan);
}
