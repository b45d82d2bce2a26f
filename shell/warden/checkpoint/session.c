#include "shell/warden/checkpoint/session.h"

#include "base/child.h"
#include "base/places.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/build.h"
#include "plan/standing.h"
#include "shell/warden/checkpoint/groups.h"
#include "shell/warden/checkpoint/taking.h"
#include "shell/warden/subject.h"

#include <fcntl.h>
#include <getopt.h>
#include <string.h>
#include <sys/mman.h>

int session_option_end(int argc, char **argv)
{
	int end = 0;
	while (end < argc && strcmp(argv[end], "--") != 0)
		end++;
	return end;
}

bool session_parse(struct session *session, int option_end, int argc, char **argv)
{
	session->name = optind < option_end ? argv[optind] : NULL;
	if (option_end < argc)
		session->paths = (string_vec){ (const char **)argv + option_end + 1,
					       (size_t)(argc - option_end - 1), 0 };
	return option_end - optind <= 1;
}

bool session_parse_id(const char *text, unsigned *id)
{
	size_t digits = strspn(text, "0123456789");
	*id = (unsigned)strtoul(text, NULL, 10);
	return digits > 0 && digits < 10 && !text[digits];
}

/* Only root can enter the directories above it, so the account owns the store and cannot reach it.
 */
static int open_accounts_store(const struct account *account, bool create, struct error *err)
{
	char state[PATH_MAX];
	char path[PATH_MAX];
	text_cut(state, sizeof(state), STATE_DIR "/%s", account->name);
	text_cut(path, sizeof(path), STATE_DIR "/%s/" CHECKPOINTS_DIR, account->name);
	const char *const dirs[] = { STATE_DIR, state, path };
	for (size_t i = 0; create && i < ARRAY_SIZE(dirs); i++)
		if (mkdir(dirs[i], 0700) < 0 && errno != EEXIST)
			return fail_errno(err, "cannot create %s", dirs[i]);
	AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0 || fchown(dir, account->uid, account->gid) < 0)
		return fail_errno(err, "cannot open %s", path);
	return take_fd(&dir);
}

static int load_policy(struct session *session, struct error *err)
{
	struct account account;
	struct policy_request request = { .account = &account, .use = POLICY_ACCOUNT };
	if (!session->name)
		return subject_exec_policy(&request, &session->policy, err);
	if (subject_confined(session->name, &account, err) < 0)
		return access(session->name, F_OK) == 0
			       ? fail_remedy(err, "put \"--\" before a path")
			       : -1;
	if (geteuid() != 0)
		return fail(err, "run it with sudo", "an account's checkpoints need root");
	return policy_load(&session->policy, &request, err);
}

static int fail_none(const struct session *session, struct error *err)
{
	if (session->name)
		return fail(err, "\"warden share\" and \"warden checkpoint\" take one",
			    "%s has no checkpoint", session->name);
	return fail(err, "take one with \"warden exec --checkpoint\", or name an account",
		    "%s has no checkpoint", session->policy.project);
}

int session_open(struct session *session, bool create, struct error *err)
{
	void *shared = mmap(NULL, sizeof(*session->outcome), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return fail_memory(err);
	session->outcome = shared;
	session->dir = -1;
	if (!getcwd(session->working_dir, sizeof(session->working_dir)))
		text_cut(session->working_dir, sizeof(session->working_dir), "/");
	if (load_policy(session, err) < 0)
		return -1;
	session->dir = session->name ? open_accounts_store(&session->policy.account, create, err)
				     : taking_open_project(&session->policy, create, err);
	if (session->dir < 0)
		return errno == ENOENT && !create ? fail_none(session, err) : -1;
	return 0;
}

void session_close(struct session *session)
{
	if (session->outcome) {
		munmap(session->outcome, sizeof(*session->outcome));
		drop_fd(&session->dir);
	}
	policy_free(&session->policy);
}

struct job {
	struct session *session;
	session_step *step;
	void *arg;
};

static int perform(void *arg, struct error *err)
{
	const struct job *job = arg;
	struct session *session = job->session;
	struct policy *policy = &session->policy;
	const char *project = policy->project;
	/* Or an agent could stop an undo with a crowd of files that have hidden names. */
	policy->unmounted = true;
	if ((!ON_MACOS && session->restores && groups_start(policy, err) < 0) ||
	    subject_take_file_rights(policy, err) < 0)
		return -1;
	AUTO_PLAN struct plan *plan = session->name ? backend_plan_login(policy, err)
						    : plan_from_policy(policy, true, err);
	AUTO_COVERAGE struct coverage coverage = { 0 };
	if (!plan || (session->compares && coverage_see_through(&plan, project, err) < 0) ||
	    coverage_find(&coverage, plan, project, err) < 0)
		return -1;
	session->plan = &plan;
	int result = job->step(session, &coverage, job->arg, err);
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && result == 0)
		return fail_errno(err, "cannot write to standard output");
	return result;
}

int session_run(struct session *session, session_step *step, void *arg, struct error *err)
{
	if (fflush(stdout) != 0)
		return fail_errno(err, "cannot write to standard output");
	return child_run(perform, &(struct job){ session, step, arg }, err);
}
