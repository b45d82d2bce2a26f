#include "traps/follow.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "plan/late.h"
#include "plan/rules.h"
#include "plan/shares.h"
#include "traps/share_writes.h"
#include "traps/symlinks.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* For so long it looks for sockets before others get a turn. */
#define CATCH_UP_MS 2

struct follow {
	const struct plan *plan;
	const struct watcher_client *client;
	const struct calls *calls;
	struct plan bare;
	struct arena in_force;
	struct rule_list matches;
	struct rule_list own;
	struct symlinks symlinks;
	bool changed;
	const struct plan_path *left; /* the `read` rule whose match the last change took away */
	struct arena later;
	string_vec put_off;
	const char *due; /* the one of those that is being looked into */
};

static int add_match(void *arg, const char *path, const struct plan_path *rule, struct error *err)
{
	struct follow *follow = arg;
	if (!follow->client->amend && rule->kind == PATH_PIN)
		return 0;
	if (!ON_MACOS)
		share_writes_guard_path(path);
	struct rule_entry *known = rule_list_find(&follow->matches, path);
	if (known && known->rule->access <= rule->access)
		return 0;
	if (!follow->client->amend)
		return fail(err, "run the command again",
			    "%s has appeared, and this backend cannot apply to it: %s", path,
			    rule->rule);
	if (follow->matches.count >= GLOB_MATCH_LIMIT)
		return fail(err, "name the directories that hold the matches instead",
			    "%s takes the matches of all globs past the limit of %d",
			    rule->rule ? rule->rule : path, GLOB_MATCH_LIMIT);
	follow->changed = true;
	if (known)
		known->rule = rule;
	return known ? 0
		     : rule_list_add(&follow->matches, path, (struct rule_entry){ .rule = rule },
				     err);
}

/* A call can have brought it here by the name of any directory above. */
static bool was_named(const struct follow *follow, const char *path, long long since_ns)
{
	const char *root = within_any(&follow->plan->late.roots, path);
	for (const char *at = root ? path + strlen(root) : ""; *at++;) {
		size_t length = strcspn(at, "/");
		if (calls_gave(follow->calls, at, length, since_ns))
			return true;
		at += length;
	}
	return false;
}

/* In doubt it is the host's: to hide a file loses nothing. */
static int is_own(struct follow *follow, const char *path, enum change change, long long since_ns,
		  struct error *err)
{
	if (follow->client->is_own)
		return follow->client->is_own(path);
	struct rule_entry *known = rule_list_find(&follow->own, path);
	const char *name = path_name(path);
	if (known && change == CHANGE_WRITTEN) {
		bool own =
			follow->calls->began_ns[calls_slot(name, strlen(name))] > known->judged_ns;
		known->judged_ns = calls_now_ns();
		return own;
	}
	if (known && change == CHANGE_FOUND)
		return true;
	/* A directory is read once it is watched, so what is in it may be older than the event. */
	if (change == CHANGE_WRITTEN || !was_named(follow, path, since_ns))
		return false;
	/* A new file has yet to be closed. */
	long long judged_ns = change == CHANGE_CREATED ? 0 : calls_now_ns();
	if (known)
		known->judged_ns = judged_ns;
	return known || rule_list_add(&follow->own, path,
				      (struct rule_entry){ .judged_ns = judged_ns }, err) == 0
		       ? 1
		       : -1;
}

/* A datagram socket makes no connection, and is refused only where nobody is bound. */
static bool is_stale(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int file = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	text_cut(address.sun_path, sizeof(address.sun_path), "%s", fd_path(file).text);
	return connect(probe, (struct sockaddr *)&address, sizeof(address)) < 0 &&
	       errno == ECONNREFUSED;
}

/* Without a mask, a one-shot sandbox can still remove the socket that an earlier run has left. */
static bool may_be_hosts_socket(const struct follow *follow, const char *path, enum change change,
				long long since_ns)
{
	if (!late_exposes_socket(&follow->bare, path))
		return false;
	if (follow->client->is_own)
		return true;
	const struct calls *calls = follow->calls;
	long long from_ns = change == CHANGE_FOUND ? 0 : since_ns;
	/* Under an engine, a call's memory may be out of reach, and a wrong guess ends the sandbox.
	 */
	if (!calls->noted || calls_gave(calls, path_name(path), strlen(path_name(path)), from_ns) ||
	    (!follow->client->amend &&
	     calls_gave(calls, CALLS_UNREAD_BIND, strlen(CALLS_UNREAD_BIND), from_ns)))
		return false;
	return change == CHANGE_CREATED || !is_stale(path);
}

