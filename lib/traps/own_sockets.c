/* Which sockets the sandbox has bound, by the kernel's list for its network. */
#include "traps/own_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/text.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* As the kernel writes a device's number for itself. */
#define MINOR_BITS 20
#define KNOWN_LIMIT 256

static int table = -1;

/* The latest that were found to be the sandbox's. */
static struct known {
	char *path;
	struct unix_diag_vfs file;
	long long made_ns;
} known[KNOWN_LIMIT];

void own_sockets_use(int netlink)
{
	table = netlink;
}

/* The server's end of a connection has the server's file, but is in the client's network. */
static bool names_file(const struct nlmsghdr *entry, const struct unix_diag_vfs *file)
{
	const struct unix_diag_msg *socket = NLMSG_DATA(entry);
	const struct rtattr *fact = (const void *)(socket + 1);
	return entry->nlmsg_len >= NLMSG_LENGTH(sizeof(*socket)) + RTA_LENGTH(sizeof(*file)) &&
	       (socket->udiag_type == SOCK_DGRAM || socket->udiag_state != TCP_ESTABLISHED) &&
	       fact->rta_type == UNIX_DIAG_VFS && memcmp(RTA_DATA(fact), file, sizeof(*file)) == 0;
}

/* Returns 1, 0 or -1. Reads to the end, or the next question would get the rest. */
static int is_listed(const struct unix_diag_vfs *file)
{
	const struct {
		struct nlmsghdr head;
		struct unix_diag_req body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 },
		      { AF_UNIX, .udiag_states = ~0U, .udiag_show = UDIAG_SHOW_VFS } };
	struct nlmsghdr replies[512];
	bool found = false;
	if (send(table, &request, sizeof(request), 0) < 0)
		return -1;
	for (ssize_t size = 0; (size = recv(table, replies, sizeof(replies), MSG_DONTWAIT)) > 0;)
		for (struct nlmsghdr *entry = replies; NLMSG_OK(entry, size);
		     entry = NLMSG_NEXT(entry, size))
			found |=
				entry->nlmsg_type == SOCK_DIAG_BY_FAMILY && names_file(entry, file);
	return found;
}

bool own_sockets_have(const char *path)
{
	char above[PATH_MAX];
	struct stat dir;
	struct stat st;
	text_cut(above, sizeof(above), "%s", path);
	path_cut_name(above);
	/* A bind reports the name first, and holds the directory's lock until it is complete. On an
	 * overlay only directories show the device that the list has. */
	AUTO_LISTING DIR *listing = table < 0 ? NULL : opendir(above);
	if (!listing || !readdir(listing) || fstat(dirfd(listing), &dir) < 0 ||
	    lstat(path, &st) < 0 || !S_ISSOCK(st.st_mode) || st.st_ino > UINT32_MAX)
		return false;
	static size_t next;
	struct unix_diag_vfs file = { (uint32_t)st.st_ino,
				      major(dir.st_dev) << MINOR_BITS | minor(dir.st_dev) };
	if (is_listed(&file) <= 0)
		return false;
	free(known[next].path);
	known[next] = (struct known){ strdup(path), file, TIME_NS(st.st_mtim) };
	next = (next + 1) % KNOWN_LIMIT;
	return true;
}

void own_sockets_remove_unbound(void)
{
	for (const struct known *was = known; was < known + KNOWN_LIMIT; was++) {
		struct stat st;
		AUTO_CLOSE int dir = was->path ? file_open_parent(was->path, O_PATH) : -1;
		if (dir >= 0 && fstatat(dir, path_name(was->path), &st, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISSOCK(st.st_mode) && st.st_ino == was->file.udiag_vfs_ino &&
		    TIME_NS(st.st_mtim) == was->made_ns && is_listed(&was->file) == 0)
			(void)unlinkat(dir, path_name(was->path), 0);
	}
}
