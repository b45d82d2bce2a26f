/* One rule and one path: what may be granted, and what a link or a missing file changes. */
#include "plan/rules.h"

#include "base/path.h"
#include "plan/late.h"
#include "policy/sensitive.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
	const char *pattern;
	const char *risk;
} risky[] = {
	{ "*/docker.sock", "starts containers, which is as good as root on the host" },
	{ "*/containerd.sock", "starts containers, which is as good as root on the host" },
	{ "*/crio.sock", "starts containers, which is as good as root on the host" },
	{ "*/podman.sock", "starts containers outside the sandbox" },
	{ "*/lxd/unix.socket", "starts containers, which is as good as root on the host" },
	{ "*/incus/unix.socket", "starts containers, which is as good as root on the host" },
	{ "*/libvirt*-sock", "starts virtual machines, which is as good as root on the host" },
	{ "*/snapd.socket", "installs software on the host" },
	{ "*/system_bus_socket", "reaches the host's services, which run outside the sandbox" },
	{ "/run/user/*/bus", "starts programs outside the sandbox" },
	{ "*/systemd/private", "starts programs outside the sandbox" },
	{ "*/tmux-*/*", "starts programs outside the sandbox" },
	{ "*/.X11-unix/*", "reads the screen and types into other programs" },
	{ "*/ssh-*/agent.*", "signs with every key in that ssh agent" },
	{ "*/S.gpg-agent*", "signs and decrypts with every key in that agent" },
	{ "/dev/*mem", "reads the host's memory" },
	{ "/dev/input*", "reads the host's keyboard" },
	{ "/dev/tty[0-9]*", "reads and writes the host's console" },
};

bool rule_is_written(const struct plan_path *rule)
{
	return rule->origin.source > SOURCE_PRESET;
}

bool rule_excepts(const struct plan *plan, const struct plan_path *rule, const char *project,
		  const char *path)
{
	if (rule->origin.source != SOURCE_PRESET || rule->kind != PATH_HIDDEN)
		return false;
	const char *rest = path + strlen(project);
	if (fnmatch("*.git", project, 0) == 0 || strcmp(path_name(project), ".bare") == 0)
		rest -= strlen(path_name(project)) + 1;
	VEC_EACH (value, settings_list(&plan->policy.values, "filesystem.except"))
		if (strcmp(value->origin.file, rule->origin.file) == 0 &&
		    glob_covers(value->text + strlen("<project>"), rest))
			return true;
	return false;
}

const char *within_any(const string_vec *dirs, const char *path)
{
	VEC_EACH (dir, dirs)
		if (path_within(path, *dir))
			return *dir;
	return NULL;
}

/* Presets name many paths that most hosts lack, and say nothing of them. */
static int skip(struct plan *plan, const struct plan_path *rule, const char *why, struct error *err)
{
	if (!rule_is_written(rule))
		return 0;
	return plan_warn(plan, &rule->origin, err, "skipped %s: %s", rule->path, why);
}

static int refuse(const struct plan_path *rule, const char *why, struct error *err)
{
	if (!rule_is_written(rule) || rule->rank == RANK_GLOB)
		return 0;
	return fail(err, "remove the rule, or name another path", "%s: %s leads to %s, which %s",
		    origin_text(&rule->origin).text, rule->rule, rule->path, why);
}

static int add_pin(struct plan *plan, const char *path, bool followed, struct error *err)
{
	struct plan_path pin = late_pin_rule;
	pin.path = pin.source = path;
	pin.followed = followed;
	return plan_add_rule(plan, &pin, err);
}

/* A granted path must work as it was spelled, and a restriction's links must stay as they are. */
static int add_links(struct plan *plan, const struct plan_path *rule, const struct resolved *found,
		     bool followed, struct error *err)
{
	VEC_EACH (link, &found->links) {
		struct plan_path copy = { .path = link->path,
					  .content = link->target,
					  .size = strlen(link->target),
					  .mode = S_IFLNK,
					  .kind = PATH_LINK,
					  .rule = rule->rule,
					  .origin = rule->origin };
		if (rule->only_restricts ? add_pin(plan, link->path, followed, err) < 0
					 : plan_add_rule(plan, &copy, err) < 0)
			return -1;
	}
	return 0;
}

static int warn_of_risks(const struct planner *planner, const struct plan_path *rule,
			 struct error *err)
{
	struct plan *plan = planner->plan;
	if (within_any(&planner->secrets, rule->path))
		return plan_warn(
			plan, &rule->origin, err,
			"%s holds credentials: the agent can read them, and send them to any "
			"allowed host",
			rule->path);
	if (S_ISBLK(rule->mode))
		return plan_warn(plan, &rule->origin, err,
				 "%s is a disk: whoever can open it gets past every file rule",
				 rule->path);
	for (size_t i = 0; !S_ISREG(rule->mode) && i < ARRAY_SIZE(risky); i++)
		if (fnmatch(risky[i].pattern, rule->path, 0) == 0)
			return plan_warn(plan, &rule->origin, err, "%s is a way out: it %s",
					 rule->path, risky[i].risk);
	return 0;
}

