#include "plan/git/owners.h"

#include "base/file.h"
#include "base/text.h"
#include "os/share.h"
#include "plan/git/files.h"

#include <string.h>
#include <sys/stat.h>

#define PATIENCE_MS 10000
/* More than a survey's budget allows. */
#define ANSWER_LIMIT (16 << 20)
/* A hundredth of that budget, since each starts a process. */
#define QUESTION_COST 80000

static int take_line(struct plan *plan, struct git_owner *owner, const char *line,
		     struct error *err)
{
	const char *text = arena_copy(&plan->arena, line + 1, err);
	if (!text)
		return -1;
	switch (*line) {
	case GIT_OWNER_HOME:
		owner->home = text;
		return 0;
	case GIT_OWNER_READ:
		return vec_add(&plan->arena, &owner->read, err, text) < 0
			       ? -1
			       : vec_add(&plan->arena, &plan->landmarks, err, text);
	case GIT_OWNER_OBEYED:
		return vec_add(&plan->arena, &owner->obeyed, err, text);
	case GIT_OWNER_HOOKS:
	case GIT_OWNER_PROGRAM:
		return vec_add(&plan->arena, &owner->hooks, err,
			       (struct git_hooks){ text, *line == GIT_OWNER_PROGRAM });
	default:
		owner->incomplete = true;
		return 0;
	}
}

static int ask(struct plan *plan, struct git_owner *owner, struct error *err)
{
	struct monitor_request request = { .kind = MONITOR_GIT_SETTINGS };
	struct error said;
	size_t size = 0;
	AUTO_FDS struct message_fds file = { { -1 }, 0 };
	text_cut(request.text, sizeof(request.text), "%s", owner->question);
	AUTO_CLOSE int channel = monitor_open(plan->policy.monitor, &request, -1, err);
	if (channel < 0)
		return -1;
	if (message_receive(channel, &said, sizeof(said), &file, PATIENCE_MS) < 0) {
		(void)fail_errno(err, "no answer");
		return fail_remedy(err, "check that the owner's home can be reached");
	}
	if (file.count != 1) {
		error_copy(err, &said);
		return -1;
	}
	AUTO_FREE char *lines = file_read(fd_path(file.fd[0]).text, ANSWER_LIMIT, &size, err);
	for (const char *line = lines; lines && line < lines + size; line += strlen(line) + 1)
		if (*line && take_line(plan, owner, line, err) < 0)
			return -1;
	return lines ? 0 : -1;
}

/* Returns false if it is the account itself. */
static bool name_owner(const struct plan *plan, const char *dir, char who[PATH_MAX])
{
	const char *share = flat_plan_share(&plan->flat, dir);
	struct stat st;
	bool own = lstat(dir, &st) < 0 || st.st_uid == plan->policy.account.uid;
	if (!own)
		text_cut(who, PATH_MAX, "%u", st.st_uid == SHARE_ROOT_ID ? 0 : st.st_uid);
	else if (share)
		text_cut(who, PATH_MAX, "%s", share);
	return !own || share;
}

static int find(struct git_survey *survey, const char *dir, const char *file,
		const struct git_owner **owner)
{
	struct plan *plan = survey->plan;
	char who[PATH_MAX];
	char question[PATH_MAX];
	*owner = NULL;
	if (plan->policy.use != POLICY_ACCOUNT || !dir || !name_owner(plan, dir, who))
		return 0;
	if (text_format(question, sizeof(question), "%s%s%s", who, file ? "/" : "", file ?: "") <
	    0) {
		survey->incomplete = true;
		return 0;
	}
	for (*owner = plan->git_owners; *owner; *owner = (*owner)->next)
		if (strcmp((*owner)->question, question) == 0)
			return 0;
	if (!plan->policy.monitor) {
		survey->unanswered = true;
		return 0;
	}
	struct git_owner *found = arena_alloc(&plan->arena, sizeof(*found), survey->err);
	if (!found || !(found->question = arena_copy(&plan->arena, question, survey->err)) ||
	    git_spend(survey, QUESTION_COST) < 0)
		return -1;
	if (ask(plan, found, survey->err) < 0)
		return fail_context(survey->err, "cannot read the git settings of the owner of %s",
				    dir);
	found->next = plan->git_owners;
	*owner = plan->git_owners = found;
	return 0;
}

int git_owner_find(struct git_survey *survey, const char *file, const struct git_owner **owner)
{
	return find(survey, survey->dirs.count > 0 ? survey->dirs.items[0] : survey->project, file,
		    owner);
}

int git_owner_of_share(struct git_survey *survey, const struct git_owner **owner)
{
	return find(survey, flat_plan_share(&survey->plan->flat, survey->project), NULL, owner);
}
