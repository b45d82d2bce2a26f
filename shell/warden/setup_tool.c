/* Runs the system's own tools, which know how to lock and edit its files. */
#include "shell/warden/setup.h"
#include "sys/child.h"
#include "sys/file.h"
#include "sys/path.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

static int fail_with_output(const char *tool, int output, struct error *err)
{
	char text[sizeof(err->cause)] = "";
	ssize_t size = pread(output, text, sizeof(text) - 1, 0);
	if (size <= 0)
		return fail(err, NO_REMEDY, "%s failed", tool);
	text[strcspn(text, "\r\n")] = '\0';
	return fail(err, NO_REMEDY, "%s failed: %s", path_name(tool), text);
}

int tool_run_argv(const char *const *argv, const char *input, struct error *err)
{
	static const char *const environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL };
	AUTO_CLOSE int in = memfd_create("input", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);
	if (in < 0 || out < 0 || (input && file_write_all(in, input, strlen(input)) < 0) ||
	    lseek(in, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot prepare to run %s", argv[0]);

	const int fds[] = { in, -1, out };
	struct child_program tool = {
		.argv = argv, .envp = environment, .fds = fds, .fd_count = ARRAY_SIZE(fds)
	};
	pid_t pid = child_spawn(&tool, err);
	if (pid < 0)
		return -1;
	int status = 0;
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return fail_errno(err, "cannot wait for %s", argv[0]);
	return status == 0 ? 0 : fail_with_output(argv[0], out, err);
}