/* Returns 1 if RULE may grant, or 0 if it is left out, or -1. */
static int check_grant(struct planner *planner, const struct pending_rule *wanted,
		       const struct plan_path *rule, struct error *err)
{
	struct plan *plan = planner->plan;
	bool exact = rule_is_written(rule) && rule->rank == RANK_EXACT;
	if (sensitive_is_reserved(rule->path))
		return refuse(rule, "is the sandbox's own, or Warden's", err);
	if (!exact && within_any(&planner->secrets, rule->path))
		return 0;
	if (wanted->socket != S_ISSOCK(rule->mode))
		return skip(plan, rule,
			    wanted->socket ? "it is not a socket"
					   : "a socket belongs in filesystem.sockets",
			    err);
	if ((rule->kind == PATH_DEVICE) != path_within(rule->path, "/dev"))
		return refuse(rule, "belongs under another key: devices are in /dev", err);
	if (rule->kind == PATH_HOST && rule->access == ACCESS_WRITE) {
		if (sensitive_is_system(rule->path))
			return refuse(rule, "is a system directory", err);
		if (within_any(&planner->obeyed, rule->path))
			return refuse(rule, "the host obeys outside the sandbox", err);
	}
	if (wanted->socket && vec_add(&plan->arena, &planner->sockets, err, rule->path) < 0)
		return -1;
	return rule_is_written(rule) && warn_of_risks(planner, rule, err) < 0 ? -1 : 1;
}

/* Where a grant cannot be honoured, `read` may still protect a path that is writable anyway.
 * Returns 1 if RULE is still to be added. */
static int demote(struct plan *plan, const struct pending_rule *wanted, struct plan_path *rule,
		  const char *why, struct error *err)
{
	size_t before = plan->warnings.count;
	if (rule_is_written(rule) &&
	    plan_warn(plan, &rule->origin, err, "%s grants nothing: %s", rule->rule, why) < 0)
		return -1;
	if (plan->warnings.count > before &&
	    vec_add(&plan->arena, &plan->defeats, err, plan->warnings.items[before]) < 0)
		return -1;
	rule->only_restricts = true;
	return rule->access == ACCESS_READ && !wanted->socket;
}

/* Returns 1 if RULE is to be added. */
static int check_rule(struct planner *planner, const struct pending_rule *wanted,
		      struct plan_path *rule, const struct resolved *found, struct error *err)
{
	if (rule->only_restricts)
		return 1;
	if (found->hostile)
		return demote(
			planner->plan, wanted, rule,
			"it passes a link that the account could have made; name the real path",
			err);
	if (found->presence == BLOCKED) {
		const char *why =
			arena_format(&planner->plan->arena, err,
				     "Unix permissions keep the account out of %s", found->path);
		return why ? demote(planner->plan, wanted, rule, why, err) : -1;
	}
	return found->presence == MISSING && !rule->create
		       ? 1
		       : check_grant(planner, wanted, rule, err);
}

/* From inside, the owner can no longer undo its own chmod. */
static int warn_of_closed(struct plan *plan, const struct plan_path *rule, struct error *err)
{
	struct stat st;
	if (lstat(rule->path, &st) < 0 || st.st_uid != plan->policy.account.uid ||
	    st.st_mode & S_IXUSR)
		return 0;
	return plan_warn(plan, &rule->origin, err,
			 "all of %s is hidden, because its owner cannot search it; outside, run "
			 "chmod u+rx on it",
			 rule->path);
}

/* Returns 1 if RULE is to be added. */
static int check_missing(struct plan *plan, const struct pending_rule *wanted,
			 const struct plan_path *rule, const struct resolved *found,
			 struct error *err)
{
	if (wanted->awaited)
		return !found->hostile;
	/* A list of what to hide is written for many hosts, and what is absent leaks nothing. */
	if (!wanted->creates)
		return rule->kind == PATH_HIDDEN ? 0 : skip(plan, rule, "it does not exist", err);
	if (rule->create)
		return 1;
	if (found->hostile && found->links.count > 0 && rule->rank == RANK_FIXED) {
		plan->stages->blocked = true;
		return fail(err, "move the link's target into the home, or remove the link",
			    "%s cannot be protected: the link %s leads out of the home, to %s, "
			    "which does not exist",
			    rule->rule, found->links.items[found->links.count - 1].path,
			    found->path);
	}
	/* The account cannot make it either, as long as that directory stays where it is. */
	return rule->only_restricts ? add_pin(plan, found->nearest, false, err) : 0;
}

