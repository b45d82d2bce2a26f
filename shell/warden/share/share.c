/* warden share NAME DIR [--read-only], and warden unshare NAME DIR */
#include "shell/warden/commands.h"

#include "base/file.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "os/system_paths.h"
#include "plan/shares.h"
#include "policy/sensitive.h"
#include "shell/warden/checkpoint/checkpoint.h"
#include "shell/warden/policy_edit.h"
#include "shell/warden/share/summary.h"
#include "shell/warden/subject.h"

#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

struct share {
	struct account account;
	char dir[PATH_MAX];
	char as_read[SHARE_READ_SIZE]; /* DIR, as filesystem.read has it */
	bool read_only;
	bool was_writable; /* shared so already, with a checkpoint that must stay the last */
};

/* These would give the account the owner's keys, or have the host run what it writes. */
static int check_home_files(const struct share *share, uid_t uid, struct error *err)
{
	static const char *const others[] = { "~/" USER_STATE_DIR, "~/" USER_POLICY_DIR, "~/bin",
					      "~/.local/bin", NULL };
	const char *const *const lists[] = { always_hidden, host_obeyed, others };
	struct account owner;
	struct error ignored; /* the check of the policy refuses such a tree, as it does a home */
	AUTO_FREE char *home =
		account_by_uid(uid, &owner, &ignored) < 0 ? NULL : realpath(owner.home, NULL);
	if (!home || !path_beneath(share->dir, home))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const char *const *name = lists[i]; *name; name++) {
			char path[PATH_MAX];
			if (**name == '~' &&
			    text_format(path, sizeof(path), "%s%s", home, *name + 1) == 0 &&
			    path_clean(path) &&
			    (path_within(path, share->dir) || path_within(share->dir, path)))
				return fail(err, "share a project",
					    "cannot share %s: %s is for the keys, settings or "
					    "commands of %s",
					    share->dir, path, owner.name);
		}
	}
	return 0;
}

/* Whoever can write on the way could choose where a symlink leads, so none is followed. */
static int find_dir(struct share *share, const char *given, struct error *err)
{
	struct stat st;
	AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, given, O_PATH | O_DIRECTORY);
	if (fd < 0 && errno == ELOOP) {
		AUTO_FREE char *real = realpath(given, NULL);
		(void)fail(err, NO_REMEDY, "cannot share %s: its path has a symlink", given);
		return real ? fail_remedy(err, "if you mean %s, name that", real) : -1;
	}
	if (fd < 0 || fstat(fd, &st) < 0 ||
	    readlink(fd_path(fd).text, share->dir, sizeof(share->dir) - 1) < 0)
		return fail_errno(err, "cannot share %s", given);
	if (st.st_uid == 0)
		return fail(err, "share a project that belongs to the person who works in it",
			    "cannot share %s: it %s", share->dir,
			    sensitive_is_system(share->dir) ? "is a system directory"
							    : "belongs to root");
	shares_spell_as_read(share->dir, share->as_read);
	return check_home_files(share, st.st_uid, err);
}

static int inspect_shared(void *arg, struct plan *plan, FILE *out, struct error *err)
{
	const struct share *share = arg;
	const char *holder = flat_plan_share(&plan->flat, share->dir);
	const struct plan_path *row = plan_lookup(plan, share->dir);
	if (!holder || strcmp(holder, share->dir) != 0 || !row)
		return fail(err, "remove its \"!\" entry from filesystem.share",
			    "cannot share %s: another file of the policy drops it", share->dir);
	if (row->access != (share->read_only ? ACCESS_READ : ACCESS_WRITE))
		return fail(err, "remove that rule, or the one that drops Warden's own",
			    "cannot share %s so: its access is decided by %s (%s)", share->dir,
			    row->rule, origin_text(&row->origin).text);
	fprintf(out, "Shared %s with %s%s.\n", share->dir, share->account.name,
		share->read_only ? ", read-only" : "");
	return share_summarize(plan, share->dir, out, err);
}

static int take_first_checkpoint(void *arg, struct error *err)
{
	const struct share *share = arg;
	return share->read_only || share->was_writable
		       ? 0
		       : checkpoint_share(share->account.name, share->dir, err);
}