/* A directory that has left the tree still reports under its old path, so each is looked at. */
static void drop_missing(struct follow *follow, const char *within)
{
	struct rule_list *list = &follow->matches;
	for (size_t at = rule_list_seek(list, within);
	     at < list->count && path_within(list->items[at].path, within);) {
		/* A pinned symlink that is back must stay listed, for follow_way to pin it again.
		 */
		int flags = list->items[at].rule->kind == PATH_PIN ? O_PATH | O_NOFOLLOW : O_PATH;
		AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, list->items[at].path, flags);
		if (fd >= 0 || (errno != ENOENT && errno != ENOTDIR && errno != ELOOP)) {
			at++;
			continue;
		}
		rule_list_remove_at(list, at);
		follow->changed = true;
	}
}

static int put_in_force(struct follow *follow, struct error *err)
{
	if (!follow->changed || !follow->client->amend)
		return 0;
	follow->changed = false;
	AUTO_FREE struct late_match *matches =
		allocate((follow->matches.count + 1) * sizeof(*matches), err);
	AUTO_FREE struct plan *derived = allocate(sizeof(*derived), err);
	if (!matches || !derived)
		return -1;
	for (size_t i = 0; i < follow->matches.count; i++)
		matches[i] = (struct late_match){ follow->matches.items[i].path,
						  follow->matches.items[i].rule, false };
	if (late_derive(follow->plan, matches, follow->matches.count, derived, err) < 0) {
		arena_free(&derived->arena);
		return -1;
	}
	/* By the time that its removal is reported it may be back, and must then count as new. */
	for (size_t i = follow->matches.count; i-- > 0;)
		if (matches[i].missing)
			rule_list_remove_at(&follow->matches, i);
	int result = follow->client->amend(follow->client->arg, &derived->flat, err);
	arena_free(&follow->in_force);
	follow->in_force = derived->arena;
	return result;
}

/* A mount goes with its file when the host renames that, as git does index.lock. To have it named
 * in one plan, and not in the next, takes it off. A mask stays, since the secret is still one. */
static int release(struct follow *follow, const char *path, const struct plan_path *rule,
		   struct error *err)
{
	if (!follow->client->amend || rule_list_find(&follow->matches, path))
		return 0;
	if (add_match(follow, path, rule, err) < 0 || follow_flush(follow, err) < 0)
		return -1;
	rule_list_remove_within(&follow->matches, path);
	follow->changed = true;
	return follow_flush(follow, err);
}

/* A pin has gone with a symlink that the host has replaced. Only a change of plan brings it back.
 */
static int follow_way(struct follow *follow, const char *path, struct error *err)
{
	const struct rule_entry *known = rule_list_find(&follow->matches, path);
	if (known && known->rule->kind == PATH_PIN) {
		rule_list_remove_within(&follow->matches, path);
		follow->changed = true;
		if (put_in_force(follow, err) < 0)
			return -1;
	}
	symlinks_see(&follow->symlinks, path);
	return 0;
}

/* Whether PATH, which ST described, says that the directory that matches holds the host's files. In
 * a share nothing tells whose a symlink is, nor a file that has been renamed since. Neither is a
 * secret there: a new name has its own event. */
static bool speaks_for_dir(const struct follow *follow, const char *path, const struct stat *st)
{
	struct stat now;
	return !shares_hold(follow->plan, path) ||
	       (!S_ISLNK(st->st_mode) && !S_ISFIFO(st->st_mode) && lstat(path, &now) == 0 &&
		now.st_ino == st->st_ino);
}

