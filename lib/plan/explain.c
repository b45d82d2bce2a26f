#include "plan/explain.h"

#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "plan/late.h"
#include "plan/rules.h"
#include "plan/shares.h"
#include "policy/filesystem.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define LINK_LIMIT 40

/* Fills all that OUT says of its path but the access. */
static int look(const struct plan *plan, struct explanation *out, struct stat *st,
		struct error *err)
{
	const struct plan_path *entry = out->entry = plan_lookup(plan, out->path);
	out->source[0] = '\0';
	*st = (struct stat){ 0 };
	if (plan_shows_host(entry) &&
	    text_format(out->source, sizeof(out->source), "%s%s", entry->source,
			out->path + strlen(entry->path)) < 0)
		return fail_errno(err, "cannot follow %s", out->path);
	out->exists = out->source[0] && lstat(out->source, st) == 0;
	out->passage = false;
	for (size_t i = plan_seek(plan, out->path);
	     !out->source[0] && i < plan->paths.count &&
	     path_within(plan->paths.items[i].path, out->path);
	     i++)
		out->passage |= !plan->paths.items[i].implied && &plan->paths.items[i] != entry;
	return 0;
}

/* The kernel answers, so ACLs count. The caller has the account's file rights. */
static bool may_use(struct explanation *out, const char *path, int mode)
{
	if (faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0)
		return true;
	text_cut(out->obstacle, sizeof(out->obstacle), "%s", path);
	return false;
}

/* Puts the target of the link at OUT's path, if it is one, before REST. Returns 1 if it did. */
static int splice_link(struct explanation *out, const struct stat *st, char *rest,
		       struct error *err)
{
	char target[PATH_MAX] = "";
	const struct plan_path *entry = out->entry;
	if (entry && entry->kind == PATH_LINK)
		text_cut(target, sizeof(target), "%s", entry->content);
	else if (!S_ISLNK(st->st_mode))
		return 0;
	else if (readlink(out->source, target, sizeof(target) - 1) < 0)
		return fail_errno(err, "cannot read the link %s", out->source);
	char joined[PATH_MAX];
	if (text_format(joined, sizeof(joined), "%s/%s", target, rest) < 0)
		return fail_errno(err, "cannot follow %s", out->path);
	memcpy(rest, joined, sizeof(joined));
	path_cut_name(out->path);
	if (target[0] == '/')
		out->path[1] = '\0';
	return 1;
}

/* Moves OUT's path on by the first component of REST, and takes that off. */
static int advance(struct explanation *out, char *rest, struct error *err)
{
	const char *name = rest + strspn(rest, "/");
	int length = (int)strcspn(name, "/");
	size_t used = out->path[1] ? strlen(out->path) : 0;
	if (length == 2 && text_starts_with(name, ".."))
		path_cut_name(out->path);
	else if (!(length == 1 && name[0] == '.') &&
		 text_format(out->path + used, sizeof(out->path) - used, "/%.*s", length, name) < 0)
		return fail_errno(err, "cannot follow the path");
	memmove(rest, name + length, strlen(name + length) + 1);
	return 0;
}

/* Links are followed in the sandbox's view, not the host's. */
static int follow(const struct plan *plan, const char *path, struct explanation *out,
		  struct error *err)
{
	char rest[PATH_MAX];
	if (text_format(rest, sizeof(rest), "%s", path) < 0)
		return fail_errno(err, "cannot follow the path");
	struct stat st;
	for (int links = 0;;) {
		if (look(plan, out, &st, err) < 0)
			return -1;
		int linked = splice_link(out, &st, rest, err);
		if (linked < 0 || (links += linked) > LINK_LIMIT)
			return linked < 0 ? -1
					  : fail(err, NO_REMEDY, "%s has too many links", path);
		if (linked)
			continue;
		if (!rest[strspn(rest, "/")])
			return 0;
		if (S_ISDIR(st.st_mode) && !out->entry->state && !out->obstacle[0])
			may_use(out, out->source, X_OK);
		if (advance(out, rest, err) < 0)
			return -1;
	}
}

/* The plan lacks one that nobody is bound to, or that has a relative name. The watcher finds it. */
static bool is_hosts_socket(const struct plan *plan, const char *path)
{
	struct stat st;
	return !plan->one_shot && lstat(path, &st) == 0 && S_ISSOCK(st.st_mode) &&
	       (st.st_uid != plan->policy.account.uid || shares_hold(plan, path)) &&
	       within_any(&plan->late.roots, path) && late_exposes_socket(plan, path);
}

/* What does not exist is as writable as the directory that it would be made in. */
static void apply_permissions(struct explanation *out)
{
	char path[PATH_MAX];
	struct stat st = { 0 };
	memcpy(path, out->source, sizeof(path));
	while (lstat(path, &st) < 0 && path_cut_name(path))
		continue;
	int search = S_ISDIR(st.st_mode) ? X_OK : 0;
	/* A read-only mount does not stop these. */
	if (S_ISSOCK(st.st_mode) || S_ISFIFO(st.st_mode))
		out->access = ACCESS_WRITE;
	if (out->access != ACCESS_WRITE || !may_use(out, path, W_OK | search))
		out->access = !S_ISSOCK(st.st_mode) && may_use(out, path, R_OK) ? ACCESS_READ
										: ACCESS_NONE;
}

int plan_explain(const struct plan *plan, const char *path, struct explanation *out,
		 struct error *err)
{
	*out = (struct explanation){ .path = "/" };
	if (follow(plan, path, out, err) < 0)
		return -1;
	if (!out->entry || out->obstacle[0] || path_within(out->path, PRIVATE_DIR))
		return 0;
	out->access = out->entry->access;
	if (!out->source[0])
		return 0;
	if (is_hosts_socket(plan, out->source)) {
		out->entry = &late_socket_rule;
		out->access = ACCESS_NONE;
		return 0;
	}
	size_t length = 0;
	const struct plan_path *later = out->exists ? NULL : late_find(plan, out->source, &length);
	if (later) {
		out->entry = later;
		out->access = later->access;
		out->pending = true;
	}
	/* The sandbox's own ~/.ssh is the account's, though the way to it on the host is not. */
	if (!out->entry->state)
		apply_permissions(out);
	return 0;
}
