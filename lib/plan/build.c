/* The steps of a plan, in order. */
#include "plan/build.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/container.h"
#include "plan/directory_names.h"
#include "plan/guards.h"
#include "plan/home_build.h"
#include "plan/host_layout.h"
#include "plan/in_place.h"
#include "plan/inner_podman.h"
#include "plan/late.h"
#include "plan/limits.h"
#include "plan/network.h"
#include "plan/own_cgroup.h"
#include "plan/profiles.h"
#include "plan/rules.h"
#include "plan/shares.h"
#include "plan/ssh_keys.h"
#include "plan/syscalls.h"
#include "plan/traps.h"
#include "policy/sensitive.h"
#include "proto/session.h"

#include <string.h>
#include <sys/stat.h>

/* LENGTH bytes of PATH: for a glob, its literal part. */
static int note_writable(struct plan *plan, const char *path, size_t length, struct error *err)
{
	const char *spelled = arena_format(&plan->arena, err, "%.*s", (int)length, path);
	if (!spelled)
		return -1;
	AUTO_FREE char *real = spelled[0] == '/' ? realpath(spelled, NULL) : NULL;
	if (!real || sensitive_is_system(real))
		return 0;
	const char *copy = arena_copy(&plan->arena, real, err);
	return copy ? vec_add(&plan->arena, &plan->writable, err, copy) : -1;
}

static int find_writable(struct plan *plan, struct error *err)
{
	const struct settings *values = &plan->policy.values;
	VEC_EACH (value, settings_list(values, "filesystem.write"))
		if ((value->origin.source != SOURCE_PRESET ||
		     strcmp(value->text, plan->policy.account.home) != 0) &&
		    note_writable(plan, value->text, (size_t)value->number, err) < 0)
			return -1;
	VEC_EACH (mount, settings_list(values, "filesystem.mounts"))
		if (!settings_number(mount->fields, "readonly") &&
		    note_writable(plan, settings_text(mount->fields, "host"), PATH_MAX, err) < 0)
			return -1;
	return 0;
}

static int find_home(struct plan *plan, struct error *err)
{
	const char *home = plan->policy.account.home;
	struct resolved found = { .presence = MISSING };
	if (home[0] == '/' && resolve_path(plan, home, &found, err) < 0)
		return -1;
	if (found.presence == PRESENT && geteuid() == 0 && file_access(found.path, X_OK) < 0)
		return fail(err, "export it without root_squash, or let others search it",
			    "root cannot look into the home %s", found.path);
	if (found.presence == PRESENT && S_ISDIR(found.mode) && !sensitive_is_system(found.path))
		plan->home = found.path;
	else if (plan->policy.use == POLICY_ACCOUNT)
		return plan_warn(plan, NULL, err,
				 "%s has no home: %s is missing, or a system directory",
				 plan->policy.account.name, home);
	return 0;
}

/* The kernel guards a mount point only against processes of its own namespace. */
static int warn_of_nesting(struct plan *plan, struct error *err)
{
	const struct setting *nested = settings_get(&plan->policy.values, "syscalls.nested");
	VEC_EACH (entry, &plan->paths)
		if (nested && nested->number && !entry->implied && plan_shows_host(entry->parent) &&
		    !entry->parent->state && entry->parent->access == ACCESS_WRITE)
			return plan_warn(plan, &nested->origin, err,
					 "syscalls.nested lets the agent replace, delete or move "
					 "what is protected "
					 "within a writable tree, such as %s",
					 entry->path);
	return 0;
}

/* One policy may serve several backends, so this is no fault. */
static int warn_of_image(struct plan *plan, struct error *err)
{
	const struct setting *image = settings_get(&plan->policy.values, "container.image");
	if (!image || container_image(plan))
		return 0;
	return plan_warn(
		plan, &image->origin, err,
		"container.image is for the backends podman and docker; %s shows the host's "
		"own system directories",
		policy_backend(&plan->policy));
}

static int check_system(struct plan *plan, struct error *err)
{
	if (!container_image(plan) && (!plan_shows_host(plan_lookup(plan, "/usr")) ||
				       !plan_shows_host(plan_lookup(plan, REAL_ETC))))
		return fail(err, "keep the preset @base, or list them in filesystem.read",
			    "no program can run without /usr and /etc");
	return 0;
}

/* All that reads the account's files, or walks its trees for what to protect. */
static int search(struct planner *planner, struct error *err)
{
	return rules_add_searches(planner, err) < 0 ? -1 : traps_add_names(planner, err);
}

static int mask_sockets(struct planner *planner, struct error *err)
{
	return ON_MACOS ? 0 : sockets_add_masks(planner, err);
}

