/* The system calls that Warden knows, and what it thinks of each. Any other gets ENOSYS, whatever
 * libseccomp knows. So does clone3, whose flags are in memory, where no filter can read them. */
#include "syscalls/rulings.h"

#include "base/text.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static const struct {
	enum ruling ruling;
	const char *names;
} groups[] = {
	/* Descriptors */
	{ RULING_ALLOWED,
	  "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close "
	  "close_range dup dup2 dup3 fcntl flock ioctl pipe pipe2 sendfile splice tee vmsplice "
	  "copy_file_range fsync fdatasync sync syncfs sync_file_range fadvise64 readahead "
	  "cachestat fallocate io_setup io_destroy io_submit io_cancel io_getevents "
	  "io_pgetevents" },
	/* Files */
	{ RULING_ALLOWED,
	  "open openat creat stat fstat lstat newfstatat statx statfs fstatfs statmount "
	  "listmount access faccessat faccessat2 getdents getdents64 getcwd chdir fchdir mkdir "
	  "mkdirat rmdir rename renameat renameat2 link linkat unlink unlinkat symlink symlinkat "
	  "readlink readlinkat mknod mknodat chmod fchmod fchmodat fchmodat2 chown fchown lchown "
	  "fchownat umask truncate ftruncate utime utimes utimensat futimesat name_to_handle_at "
	  "getxattr lgetxattr fgetxattr getxattrat setxattr lsetxattr fsetxattr setxattrat "
	  "listxattr llistxattr flistxattr listxattrat removexattr lremovexattr fremovexattr "
	  "removexattrat file_getattr file_setattr" },
	/* Waiting */
	{ RULING_ALLOWED,
	  "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
	  "epoll_pwait2 eventfd eventfd2 inotify_init inotify_init1 inotify_add_watch "
	  "inotify_rm_watch futex futex_waitv futex_wake futex_wait futex_requeue set_robust_list "
	  "get_robust_list pause restart_syscall" },
	/* Memory */
	{ RULING_ALLOWED,
	  "brk mmap munmap mremap mprotect msync mincore madvise mlock mlock2 munlock mlockall "
	  "munlockall mseal memfd_create memfd_secret membarrier remap_file_pages pkey_alloc "
	  "pkey_free pkey_mprotect map_shadow_stack mbind get_mempolicy set_mempolicy "
	  "set_mempolicy_home_node" },
	/* Processes */
	{ RULING_ALLOWED,
	  "clone fork vfork unshare execve execveat exit exit_group wait4 waitid getpid getppid "
	  "gettid getpgid setpgid getpgrp getsid setsid set_tid_address rseq arch_prctl prctl "
	  "get_thread_area set_thread_area personality getrlimit setrlimit prlimit64 getrusage "
	  "getpriority setpriority ioprio_get ioprio_set getcpu sched_yield sched_getaffinity "
	  "sched_setaffinity sched_getattr sched_setattr sched_getparam sched_setparam "
	  "sched_getscheduler sched_setscheduler sched_get_priority_max sched_get_priority_min "
	  "sched_rr_get_interval pidfd_open process_mrelease uname sysinfo getrandom" },
	/* Giving up rights, as a login service does after it has joined */
	{ RULING_ALLOWED,
	  "getuid geteuid getresuid getgid getegid getresgid getgroups setuid setreuid setresuid "
	  "setfsuid setgid setregid setresgid setfsgid setgroups capget capset chroot seccomp "
	  "landlock_create_ruleset landlock_add_rule landlock_restrict_self lsm_get_self_attr "
	  "lsm_set_self_attr lsm_list_modules" },
	/* Signals and time. Without a capability, adjtimex only reads. */
	{ RULING_ALLOWED,
	  "kill tkill tgkill pidfd_send_signal rt_sigaction rt_sigprocmask rt_sigreturn "
	  "rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_tgsigqueueinfo rt_sigsuspend "
	  "sigaltstack signalfd signalfd4 alarm getitimer setitimer time times gettimeofday "
	  "clock_gettime clock_getres clock_nanosleep nanosleep adjtimex clock_adjtime "
	  "timer_create timer_settime timer_gettime timer_getoverrun timer_delete timerfd_create "
	  "timerfd_settime timerfd_gettime" },
	/* Sockets and IPC */
	{ RULING_ALLOWED,
	  "socket socketpair bind listen accept accept4 connect shutdown getsockname getpeername "
	  "getsockopt setsockopt sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg shmget shmat "
	  "shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open "
	  "mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr" },
	{ RULING_TRACING,
	  "ptrace process_vm_readv process_vm_writev process_madvise pidfd_getfd kcmp" },
	{ RULING_NESTING,
	  "setns mount umount2 pivot_root open_tree open_tree_attr move_mount mount_setattr fsopen "
	  "fsconfig fsmount fspick sethostname setdomainname" },
	{ RULING_UNLISTED,
	  "migrate_pages move_pages modify_ldt fanotify_init fanotify_mark quotactl quotactl_fd "
	  "sysfs ustat" },
	{ RULING_DANGEROUS,
	  "bpf init_module finit_module delete_module kexec_load kexec_file_load reboot swapon "
	  "swapoff acct iopl ioperm syslog settimeofday clock_settime open_by_handle_at uselib "
	  "lookup_dcookie add_key request_key io_uring_enter io_uring_register" },
	{ RULING_PROBED, "perf_event_open userfaultfd vhangup" },
	{ RULING_OPENAT2, "openat2" },
	{ RULING_ROUTINE, "keyctl io_uring_setup" },
};

