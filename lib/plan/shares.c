#include "plan/shares.h"

#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "os/mounts.h"
#include "os/share.h"

#include <string.h>
#include <sys/stat.h>

#define KEY "filesystem.share"

static int by_path(const void *left, const void *right)
{
	return path_compare(((const struct setting *)left)->text,
			    ((const struct setting *)right)->text);
}

/* Each once, and outer ones first. */
static int list_shares(const struct policy *policy, struct arena *arena, setting_vec *shares,
		       struct error *err)
{
	VEC_EACH (value, settings_list(&policy->values, KEY)) {
		bool known = false;
		VEC_EACH (earlier, shares)
			known |= strcmp(earlier->text, value->text) == 0;
		if (!known && vec_add(arena, shares, err, *value) < 0)
			return -1;
	}
	if (shares->count > 1)
		qsort(shares->items, shares->count, sizeof(*shares->items), by_path);
	return 0;
}

static int blame(const struct setting *share, struct error *err)
{
	return fail_context(err, "%s: cannot share %s", origin_text(&share->origin).text,
			    share->text);
}

/* The length of the first directory above PATH that passes TEST; or 0. */
static size_t find_above(const char *path, bool (*test)(const char *dir))
{
	char dir[PATH_MAX];
	for (const char *end = path; (end = strchr(end + 1, '/'));) {
		text_cut(dir, sizeof(dir), "%.*s", (int)(end - path), path);
		if (test(dir))
			return (size_t)(end - path);
	}
	return 0;
}

static bool is_closed(const char *dir)
{
	return file_access(dir, X_OK) < 0 && errno == EACCES;
}

static bool is_cover(const char *dir)
{
	struct stat st;
	return lstat(dir, &st) == 0 && st.st_uid == 0 && st.st_mode == (S_IFDIR | SHARE_COVER_MODE);
}

int shares_mount(const struct policy *policy, share_mounter *mounter, void *arg, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	setting_vec shares = { 0 };
	if (list_shares(policy, &arena, &shares, err) < 0)
		return -1;
	VEC_EACH (share, &shares)
		if (mounter(arg, share->text, find_above(share->text, is_closed), err) < 0)
			return blame(share, err);
	return 0;
}

static int check_enforceable(const struct plan *plan, struct error *err)
{
	static const char *const set_id_keys[] = { "syscalls.set_id", "syscalls.nested", "debug" };
	if (plan->policy.use == POLICY_EXEC)
		return fail(err, "list it in the account's own entry in \"accounts\"",
			    "\"warden exec\" has no shares");
	if (plan->one_shot)
		return fail(err, "use the backend bubblewrap",
			    "only an account's standing sandbox has shares");
	for (size_t i = 0; i < ARRAY_SIZE(set_id_keys); i++)
		if (settings_number(&plan->policy.values, set_id_keys[i])) {
			(void)fail(
				err, NO_REMEDY,
				"with %s, the account could leave a set-ID program of the owner's",
				set_id_keys[i]);
			return fail_remedy(
				err, "set %s = false, or use filesystem.write instead of a share",
				set_id_keys[i]);
		}
	/* No filter sees their arguments. */
	static const char *const unchecked[] = { "clone3", "openat2", "io_uring_setup", NULL };
	VEC_EACH (call, settings_list(&plan->policy.values, "syscalls.allow"))
		if (text_is_among(call->text, unchecked))
			return fail(err, "take it out of syscalls.allow",
				    "with %s, the account could leave a set-ID program or a hook "
				    "of the owner's",
				    call->text);
	return 0;
}

/* A path that has appeared since the view was made is not. */
static bool is_mapped(const struct plan *plan, const struct resolved *found)
{
#if ON_MACOS
	(void)plan, (void)found;
	return false;
#else
	struct statx top;
	return found->presence == PRESENT && found->links.count == 0 &&
	       statx(AT_FDCWD, found->path, AT_SYMLINK_NOFOLLOW, STATX_UID, &top) == 0 &&
	       top.stx_attributes & STATX_ATTR_MOUNT_ROOT &&
	       top.stx_uid == plan->policy.account.uid;
#endif
}

/* A share lends the rights of whoever owns the directory that has its name. */
static int check_way(const struct plan *plan, const char *path, struct error *err)
{
	char dir[PATH_MAX];
	struct stat st;
	text_cut(dir, sizeof(dir), "%s", path);
	while (path_cut_name(dir))
		if (!shares_hold(plan, dir) && lstat(dir, &st) == 0 &&
		    (st.st_uid == plan->policy.account.uid ||
		     (!(st.st_mode & S_ISVTX) && file_access(dir, W_OK) == 0)))
			return fail(err, "move it elsewhere, or take that right away",
				    "the account can write %s, and so put another directory in its "
				    "place",
				    dir);
	return 0;
}