static int finish_search(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	if (traps_find_roots(plan, err) < 0 ||
	    (!ON_MACOS && sockets_check_faults(planner, err) < 0))
		return -1;
	return plan->in_place ? 0 : warn_of_nesting(plan, err);
}

/* A one-shot sandbox searches at once, since what it finds may grant, and shapes its home. */
static int plan_files(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	bool now = plan->one_shot;
	if ((plan->policy.use == POLICY_EXEC && find_writable(plan, err) < 0) ||
	    find_home(plan, err) < 0 || builtin_add_protections(planner, err) < 0 ||
	    home_begin(planner, err) < 0 || shares_add(planner, err) < 0 ||
	    rules_add_grants(planner, err) < 0 || host_layout_add_grants(planner, err) < 0 ||
	    (now && search(planner, err) < 0) || home_follow_policy(planner, err) < 0 ||
	    builtin_add_furniture(planner, err) < 0 || (now && mask_sockets(planner, err) < 0) ||
	    aliases_add_mounts(planner, err) < 0 || plan_apply_precedence(plan, err) < 0 ||
	    home_finish(planner, err) < 0 || aliases_check_places(plan, err) < 0 ||
	    (now && finish_search(planner, err) < 0) || warn_of_image(plan, err) < 0)
		return -1;
	return check_system(plan, err);
}

static int check_shell(struct plan *plan, struct error *err)
{
	const struct setting *shell = settings_get(&plan->policy.values, "shell");
	struct resolved found;
	if (resolve_path(plan, shell->text, &found, err) < 0)
		return -1;
	const char *fault = NULL;
	if (found.presence != PRESENT || !S_ISREG(found.mode) || !(found.mode & 0111))
		fault = "is not a program";
	else if (shell_is_wsh(found.path))
		fault = "is wsh, which would only start itself again";
	else if (!plan_shows_host(plan_lookup(plan, found.path)))
		fault = "is not visible in the sandbox";
	if (fault)
		return fail(err, "set shell to a real one, such as /bin/bash",
			    "%s: the shell %s %s", origin_text(&shell->origin).text, shell->text,
			    fault);
	return 0;
}

static int check_working_dir(struct plan *plan, struct error *err)
{
	const struct setting *given = settings_get(&plan->policy.values, "working_dir");
	struct resolved found;
	if (plan->policy.use != POLICY_ACCOUNT || !given)
		return 0;
	if (resolve_path(plan, plan->working_dir, &found, err) < 0)
		return -1;
	const struct plan_path *entry = plan_lookup(plan, plan->working_dir);
	if (!plan_shows_host(entry))
		entry = plan_lookup(plan, found.path);
	if (!entry || entry->access == ACCESS_NONE)
		return plan_warn(plan, &given->origin, err,
				 "working_dir %s is not visible in the sandbox", plan->working_dir);
	return 0;
}

static int add_session_file(struct plan *plan, struct error *err)
{
	AUTO_FREE char *records = NULL;
	size_t size = 0;
	string_vec lacking = { 0 };
	if (plan->policy.use == POLICY_ACCOUNT && profiles_find_lacking(plan, &lacking, err) < 0)
		return -1;
	FILE *out = open_memstream(&records, &size);
	if (!out)
		return fail_memory(err);
	fprintf(out, SESSION_ACCOUNT "=%s%c", plan->policy.account.name, 0);
	fprintf(out, SESSION_UID "=%u%c", plan->policy.account.uid, 0);
	fprintf(out, SESSION_SHELL "=%s%c", plan->shell, 0);
	fprintf(out, SESSION_WORKING_DIR "=%s%c", plan->working_dir, 0);
	VEC_EACH (name, settings_list(&plan->policy.values, "environment.pass"))
		fprintf(out, SESSION_PASS "=%s%c", name->text, 0);
	bool sets_path = false;
	VEC_EACH (variable, &plan->variables) {
		fprintf(out, SESSION_SET "=%s%c", *variable, 0);
		sets_path |= text_starts_with(*variable, "PATH=");
	}
	if (!sets_path && plan->policy.use == POLICY_ACCOUNT)
		fprintf(out, SESSION_LOCAL_BIN "=%c", 0);
	VEC_EACH (name, &lacking)
		fprintf(out, SESSION_LACKS "=%s%c", *name, 0);
	bool failed = ferror(out);
	char *content = fclose(out) != 0 || failed ? NULL : arena_alloc(&plan->arena, size, err);
	if (!content)
		return fail_memory(err);
	memcpy(content, records, size);
	const char *path = in_place_path(plan, SESSION_FILE, err);
	return path ? plan_add_file(plan, path, content, size, 0444, "every sandbox", err) : -1;
}