#define NAMESPACES \
	(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | \
	 CLONE_NEWCGROUP)
#define PERSONAS (PER_LINUX32 | UNAME26 | ADDR_NO_RANDOMIZE)

/* clang-format off */
#define ALWAYS { { 0 } }
#define IS(index, value) { index, UINT32_MAX, value }
#define HAS(index, bits) { index, bits, bits }
#define LACKS(index, bits) { index, bits, 0 }
#define SOCKET_TYPE(type) { 1, 0xf, type }
/* The two families differ in one bit. */
#define INTERNET { 0, ~(uint32_t)(AF_INET ^ AF_INET6), AF_INET }

#define SET_ID (S_ISUID | S_ISGID)
#define CREATES (O_CREAT | (O_TMPFILE & ~O_DIRECTORY))
/* FLAGS and MODE say which argument that is. An open that creates nothing ignores its mode. */
#define WRITES(call) { call, RULING_WRITING, ALWAYS }
#define CHANGES_MODE(call, mode) \
	{ call, RULING_ALLOWED, { LACKS(mode, SET_ID) } }, \
	{ call, RULING_SET_ID, ALWAYS }
#define MAKES_FILE(call, mode) \
	{ call, RULING_WRITING, { LACKS(mode, SET_ID) } }, \
	{ call, RULING_SET_ID, ALWAYS }
#define OPENS(call, flags, mode) \
	{ call, RULING_ALLOWED, { LACKS(flags, O_ACCMODE | CREATES) } }, \
	{ call, RULING_WRITING, { LACKS(flags, CREATES) } }, \
	MAKES_FILE(call, mode)
/* clang-format on */