int pending_add_resolved(struct planner *planner, const struct pending_rule *wanted,
			 const struct resolved *found, struct error *err)
{
	struct plan *plan = planner->plan;
	struct plan_path rule = wanted->rule;
	rule.path = rule.source = found->path;
	/* Dotfile managers make ~/.config a symlink. Elsewhere it could have any file made. */
	bool tame = !found->hostile ||
		    (rule.rank == RANK_FIXED && plan->home &&
		     path_beneath(found->path, plan->home) && !strstr(found->path, "/.."));
	rule.create =
		found->presence == MISSING && wanted->creates && tame && found->nearest_open &&
		(faccessat(AT_FDCWD, found->nearest, W_OK, AT_EACCESS) == 0 || errno != EROFS);
	rule.mode = found->mode & S_IFMT;
	if (rule.create || rule.mode == (wanted->creates & S_IFMT))
		rule.mode = wanted->creates;
	rule.placeholder &= rule.mode == wanted->creates && tame;
	int applies = check_rule(planner, wanted, &rule, found, err);
	if (applies <= 0)
		return applies;
	/* A single file that the host replaces is followed without a new plan. */
	if (!rule.only_restricts && rule.kind == PATH_HOST && !wanted->socket &&
	    rule_is_written(&rule) &&
	    resolved_add_landmarks(plan, found, found->presence == MISSING || S_ISDIR(found->mode),
				   err) < 0)
		return -1;
	if ((rule.only_restricts || found->presence == PRESENT) &&
	    add_links(plan, &rule, found, wanted->lasting, err) < 0)
		return -1;

	if (found->presence == MISSING &&
	    (applies = check_missing(plan, wanted, &rule, found, err)) <= 0)
		return applies;
	if (found->presence == BLOCKED) {
		/* Its owner can open it again, so all of it is hidden. */
		rule.kind = PATH_HIDDEN;
		rule.access = ACCESS_NONE;
		rule.rank = RANK_FIXED;
		rule.mode = S_IFDIR;
		rule.rule = arena_format(&plan->arena, err, "%s, which it may hold", rule.rule);
		if (!rule.rule || warn_of_closed(plan, &rule, err) < 0)
			return -1;
	}
	/* The account's links may lead a restriction to its own files, and no further. */
	if ((found->hostile || wanted->links_only) && sensitive_is_system(rule.path))
		return 0;
	if (found->hostile && rule.rank == RANK_EXACT)
		rule.rank = RANK_GLOB;
	return plan_add_rule(plan, &rule, err);
}

int pending_add(struct planner *planner, const struct pending_rule *wanted, const char *path,
		struct error *err)
{
	struct resolved found;
	if (resolve_path(planner->plan, path, &found, err) < 0)
		return -1;
	return pending_add_resolved(planner, wanted, &found, err);
}

int pending_add_lasting(struct planner *planner, const struct pending_rule *wanted,
			const struct resolved *base, const char *pattern, struct error *err)
{
	struct plan *plan = planner->plan;
	if (!wanted->lasting || base->presence == BLOCKED ||
	    (base->hostile && sensitive_is_system(base->path)))
		return 0;
	struct plan_path *rule = arena_alloc(&plan->arena, sizeof(*rule), err);
	struct plan_glob glob = { base->path, arena_copy(&plan->arena, pattern, err), rule };
	if (!rule || !glob.pattern)
		return -1;
	*rule = wanted->rule;
	if (base->hostile)
		rule->rank = RANK_GLOB;
	return vec_add(&plan->arena, &plan->late.rules, err, glob);
}

bool pending_is_own(const struct planner *planner, const char *path)
{
	const struct plan_stages *stages = planner->plan->stages;
	return stages->is_own && stages->is_own(path);
}

int pending_add_exact(struct planner *planner, const struct pending_rule *wanted, const char *path,
		      struct error *err)
{
	struct plan *plan = planner->plan;
	struct resolved found;
	if (resolve_path(plan, path, &found, err) < 0)
		return -1;
	if (wanted->socket && !found.hostile && found.presence != BLOCKED &&
	    vec_add(&plan->arena, &plan->late.sockets, err, found.path) < 0)
		return -1;
	/* An exact grant that is there needs no watch: its own mount is kept in place. */
	bool stays = !wanted->rule.only_restricts && found.presence != MISSING;
	bool own =
		wanted->lasting && found.presence == PRESENT && pending_is_own(planner, found.path);
	if ((own || !stays) && pending_add_lasting(planner, wanted, &found, "", err) < 0)
		return -1;
	return own ? 0 : pending_add_resolved(planner, wanted, &found, err);
}
