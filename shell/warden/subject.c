#include "shell/warden/subject.h"

#include "backends/backend.h"
#include "base/child.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "os/privileges.h"
#include "os/share.h"
#include "plan/build.h"
#include "plan/shares.h"
#include "shell/warden/git_settings.h"
#include "syscalls/confine.h"

#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#if !ON_MACOS
#include <sched.h>
#include <sys/fsuid.h>
#endif

int subject_caller(struct account *account, struct error *err)
{
	if (account_by_uid(geteuid(), account, err) < 0) {
		if (errno != ENOENT)
			return -1;
		/* Containers run programs under uids that have no entry. */
		*account = (struct account){ .uid = geteuid(), .home = "/" };
		text_cut(account->name, sizeof(account->name), "%u", account->uid);
	}
	account->gid = getegid();
	const char *home = getenv("HOME");
	if (home && home[0] == '/' &&
	    text_format(account->home, sizeof(account->home), "%s", home) < 0)
		return fail_errno(err, "cannot use $HOME");
	if (!path_clean(account->home))
		return fail(err, "spell $HOME without it", "the home has a .. component");
	return 0;
}

int subject_confined(const char *name, struct account *account, struct error *err)
{
	int confined =
		account_by_name(name, account, err) < 0 ? -1 : account_is_confined(account, err);
	if (confined == 0)
		return fail(err, "\"warden add\" confines it", "%s is not a confined account",
			    name);
	return confined < 0 ? -1 : 0;
}

int subject_exec_policy(const struct policy_request *extra, struct policy *policy,
			struct error *err)
{
	struct account account;
	AUTO_FREE char *here = getcwd(NULL, 0);
	if (!here)
		(void)fail_errno(err, "cannot find the working directory");
	if (!here || subject_caller(&account, err) < 0)
		return -1;
	struct policy_request request = *extra;
	request.account = &account;
	request.use = POLICY_EXEC;
	request.working_dir = here;
	return policy_load(policy, &request, err);
}

struct plan *subject_exec_plan(const struct policy_request *extra, struct error *err)
{
	AUTO_POLICY struct policy policy = { 0 };
	return subject_exec_policy(extra, &policy, err) < 0 ? NULL
							    : plan_from_policy(&policy, true, err);
}

#if !ON_MACOS
struct view {
	int host;
	struct share_mount share;
};

/* Going back to root's file uid brings its capabilities back. */
static int add_from_host(void *arg, struct error *err)
{
	struct view *view = arg;
	setfsuid(0);
	setfsgid(0);
	if (setns(view->host, CLONE_NEWNS) < 0)
		return fail_errno(err, "cannot change mount namespace");
	return share_view_add(&view->share, err);
}

static int mount_share(void *arg, const char *path, size_t closed, struct error *err)
{
	struct view *view = arg;
	view->share.path = path;
	view->share.closed = closed;
	return child_run(add_from_host, view, err);
}

/* Does what the helper does for its planner. */
static int enter_view(const struct policy *policy, struct error *err)
{
	const struct account *account = &policy->account;
	if (settings_list(&policy->values, "filesystem.share")->count == 0)
		return 0;
	AUTO_CLOSE int host = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	if (share_view_enter(err) < 0)
		return -1;
	AUTO_CLOSE int own = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	if (host < 0 || own < 0 || initgroups(account->name, account->gid) < 0)
		return fail_errno(err, "cannot look at the shares of %s", account->name);
	struct view view = { host, { .view = own, .account = account } };
	setfsgid(account->gid);
	setfsuid(account->uid);
	int result = shares_mount(policy, mount_share, &view, err);
	setfsuid(0);
	setfsgid(0);
	return result;
}
#endif

int subject_take_file_rights(struct policy *policy, struct error *err)
{
	const struct account *account = &policy->account;
	if (geteuid() != 0 || account->uid == 0 || policy->use != POLICY_ACCOUNT)
		return 0;
#if !ON_MACOS
	if (!(policy->monitor = git_settings_serve(err)) || enter_view(policy, err) < 0)
		return -1;
#endif
	if (privileges_leave_root(account, err) < 0 ||
	    privileges_take_file_rights(account, err) < 0)
		return -1;
	return ON_MACOS ? 0 : syscalls_confine_planner(err);
}

static struct plan *subject_login_plan(const struct policy_request *request, struct error *err)
{
	AUTO_POLICY struct policy policy = { 0 };
	if (policy_load(&policy, request, err) < 0 || subject_take_file_rights(&policy, err) < 0)
		return NULL;
	return backend_plan_login(&policy, err);
}

struct plan *subject_plan(const char *name, const char *backend, struct error *err)
{
	struct account account;
	struct policy_flag flag = { "--backend", backend };
	struct policy_request request = { .account = &account,
					  .use = POLICY_ACCOUNT,
					  .flags = &flag,
					  .flag_count = backend != NULL };
	if (name)
		return account_by_name(name, &account, err) < 0 ? NULL
								: subject_login_plan(&request, err);
	int confined = account_by_uid(geteuid(), &account, err) < 0
			       ? 0
			       : account_is_confined(&account, err);
	if (confined < 0)
		return NULL;
	return confined ? subject_login_plan(&request, err) : subject_exec_plan(&request, err);
}

void subject_warn(const struct plan *plan)
{
	VEC_EACH (warning, &plan->warnings)
		warnx("%s", *warning);
}