static int add_share(struct share *share, const char *name, const char *given, struct error *err)
{
	AUTO_POLICY_EDIT struct policy_edit edit = { 0 };
	if (subject_confined(name, &share->account, err) < 0 || find_dir(share, given, err) < 0 ||
	    policy_edit_begin(&edit, &share->account, err) < 0)
		return -1;
	bool was_read_only = policy_edit_remove(&edit, "filesystem", "read", share->as_read);
	share->was_writable =
		policy_edit_remove(&edit, "filesystem", "share", share->dir) && !was_read_only;
	if (policy_edit_add(&edit, "filesystem", "share", share->dir, err) < 0 ||
	    (share->read_only &&
	     policy_edit_add(&edit, "filesystem", "read", share->as_read, err) < 0))
		return -1;
	const struct policy_edit_steps steps = { inspect_shared,
						 .before_reload = take_first_checkpoint,
						 .arg = share };
	return policy_edit_commit(&edit, &steps, err);
}

int command_share(int argc, char **argv)
{
	static const struct option options[] = { { "read-only", no_argument, NULL, 'r' }, { 0 } };
	static struct share share;
	struct error err;
	for (int code = 0; (code = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (code != 'r')
			return command_usage("share");
		share.read_only = true;
	}
	if (optind != argc - 2)
		return command_usage("share");
	return add_share(&share, argv[optind], argv[optind + 1], &err) < 0 ? command_fail(&err)
									   : EXIT_SUCCESS;
}

/* The directory may have gone, or have become a symlink, so its name counts before where it leads.
 */
static int spell_dir(struct share *share, const char *given, struct error *err)
{
	AUTO_FREE char *here = given[0] == '/' ? strdup("") : getcwd(NULL, 0);
	if (!here || text_format(share->dir, sizeof(share->dir), "%s/%s", here, given) < 0 ||
	    (!path_clean(share->dir) && !realpath(given, share->dir)))
		return fail_errno(err, "cannot resolve %s", given);
	shares_spell_as_read(share->dir, share->as_read);
	return 0;
}

struct removal {
	const struct share *share;
	bool removed; /* from Warden's own file */
};

static int inspect_unshared(void *arg, struct plan *plan, FILE *out, struct error *err)
{
	const struct removal *removal = arg;
	const char *dir = removal->share->dir;
	const char *name = removal->share->account.name;
	VEC_EACH (value, settings_list(&plan->policy.values, "filesystem.share"))
		if (strcmp(value->text, dir) == 0)
			return fail(err, "remove it there, and run \"warden reload\"",
				    "%s shares %s", origin_text(&value->origin).text, dir);
	const struct plan_path *row = plan_lookup(plan, dir);
	char remedy[sizeof(err->remedy)];
	text_cut(remedy, sizeof(remedy), "\"warden plan --account %s\" lists the shares", name);
	if (!removal->removed)
		return fail(err, remedy, "%s is not one of the shares of %s", dir, name);
	fprintf(out, "%s is no longer shared with %s.\n", dir, name);
	if (plan_shows_host(row))
		fprintf(out, "The account is still granted it by %s (%s).\n", row->rule,
			origin_text(&row->origin).text);
	return 0;
}

static int remove_share(struct share *share, const char *name, const char *given, struct error *err)
{
	AUTO_POLICY_EDIT struct policy_edit edit = { 0 };
	if (account_by_name(name, &share->account, err) < 0 || spell_dir(share, given, err) < 0 ||
	    policy_edit_begin(&edit, &share->account, err) < 0)
		return -1;
	struct removal removal = { share,
				   policy_edit_remove(&edit, "filesystem", "share", share->dir) };
	policy_edit_remove(&edit, "filesystem", "read", share->as_read);
	return policy_edit_commit(
		&edit, &(struct policy_edit_steps){ inspect_unshared, .arg = &removal }, err);
}

int command_unshare(int argc, char **argv)
{
	static struct share share;
	struct error err;
	if (argc != 3 || argv[1][0] == '-')
		return command_usage("unshare");
	return remove_share(&share, argv[1], argv[2], &err) < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