/* Where another rule shows the closed directory, the sandbox needs the same cover as the view. */
static int add_cover(struct plan *plan, const struct plan_path *share, const char *path,
		     struct error *err)
{
	int length = (int)find_above(path, is_cover);
	if (length == 0)
		return 0;
	struct plan_path cover = { .mode = S_IFDIR,
				   .kind = PATH_HIDDEN,
				   .rank = RANK_FIXED,
				   .only_restricts = true,
				   .origin = share->origin };
	cover.path = cover.source = arena_format(&plan->arena, err, "%.*s", length, path);
	cover.rule = arena_format(&plan->arena, err, "the way to %s", share->rule);
	return cover.path && cover.rule ? plan_add_rule(plan, &cover, err) : -1;
}

void shares_spell_as_read(const char *path, char spelled[SHARE_READ_SIZE])
{
	size_t used = 0;
	for (; *path && used + 2 < SHARE_READ_SIZE; spelled[used++] = *path++)
		if (strchr("*?[\\", *path))
			spelled[used++] = '\\';
	spelled[used] = '\0';
}

/* With an escape in it, the rule is a glob, which would lose to the share's exact path. */
static int add_escaped_read(struct planner *planner, struct pending_rule wanted,
			    const struct resolved *found, struct error *err)
{
	char spelled[SHARE_READ_SIZE];
	shares_spell_as_read(found->path, spelled);
	wanted.rule.access = ACCESS_READ;
	VEC_EACH (value, settings_list(&planner->plan->policy.values, "filesystem.read"))
		if (strcmp(value->text, spelled) == 0 && strcmp(spelled, found->path) != 0)
			return pending_add_resolved(planner, &wanted, found, err);
	return 0;
}

static int add_share(struct planner *planner, const struct setting *share, struct error *err)
{
	struct plan *plan = planner->plan;
	struct resolved found;
	struct pending_rule wanted = { .rule = { .access = ACCESS_WRITE,
						 .rank = RANK_EXACT,
						 .rule = arena_format(&plan->arena, err,
								      "share \"%s\"", share->text),
						 .origin = share->origin } };
	if (check_enforceable(plan, err) < 0)
		return blame(share, err);
	if (!wanted.rule.rule || resolve_path(plan, share->text, &found, err) < 0)
		return -1;
	if (!is_mapped(plan, &found))
		return vec_add(&plan->arena, &plan->landmarks, err, share->text) < 0
			       ? -1
			       : plan_warn(
					 plan, &share->origin, err,
					 "skipped %s: it does not exist, or it takes root to look",
					 wanted.rule.rule);
	if (check_way(plan, share->text, err) < 0)
		return blame(share, err);
	if (vec_add(&plan->arena, &plan->flat.shares, err, share->text) < 0 ||
	    add_cover(plan, &wanted.rule, share->text, err) < 0 ||
	    add_escaped_read(planner, wanted, &found, err) < 0)
		return -1;
	return pending_add_resolved(planner, &wanted, &found, err);
}

int shares_add(struct planner *planner, struct error *err)
{
	setting_vec shares = { 0 };
	if (list_shares(&planner->plan->policy, &planner->plan->arena, &shares, err) < 0)
		return -1;
	VEC_EACH (share, &shares)
		if (add_share(planner, share, err) < 0)
			return -1;
	return 0;
}

bool shares_hold(const struct plan *plan, const char *path)
{
	return flat_plan_share(&plan->flat, path) != NULL;
}

bool shares_allow_preset(const struct plan *plan, const struct setting *value, const char *project)
{
	return !value->only_in_shares || shares_hold(plan, project);
}

static int make_placeholder(const struct plan_path *entry, struct error *err)
{
	struct stat st;
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	AUTO_CLOSE int made =
		root < 0 ? -1 : mount_point_open(root, entry->source, entry->mode, 0755);
	if (made < 0 || fstat(made, &st) < 0)
		return fail_errno(err, "cannot create %s, in order to protect it", entry->source);
	if (!entry->content || !S_ISREG(st.st_mode) || st.st_size > 0)
		return 0;
	AUTO_CLOSE int out = file_open_direct(AT_FDCWD, entry->source, O_WRONLY);
	if (out < 0 || file_write_all(out, entry->content, entry->size) < 0)
		return fail_errno(err, "cannot write %s", entry->source);
	return 0;
}

int shares_make_placeholders(struct plan *plan, struct error *err)
{
	VEC_EACH (entry, &plan->paths) {
		if (!entry->create || entry->state || !shares_hold(plan, entry->source))
			continue;
		if (!entry->implied && make_placeholder(entry, err) < 0)
			return -1;
		entry->create = false;
	}
	return 0;
}