/* The second stage of a standing sandbox's plan. */
static int refine(struct planner *planner, struct error *err)
{
	struct plan *plan = planner->plan;
	if (guard_plan_ceiling(plan, err) < 0 || plan_apply_precedence(plan, err) < 0 ||
	    (plan->stages->ceiling && plan->stages->ceiling(&plan->flat, err) < 0))
		return -1;
	size_t first = plan->rules.count;
	plan->stages->blocked = true;
	if (search(planner, err) < 0 || mask_sockets(planner, err) < 0 ||
	    aliases_repeat(planner, first, err) < 0 || plan_apply_precedence(plan, err) < 0 ||
	    finish_search(planner, err) < 0 || check_system(plan, err) < 0)
		return -1;
	return plan->policy.use == POLICY_ACCOUNT && !container_image(plan) ? check_shell(plan, err)
									    : 0;
}

/* The agent must not be able to have its sandbox planned again and again. */
static int choose_landmarks(struct plan *plan, struct error *err)
{
	string_vec *chosen = &plan->flat.landmarks;
	VEC_EACH (landmark, &plan->landmarks) {
		char dir[PATH_MAX];
		text_cut(dir, sizeof(dir), "%s", *landmark);
		path_cut_name(dir);
		if (!traps_is_writable(plan, dir) &&
		    vec_add(&plan->arena, chosen, err, *landmark) < 0)
			return -1;
	}
	return 0;
}

static int build(struct plan *plan, struct error *err)
{
	struct planner planner = { .plan = plan };
	const struct settings *values = &plan->policy.values;
	demands_read(&plan->policy, plan->demands);
	plan->strict = settings_is(values, "mode", "strict");
	plan->linger = settings_number(values, "linger") && !plan->strict && !plan->one_shot;
	plan->enable_pty = settings_number(values, "enable_pty");
	plan->shell = settings_text(values, "shell");
	plan->working_dir = plan->policy.working_dir;
	if (!plan->working_dir)
		plan->working_dir = settings_text(values, "working_dir");
	if (!plan->working_dir)
		plan->working_dir = plan->policy.account.home;

	if (in_place_begin(plan, err) < 0 || plan_files(&planner, err) < 0 ||
	    limits_plan(plan, err) < 0 || (!ON_MACOS && own_cgroup_plan(plan, err) < 0) ||
	    directory_names_plan(plan, err) < 0 || inner_podman_plan(plan, err) < 0 ||
	    check_working_dir(plan, err) < 0 ||
	    (plan->policy.use == POLICY_ACCOUNT && !container_image(plan) &&
	     check_shell(plan, err) < 0) ||
	    plan_add_variable(plan, "SHELL", plan->shell, err) < 0 ||
	    network_plan_build(plan, err) < 0 || (!ON_MACOS && syscall_plan_build(plan, err) < 0) ||
	    ssh_keys_plan_build(plan, err) < 0 || profiles_plan_build(plan, err) < 0)
		return -1;
	VEC_EACH (variable, settings_list(values, "environment.set"))
		if (vec_add(&plan->arena, &plan->variables, err, variable->text) < 0)
			return -1;
	if (add_session_file(plan, err) < 0 || plan_flatten(plan, err) < 0 ||
	    (!plan->one_shot && refine(&planner, err) < 0) || guard_plan_build(plan, err) < 0)
		return -1;
	return plan_apply_precedence(plan, err) < 0 || late_finish(plan, err) < 0 ||
			       (!plan->one_shot && choose_landmarks(plan, err) < 0)
		       ? -1
		       : 0;
}

static struct plan *make(struct policy *policy, bool one_shot, struct plan_stages *stages,
			 struct error *err)
{
	AUTO_PLAN struct plan *plan = calloc(1, sizeof(*plan));
	if (!plan) {
		policy_free(policy);
		(void)fail_memory(err);
		return NULL;
	}
	plan->policy = *policy;
	plan->begun_ns = clock_real_ns() - FILE_TICK_NS;
	plan->stages = stages ? stages : arena_alloc(&plan->arena, sizeof(*stages), err);
	policy->arena = (struct arena){ 0 };
	plan->one_shot = one_shot || policy->use == POLICY_EXEC;
	return !plan->stages || build(plan, err) < 0 ? NULL : take_ptr(&plan);
}

struct plan *plan_from_policy(struct policy *policy, bool one_shot, struct error *err)
{
	return make(policy, one_shot, NULL, err);
}

struct plan *plan_in_stages(struct policy *policy, struct plan_stages *stages, struct error *err)
{
	return make(policy, false, stages, err);
}

int plan_renew(struct plan **plan, struct error *err)
{
	AUTO_PLAN struct plan *old = *plan;
	*plan = make(&old->policy, old->one_shot, NULL, err);
	return *plan ? 0 : -1;
}
