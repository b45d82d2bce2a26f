/* `warden home`: where the homes of `warden exec` are. */
#include "shell/warden/commands.h"

#include "base/json_text.h"
#include "base/listing.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "base/tree.h"
#include "plan/home.h"
#include "policy/project.h"
#include "shell/warden/subject.h"

#include <fcntl.h>
#include <fts.h>
#include <getopt.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

struct request {
	bool list, remove, json;
	const char *dir;
	struct policy policy; /* only its account, project and arena */
	const char *homes;
};

static json_int_t measure(const char *path)
{
	json_int_t bytes = 0;
	FTS *walk =
		fts_open((char *const[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	for (const FTSENT *node; walk && (node = fts_read(walk));)
		if (node->fts_info != FTS_DP && node->fts_info != FTS_NS &&
		    node->fts_info != FTS_ERR)
			bytes += (json_int_t)node->fts_statp->st_blocks * 512;
	if (walk)
		fts_close(walk);
	return bytes;
}

static json_t *describe(struct arena *arena, const char *project, const char *store,
			struct error *err)
{
	const char *home = arena_format(arena, err, "%s/" HOME_NAME, store);
	return home ? json_pack("{so so sI}", "project", json_text(project), "home",
				json_text(home), "bytes", measure(store))
		    : NULL;
}

static int find_all(struct arena *arena, const char *dir, const char *project, json_t *found,
		    struct error *err);

static int find_in(struct arena *arena, const char *dir, const char *project, const char *name,
		   json_t *found, struct error *err)
{
	const char *component = home_store_component(name);
	const char *path = arena_format(arena, err, "%s/%s", dir, name);
	if (component)
		project = arena_format(arena, err, "%s/%s", project, component);
	if (!path || !project)
		return -1;
	if (component)
		return find_all(arena, path, project, found, err);
	return json_array_append_new(found, describe(arena, project, path, err)) < 0
		       ? fail_memory(err)
		       : 0;
}

static int find_all(struct arena *arena, const char *dir, const char *project, json_t *found,
		    struct error *err)
{
	AUTO_FREE struct dirent **names = NULL;
	int count = scandir(dir, &names, listing_is_name, alphasort);
	int result = count < 0 && errno != ENOENT && errno != ENOTDIR
			     ? fail_errno(err, "cannot read %s", dir)
			     : 0;
	for (int i = 0; i < count; free(names[i++]))
		if (result == 0)
			result = find_in(arena, dir, project, names[i]->d_name, found, err);
	return result;
}

static int print_json(const json_t *value, struct error *err)
{
	if (!value || json_dumpf(value, stdout, JSON_INDENT(2)) < 0)
		return fail(err, NO_REMEDY, "cannot write the list");
	putchar('\n');
	return 0;
}

static int list(struct request *request, struct error *err)
{
	json_auto_t *found = json_array();
	if (find_all(&request->policy.arena, request->homes, "", found, err) < 0)
		return -1;
	if (request->json)
		return print_json(found, err);
	const json_t *each = NULL;
	size_t index = 0;
	printf("%8s  %s\n", "SIZE", "PROJECT AND HOME");
	json_array_foreach (found, index, each) {
		char line[2 * PATH_MAX];
		text_cut(line, sizeof(line), "%7.1fM  %s  %s",
			 json_number_value(json_object_get(each, "bytes")) / (1 << 20),
			 json_string_value(json_object_get(each, "project")),
			 json_string_value(json_object_get(each, "home")));
		text_make_printable(line);
		puts(line);
	}
	return 0;
}

static int remove_store(const struct request *request, char *store, struct error *err)
{
	AUTO_CLOSE int dir = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0 && errno == ENOENT)
		return fail(err, "\"warden home --list\" shows those that do",
			    "%s has no home of its own", request->policy.project);
	if (dir < 0)
		return fail_errno(err, "cannot open %s", store);
	if (flock(dir, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK
			       ? fail(err, "end its commands first",
				      "\"warden exec\" is running in %s", request->policy.project)
			       : fail_errno(err, "cannot lock %s", store);
	if (tree_remove(store, err) < 0)
		return -1;
	while (path_cut_name(store) && path_beneath(store, request->homes) && rmdir(store) == 0)
		continue;
	return 0;
}

/* The project that DIR is in. One that has been deleted is taken as it is spelled. */
static int find_project(struct request *request, const char *home, struct error *err)
{
	struct policy *policy = &request->policy;
	AUTO_FREE char *real = realpath(request->dir, NULL);
	if (!real && (errno != ENOENT || request->dir[0] != '/'))
		return fail_errno(err, "cannot find %s", request->dir);
	char *dir = arena_copy(&policy->arena, real ? real : request->dir, err);
	string_vec files = { 0 };
	if (!dir)
		return -1;
	if (!path_clean(dir))
		return fail(err, "spell it without that", "%s has a .. component", request->dir);
	policy->working_dir = dir;
	if (real && project_find(policy, &files, err) < 0)
		return -1;
	if (!policy->project)
		policy->project = real ? home : dir;
	return 0;
}

static int perform(struct request *request, struct error *err)
{
	struct arena *arena = &request->policy.arena;
	if (subject_caller(&request->policy.account, err) < 0)
		return -1;
	AUTO_FREE char *home = realpath(request->policy.account.home, NULL);
	if (!home)
		return fail_errno(err, "cannot find the home %s", request->policy.account.home);
	request->homes = arena_format(arena, err, "%s/" USER_HOMES_DIR, home);
	if (!request->homes)
		return -1;
	if (request->list)
		return list(request, err);
	char *store =
		find_project(request, home, err) < 0
			? NULL
			: home_store_path(arena, request->homes, request->policy.project, err);
	if (!store)
		return -1;
	if (request->remove)
		return remove_store(request, store, err);
	if (request->json) {
		json_auto_t *one = describe(arena, request->policy.project, store, err);
		return print_json(one, err);
	}
	if (isatty(STDOUT_FILENO))
		text_make_printable(store);
	printf("%s/" HOME_NAME "\n", store);
	return 0;
}

int command_home(int argc, char **argv)
{
	static const struct option options[] = { { "list", no_argument, NULL, 'l' },
						 { "remove", no_argument, NULL, 'r' },
						 { "json", no_argument, NULL, 'j' },
						 { 0 } };
	struct request request = { .dir = "." };
	for (int code = 0; (code = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (code == '?')
			return command_usage("home");
		request.list |= code == 'l';
		request.remove |= code == 'r';
		request.json |= code == 'j';
	}
	if (argc - optind > !request.list || (request.remove && (request.list || request.json)))
		return command_usage("home");
	if (optind < argc)
		request.dir = argv[optind];
	struct error err;
	int result = perform(&request, &err);
	policy_free(&request.policy);
	return result < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
