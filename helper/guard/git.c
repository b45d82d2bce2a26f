#include "helper/guard/git.h"

#include "helper/guard/git_explain.h"
#include "helper/guard/git_rules.h"
#include "helper/guard/launch.h"
#include "sys/file.h"
#include "sys/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define ANSWER_LIMIT (256 << 20)

static _Noreturn void become_git(const struct guard *guard, char *const *argv, int answer)
{
	int null = open("/dev/null", O_RDWR);
	/* Without optional locks, `git status` leaves the index alone. */
	if (null >= 0 && dup2(answer, STDOUT_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
	    dup2(null, STDERR_FILENO) >= 0 && setenv("GIT_OPTIONAL_LOCKS", "0", 1) == 0)
		execv(guard->real, argv);
	_exit(EXIT_REFUSED);
}

static char *ask_git(struct arena *arena, char *const *argv, const void *guard)
{
	AUTO_CLOSE int answer = memfd_create("answer", 0);
	pid_t pid = answer < 0 ? -1 : fork();
	if (pid == 0)
		become_git(guard, argv, answer);
	int status = 0;
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status != 0 ||
	    lseek(answer, 0, SEEK_SET) < 0)
		return NULL;
	struct error ignored;
	size_t size = 0;
	AUTO_FREE char *text = file_read_fd(answer, "git's answer", ANSWER_LIMIT, &size, &ignored);
	if (text && size > 0 && text[size - 1] == '\n')
		text[size - 1] = '\0';
	return text ? arena_copy(arena, text, &ignored) : NULL;
}

/* Git runs itself: `git stash` runs `git reset --hard`. Where its private directory holds a link
 * to the guarded file, not a copy, those calls come here. */
static bool called_by_git(const struct guard *guard)
{
	char parent[32];
	text_cut(parent, sizeof(parent), "/proc/%d/exe", getppid());
	return launch_same_file(parent, guard->real);
}

static const struct git_refusal *judge_environment(void)
{
	const struct git_refusal *refusal = NULL;
	for (char **entry = environ; *entry && !refusal; entry++)
		if (text_starts_with(*entry, "GIT_CONFIG_KEY_") && strchr(*entry, '='))
			refusal = git_judge_setting(strchr(*entry, '=') + 1);
	return refusal;
}

int git_guard(const struct guard *guard, char **argv)
{
	struct git_line line = git_line_split(argv);
	if (!line.command || called_by_git(guard))
		return launch_exec(guard->real, argv);

	/* An inherited SIG_IGN would throw away the status of each child. */
	(void)signal(SIGCHLD, SIG_DFL);
	if (strcmp(guard->wrapper, WRAPPER_GIT) == 0) {
		AUTO_ARENA struct arena arena = { 0 };
		const struct git_refusal *refusal = judge_environment();
		if (!refusal)
			refusal =
				git_judge_line(&(struct git_judge){ &arena, ask_git, guard }, argv);
		if (refusal)
			return launch_refuse(guard, refusal->reason, refusal->remedy);
	}
	return git_line_is_plain(&line) ? launch_exec(guard->real, argv)
					: git_run_explained(guard->real, argv);
}
