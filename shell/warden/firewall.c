/* warden firewall [NAME]: decides whose network the host's table blocks. systemd runs it, and so
 * does the helper of NAME at each start and reload. */
#include "shell/warden/firewall.h"

#include "base/syslog.h"
#include "base/worker.h"
#include "policy/policy.h"
#include "shell/warden/commands.h"
#include "shell/warden/subject.h"

#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define UNCOVERED "a confined account may have the network outside its sandbox"
#define FIRST_PID_NAMESPACE 0xeffffffcU
#define PATIENCE_S 50

static bool is_same(const uid_set *one, const uid_set *other)
{
	VEC_EACH (uid, one)
		if (!uid_set_has(other, *uid))
			return false;
	return one->count == other->count;
}

/* A running sandbox keeps its old policy if the new one has a fault, and so does the table. */
static const char *find_exemption(const struct account *account, const struct firewall *now)
{
	struct error ignored;
	AUTO_POLICY struct policy policy = { 0 };
	struct policy_request request = { .account = account, .use = POLICY_ACCOUNT };
	if (policy_load(&policy, &request, &ignored) < 0)
		return uid_set_has(&now->exempt, account->uid) ? "its last valid policy" : NULL;
	if (settings_is(&policy.values, "network.mode", "host"))
		return "network.mode = \"host\"";
	return settings_number(&policy.values, "require_pam") ? NULL : "require_pam = false";
}

struct planning {
	struct arena *arena;
	const struct firewall *now;
	struct firewall *wanted;
	firewall_account_vec *accounts;
	struct error fault; /* the last one; it must not keep the other accounts out of the table */
};

static int add_account(struct planning *planning, const struct account *account, struct error *err)
{
	struct firewall_account entry = { .account = *account,
					  .exemption = find_exemption(account, planning->now) };
	uid_set *set = entry.exemption ? &planning->wanted->exempt : &planning->wanted->blocked;
	if (uid_set_add(planning->arena, set, account->uid, err) < 0)
		return -1;
	return vec_add(planning->arena, planning->accounts, err, entry);
}

/* A directory service may not list an account, or may be down. UID stays, unless it is certainly
 * not a confined account's. */
static int add_unlisted(struct planning *planning, uid_t uid, struct error *err)
{
	struct account account;
	if (uid_set_has(&planning->wanted->blocked, uid) ||
	    uid_set_has(&planning->wanted->exempt, uid))
		return 0;
	int confined = account_by_uid(uid, &account, err);
	if (confined < 0 && errno == ENOENT)
		return 0;
	if (confined == 0 && (confined = account_is_confined(&account, err)) >= 0)
		return confined ? add_account(planning, &account, err) : 0;
	planning->fault = *err;
	return uid_set_has(&planning->now->blocked, uid)
		       ? uid_set_add(planning->arena, &planning->wanted->blocked, uid, err)
		       : 0;
}

static int add_known(struct planning *planning, const uid_set *known, struct error *err)
{
	VEC_EACH (uid, known)
		if (add_unlisted(planning, *uid, err) < 0)
			return -1;
	return 0;
}

int firewall_plan(struct arena *arena, const struct firewall *now, uid_t newcomer,
		  struct firewall *wanted, firewall_account_vec *accounts, struct error *err)
{
	struct planning planning = { arena, now, wanted, .accounts = accounts };
	string_vec names = { 0 };
	if ((newcomer ? subject_listed_confined : subject_all_confined)(arena, &names, err) < 0)
		planning.fault = *err;
	VEC_EACH (name, &names) {
		struct account account;
		if (account_by_name(*name, &account, err) < 0)
			planning.fault = *err;
		else if (add_account(&planning, &account, err) < 0)
			return -1;
	}
	if (add_known(&planning, &now->blocked, err) < 0 ||
	    add_known(&planning, &now->exempt, err) < 0 ||
	    (newcomer && add_unlisted(&planning, newcomer, err) < 0))
		return -1;
	/* The group stands from setup until that is undone. */
	wanted->exists = wanted->blocked.count + wanted->exempt.count > 0 || getgrnam(WARDEN_GROUP);
	*err = planning.fault;
	return planning.fault.cause[0] != '\0';
}

/* A chroot, as when an image is built, has other accounts but the host's network. */
static int refuse_chroot(struct error *err)
{
	struct stat ours;
	struct stat inits;
	if (stat("/", &ours) < 0)
		return fail_errno(err, "cannot inspect /");
	if (stat("/proc/1/root", &inits) < 0
		    ? errno != ENOENT
		    : ours.st_dev == inits.st_dev && ours.st_ino == inits.st_ino)
		return 0;
	return fail(err, NO_REMEDY, "this is a chroot, so " FIREWALL " is left alone");
}

/* A container on the host's network has other accounts too. Only the first network has that file.
 */
static int refuse_container(struct error *err)
{
	struct stat pids;
	if (stat("/proc/self/ns/pid", &pids) < 0)
		return fail_errno(err, "cannot inspect the pid namespace");
	if (pids.st_ino == FIRST_PID_NAMESPACE ||
	    access("/proc/sys/net/core/netdev_max_backlog", F_OK) < 0)
		return 0;
	return fail(err, "give the container a network of its own",
		    "this container has the host's network, so " FIREWALL " is left alone");
}

static int update(uid_t newcomer, struct error *err)
{
	if (refuse_chroot(err) < 0 || refuse_container(err) < 0)
		return -1;
	/* Or an update that read an older policy could write last. Only root can open this. */
	if (mkdir(RUN_DIR, 0700) < 0 && errno != EEXIST)
		return fail_errno(err, "cannot create " RUN_DIR);
	AUTO_CLOSE int lock = open(RUN_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		return fail_errno(err, "cannot lock " RUN_DIR);

	AUTO_ARENA struct arena arena = { 0 };
	struct firewall now;
	struct firewall wanted = { 0 };
	firewall_account_vec accounts = { 0 };
	if (firewall_read(&arena, &now, err) < 0)
		return -1;
	int faulty = firewall_plan(&arena, &now, newcomer, &wanted, &accounts, err);
	bool stands = wanted.exists ? now.intact && is_same(&now.blocked, &wanted.blocked) &&
					      is_same(&now.exempt, &wanted.exempt)
				    : !now.exists;
	return faulty < 0 || (!stands && firewall_write(&wanted, err) < 0) || faulty ? -1 : 0;
}

void firewall_update_or_warn(void)
{
	struct error err;
	if (update(0, &err) < 0)
		warnx("warning: " UNCOVERED ": %s", error_line(&err).text);
}

/* A login that is to use the host's network waits until the helper's channel closes. It need not
 * wait for the other accounts, unless the table blocks its own. */
static int update_for_helper(const char *name, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct firewall now;
	struct account account;
	if (account_by_name(name, &account, err) < 0)
		return update(0, err);
	if (firewall_read(&arena, &now, err) < 0)
		return -1;
	if (!uid_set_has(&now.blocked, account.uid))
		(void)shutdown(WORKER_FD, SHUT_WR);
	return update(account.uid, err);
}

int command_firewall(int argc, char **argv)
{
	struct error err;
	if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
		return command_usage(argv[0]);
	/* At boot the network waits for this, and a directory service may wait for the network. */
	alarm(PATIENCE_S);
	if ((argc == 2 ? update_for_helper(argv[1], &err) : update(0, &err)) == 0)
		return EXIT_SUCCESS;
	(void)fail_context(&err, UNCOVERED);
	if (argc == 2)
		syslog_error(argv[1], &err);
	return command_fail(&err);
}
