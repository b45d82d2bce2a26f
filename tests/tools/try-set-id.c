/* try-set-id WAY PATH MODE: gives PATH the octal MODE by one system call, or changes the file in a
 * way that keeps its mode. Prints "ok" or the name of the error. */
#include "plan/syscalls.h"

#include <err.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static long by_tmpfile(const char *path, mode_t mode)
{
	char name[32];
	int fd = open(".", O_TMPFILE | O_WRONLY, mode);
	if (fd < 0 || snprintf(name, sizeof(name), "/proc/self/fd/%d", fd) < 0)
		return -1;
	return linkat(AT_FDCWD, name, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static long by_mapping(const char *path)
{
	char *content = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
	return content == MAP_FAILED ? -1 : (*content = 'X');
}

/* arm64 has only the calls that take a directory. */
static long number_of(const char *call)
{
	long number = syscall_number(call);
	if (number >= 0)
		return number;
	if (strcmp(call, "chmod") == 0)
		return SYS_fchmodat;
	if (strcmp(call, "mknod") == 0)
		return SYS_mknodat;
	if (strcmp(call, "open") == 0 || strcmp(call, "creat") == 0)
		return SYS_openat;
	errx(2, "no such way: %s", call);
}

static long attempt(const char *way, const char *path, mode_t mode)
{
	struct open_how how = { .flags = O_CREAT | O_WRONLY, .mode = mode };
	if (strcmp(way, "fchmod") == 0)
		return fchmod(open(path, O_RDONLY), mode);
	if (strcmp(way, "lchmod") == 0)
		return fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
	if (strcmp(way, "tmpfile") == 0)
		return by_tmpfile(path, mode);
	if (strcmp(way, "mmap") == 0)
		return by_mapping(path);
	long number = number_of(way);
#ifdef SYS_open
	if (number == SYS_chmod || number == SYS_creat || number == SYS_mknod)
		return syscall(number, path, mode, 0);
	if (number == SYS_open)
		return syscall(number, path, how.flags, mode);
#endif
	if (number == SYS_openat)
		return syscall(number, AT_FDCWD, path, how.flags, mode);
	if (number == SYS_openat2)
		return syscall(number, AT_FDCWD, path, &how, sizeof(how));
	return syscall(number, AT_FDCWD, path, mode, 0);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "give a way, a path and a mode");
	long result = attempt(argv[1], argv[2], (mode_t)strtol(argv[3], NULL, 8));
	puts(result < 0 ? strerrorname_np(errno) : "ok");
	return 0;
}
