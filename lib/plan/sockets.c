/* A read-only mount does not stop connect, so the host's sockets in granted trees are masked. */
#include "plan/rules.h"

#include "sys/file.h"
#include "sys/path.h"

#include <string.h>
#include <sys/stat.h>

#define SOCKET_TABLE "/proc/net/unix"
#define SOCKET_TABLE_LIMIT ((size_t)256 << 20)

static int by_path(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Anyone can bind a name and then make it lead to something that cannot be inspected. So a fault at
 * PLACE fails the plan only if the sandbox could reach that far. */
static bool is_in_reach(const struct plan *plan, const char *place)
{
	if (!place)
		return true;
	VEC_EACH (rule, &plan->rules)
		if (plan_shows_host(rule) && !path_within(place, "/proc") &&
		    (path_within(place, rule->source) || path_within(rule->source, place)))
			return true;
	return false;
}

static int mask(struct planner *planner, const char *path, struct error *err)
{
	struct resolved found;
	int result = resolve_path(planner->plan, path, &found, err);
	/* The fault may be in a link that leads into reach. */
	if (result < 0)
		result = resolve_path(planner->plan, path, &found, err);
	if (result < 0 && is_in_reach(planner->plan, found.path)) {
		(void)fail_context(err, "a socket of the host cannot be hidden");
		return fail_remedy(err, "repair that file system, or end the socket's server");
	}
	if (result < 0 || found.presence != PRESENT || !S_ISSOCK(found.mode))
		return 0;
	VEC_EACH (listed, &planner->sockets)
		if (strcmp(*listed, found.path) == 0)
			return 0;
	struct plan_path rule = {
		.path = found.path,
		.source = found.path,
		.mode = S_IFSOCK,
		.kind = PATH_HIDDEN,
		.rank = RANK_FIXED,
		.only_restricts = true,
		.optional = true,
		.rule = "a socket of the host that filesystem.sockets does not list",
		.origin.file = "built in"
	};
	return plan_add_rule(planner->plan, &rule, err);
}

int sockets_add_masks(struct planner *planner, struct error *err)
{
	AUTO_FREE char *table = file_read(SOCKET_TABLE, SOCKET_TABLE_LIMIT, NULL, err);
	if (!table)
		return -1;
	AUTO_ARENA struct arena scratch = { 0 };
	string_vec paths = { 0 };
	char *rest = table;
	for (const char *line = NULL; (line = strsep(&rest, "\n"));) {
		/* The name is the last field. One that starts with @ is in no directory. */
		const char *name = strpbrk(line, "/@");
		if (name && name > line && name[-1] == ' ' && name[0] == '/' &&
		    vec_add(&scratch, &paths, err, name) < 0)
			return -1;
	}
	/* A server's name is listed once for each of its connections. */
	if (paths.count > 0)
		qsort(paths.items, paths.count, sizeof(*paths.items), by_path);
	VEC_EACH (path, &paths)
		if ((path == paths.items || strcmp(path[-1], *path) != 0) &&
		    mask(planner, *path, err) < 0)
			return -1;
	return 0;
}