const struct argument_rule argument_rules[] = {
	{ SYS_clone, RULING_ALLOWED, { LACKS(0, NAMESPACES) } },
	{ SYS_clone, RULING_NESTING, ALWAYS },
	{ SYS_unshare, RULING_ALLOWED, { LACKS(0, NAMESPACES | CLONE_NEWTIME) } },
	{ SYS_unshare, RULING_NESTING, ALWAYS },

	OPENS(SYS_openat, 2, 3),
	MAKES_FILE(SYS_mknodat, 2),
	CHANGES_MODE(SYS_fchmod, 1),
	CHANGES_MODE(SYS_fchmodat, 2),
	CHANGES_MODE(CALL_FCHMODAT2, 2),
	/* The kernel takes no set-ID bit from mkdir's mode. */
	WRITES(SYS_mkdirat),
	WRITES(SYS_renameat),
	WRITES(SYS_renameat2),
	WRITES(SYS_linkat),
	WRITES(SYS_symlinkat),
	/* A Unix socket gets a name, which git takes for "refs", and which could clear a call. */
	WRITES(SYS_bind),
	/* An ACL can let others run a set-ID program that exists. */
	WRITES(SYS_setxattr),
	WRITES(SYS_lsetxattr),
	WRITES(SYS_fsetxattr),
	WRITES(CALL_SETXATTRAT),
#ifdef SYS_open
	OPENS(SYS_open, 1, 2),
	MAKES_FILE(SYS_creat, 1),
	MAKES_FILE(SYS_mknod, 1),
	CHANGES_MODE(SYS_chmod, 1),
	WRITES(SYS_mkdir),
	WRITES(SYS_rename),
	WRITES(SYS_link),
	WRITES(SYS_symlink),
#endif

	/* These type into the terminal, for whoever reads it next. */
	{ SYS_ioctl, RULING_DANGEROUS, { IS(1, TIOCSTI) } },
	{ SYS_ioctl, RULING_DANGEROUS, { IS(1, TIOCLINUX) } },

	/* Once Warden's listener had closed, a later one could let a refused call continue. */
	{ SYS_seccomp,
	  RULING_LISTENER,
	  { IS(0, SECCOMP_SET_MODE_FILTER), HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER) } },

	{ SYS_personality, RULING_ALLOWED, { LACKS(0, ~(uint32_t)PERSONAS) } },
	{ SYS_personality, RULING_ALLOWED, { IS(0, UINT32_MAX) } },
	{ SYS_personality, RULING_UNLISTED, ALWAYS },

	{ SYS_socket, RULING_ALLOWED, { IS(0, AF_UNIX) } },
	{ SYS_socket, RULING_ALLOWED, { IS(0, AF_NETLINK), IS(2, NETLINK_ROUTE) } },
	{ SYS_socket, RULING_ALLOWED, { IS(0, AF_NETLINK), IS(2, NETLINK_SOCK_DIAG) } },
	{ SYS_socket, RULING_ALLOWED, { IS(0, AF_NETLINK), IS(2, NETLINK_KOBJECT_UEVENT) } },
	{ SYS_socket, RULING_PROTOCOL, { IS(0, AF_NETLINK) } },
	{ SYS_socket, RULING_DANGEROUS, { IS(0, AF_PACKET) } },
	{ SYS_socket, RULING_DANGEROUS, { INTERNET, SOCKET_TYPE(SOCK_RAW) } },
	{ SYS_socket, RULING_DANGEROUS, { INTERNET, SOCKET_TYPE(SOCK_PACKET) } },
	{ SYS_socket, RULING_PROTOCOL, { INTERNET, SOCKET_TYPE(SOCK_SEQPACKET) } },
	{ SYS_socket, RULING_PROTOCOL, { INTERNET, SOCKET_TYPE(SOCK_DCCP) } },
	{ SYS_socket, RULING_ALLOWED, { INTERNET, IS(2, IPPROTO_IP) } },
	{ SYS_socket, RULING_ALLOWED, { INTERNET, IS(2, IPPROTO_TCP) } },
	{ SYS_socket, RULING_ALLOWED, { INTERNET, IS(2, IPPROTO_UDP) } },
	{ SYS_socket, RULING_ALLOWED, { INTERNET, IS(2, IPPROTO_ICMP) } },
	{ SYS_socket, RULING_ALLOWED, { INTERNET, IS(2, IPPROTO_ICMPV6) } },
	{ SYS_socket, RULING_PROTOCOL, { INTERNET } },
	/* Among the rest is AF_VSOCK, which no network namespace confines. */
	{ SYS_socket, RULING_PROBED, ALWAYS },
	{ SYS_socketpair, RULING_ALLOWED, { IS(0, AF_UNIX) } },
	{ SYS_socketpair, RULING_PROBED, ALWAYS },
};
const size_t argument_rule_count = ARRAY_SIZE(argument_rules);

void syscall_set_defaults(enum ruling rulings[SYSCALL_LIMIT])
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		for (const char *at = groups[i].names; *at; at += strspn(at, " ")) {
			struct syscall_name name;
			size_t length = strcspn(at, " ");
			text_cut(name.text, sizeof(name.text), "%.*s", (int)length, at);
			at += length;
			int number = syscall_number(name.text);
			if (number >= 0)
				rulings[number] = groups[i].ruling;
		}
	}
}
