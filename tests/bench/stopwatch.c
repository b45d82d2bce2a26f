/* stopwatch COMMAND...: runs COMMAND with its output discarded, and prints the milliseconds that it
 * took. In C, because an interpreter's own fork is longer than some of what is measured. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	posix_spawn_file_actions_t quiet;
	if (argc < 2)
		errx(2, "usage: stopwatch COMMAND...");
	if (posix_spawn_file_actions_init(&quiet) != 0 ||
	    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) != 0)
		errx(1, "out of memory");
	pid_t pid = 0;
	int status = 0;
	double start_ms = now_ms();
	errno = posix_spawnp(&pid, argv[1], &quiet, NULL, argv + 1, environ);
	if (errno != 0 || waitpid(pid, &status, 0) < 0)
		err(1, "cannot run %s", argv[1]);
	double took_ms = now_ms() - start_ms;
	if (status != 0)
		errx(1, "%s ended with wait status %d", argv[1], status);
	printf("%.3f\n", took_ms);
	return 0;
}