int follow_change(struct follow *follow, const char *path, enum change change, long long since_ns,
		  struct error *err)
{
	const struct plan_path *left = take_ptr(&follow->left);
	if (change == CHANGE_GONE) {
		const struct rule_entry *was = rule_list_find(&follow->matches, path);
		follow->left = was && was->rule->access == ACCESS_READ ? was->rule : NULL;
		rule_list_remove_within(&follow->own, path);
		drop_missing(follow, path);
		return 0;
	}
	if (change == CHANGE_ATTRIBUTES)
		return 0;
	if (change != CHANGE_FOUND && change != CHANGE_WRITTEN && follow_way(follow, path, err) < 0)
		return -1;
	size_t length = strlen(path);
	const struct plan_path *rule = late_find(&follow->bare, path, &length);
	if (!rule)
		rule = symlinks_find(&follow->symlinks, path, &length);
	if (!rule && left && change == CHANGE_MOVED)
		return release(follow, path, left, err);
	struct stat st;
	if ((!rule && change == CHANGE_WRITTEN) || lstat(path, &st) < 0)
		return 0;
	if (S_ISSOCK(st.st_mode) && (!rule || rule->access > ACCESS_NONE) &&
	    may_be_hosts_socket(follow, path, change, since_ns)) {
		rule = &late_socket_rule;
		length = strlen(path);
	}
	if (!rule)
		return 0;
	AUTO_FREE char *match = strndup(path, length);
	if (!match)
		return fail_memory(err);
	bool known = rule_list_find(&follow->matches, match) != NULL;
	int own = known && (path[length] || change == CHANGE_FOUND)
			  ? 0
			  : is_own(follow, path, change, since_ns, err);
	if (own != 0 || (path[length] && !speaks_for_dir(follow, path, &st)))
		return own < 0 ? -1 : 0;
	return S_ISLNK(st.st_mode) && !path[length]
		       ? symlinks_add(&follow->symlinks, path, rule, err)
		       : add_match(follow, match, rule, err);
}

int follow_pin(struct follow *follow, const char *path, struct error *err)
{
	return add_match(follow, path, &late_pin_rule, err);
}

int follow_flush(struct follow *follow, struct error *err)
{
	return symlinks_renew(&follow->symlinks, err) < 0 ? -1 : put_in_force(follow, err);
}

bool follow_wants(struct follow *follow, const char *dir, bool may_wait)
{
	struct error ignored;
	enum late_interest interest = late_interest(&follow->bare, dir);
	if (interest != LATE_SOCKETS || !(may_wait || follow->due) ||
	    (follow->due && strcmp(dir, follow->due) == 0))
		return interest != LATE_NONE;
	const char *copy = arena_copy(&follow->later, dir, &ignored);
	return !copy || vec_add(&follow->later, &follow->put_off, &ignored, copy) < 0;
}

long follow_catch_up(struct follow *follow, struct tree_watch *watch, struct error *err)
{
	string_vec *left = &follow->put_off;
	for (long long until_ms = clock_now_ms() + CATCH_UP_MS;
	     left->count > 0 && clock_now_ms() <= until_ms;) {
		follow->due = left->items[--left->count];
		int result = tree_watch_add(watch, follow->due, err);
		follow->due = NULL;
		if (result < 0)
			return -1;
	}
	if (left->count == 0) {
		arena_free(&follow->later);
		*left = (string_vec){ 0 };
	}
	return (long)left->count;
}

static int take_over_matches(struct follow *follow, struct error *err)
{
	VEC_EACH (rule, &follow->plan->rules)
		if (rule->followed && !rule_list_find(&follow->matches, rule->source) &&
		    rule_list_add(&follow->matches, rule->source,
				  (struct rule_entry){ .rule = rule }, err) < 0)
			return -1;
	return 0;
}

struct follow *follow_new(const struct plan *plan, const struct watcher_client *client,
			  const struct calls *calls, struct error *err)
{
	struct follow *follow = allocate(sizeof(*follow), err);
	if (!follow)
		return NULL;
	*follow = (struct follow){ plan, client, calls, .changed = false };
	follow->symlinks = (struct symlinks){ &follow->bare, add_match, .arg = follow };
	if (late_derive(plan, NULL, 0, &follow->bare, err) < 0 ||
	    take_over_matches(follow, err) < 0)
		follow_free(take_ptr(&follow));
	return follow;
}

void follow_free(struct follow *follow)
{
	if (!follow)
		return;
	rule_list_free(&follow->matches);
	rule_list_free(&follow->own);
	symlinks_free(&follow->symlinks);
	arena_free(&follow->bare.arena);
	arena_free(&follow->in_force);
	arena_free(&follow->later);
	free(follow);
}
