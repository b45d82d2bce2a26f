/* warden checkpoint [NAME] [--label TEXT] [--list] [--remove ID] [--json] */
#include "shell/warden/checkpoint/checkpoint.h"

#include "base/moment.h"
#include "checkpoint/sweep.h"
#include "plan/rules.h"
#include "shell/warden/checkpoint/session.h"
#include "shell/warden/checkpoint/show.h"
#include "shell/warden/checkpoint/taking.h"
#include "shell/warden/commands.h"

#include <err.h>
#include <getopt.h>
#include <string.h>

#define LABEL_LIMIT 200

struct request {
	enum checkpoint_kind kind;
	const char *label;
	const char *tree; /* if only one is wanted */
	unsigned remove;
	bool list, json;
};

/* Sets *ID if a person has taken a checkpoint of TREE. */
static int find_earlier(const struct session *session, const char *tree, unsigned *id,
			struct error *err)
{
	AUTO_STORE struct store store = STORE_CLOSED;
	if (store_open(&store, session->dir, false, err) < 0)
		return -1;
	VEC_EACH (each, &store.all) {
		struct node top = { .count = 0 };
		if (checkpoint_is_a_persons(each) && store_load_top(&store, each, &top, err) < 0)
			return -1;
		if (node_child(&top, tree))
			*id = each->id;
	}
	return 0;
}

static int take_step(const struct session *session, struct coverage *coverage, void *arg,
		     struct error *err)
{
	const struct request *request = arg;
	struct take take = coverage_take(coverage, request->kind, request->label);
	const char *one = request->tree ? within_any(&coverage->trees, request->tree) : NULL;
	if (request->tree)
		take.trees = (string_vec){ &one, one != NULL, 0 };
	if (take.trees.count == 0 && request->kind != CHECKPOINT_MANUAL)
		return 0;
	VEC_EACH (path, &coverage->passed)
		warnx("%s gets no checkpoint, since the sandbox cannot write it there", *path);
	if (take.trees.count == 0)
		return fail(err, "share a directory, or list one in checkpoints.paths",
			    "the sandbox has no tree to take a checkpoint of");
	unsigned earlier = 0;
	if (one && find_earlier(session, one, &earlier, err) < 0)
		return -1;
	/* A part of a tree has that tree's checkpoint, which must stay the last. */
	if (earlier && strcmp(one, request->tree) != 0)
		return 0;
	if (taking_perform(session->dir, coverage, &take, err) < 0)
		return -1;
	session->outcome->id = take.checkpoint.id;
	if (request->json)
		return show_json(show_describe(&take.checkpoint), err);
	if (request->kind != CHECKPOINT_TIMED)
		printf("Took checkpoint %u: %zu files, %.1f MB.\n", take.checkpoint.id,
		       take.total.entries, (double)take.total.bytes / (1 << 20));
	if (earlier)
		printf("diff and undo now start there. For what was done before, see: sudo warden "
		       "diff %s --since %u\n",
		       session->name, earlier);
	return 0;
}

static int take(struct session *session, struct request *request, struct error *err)
{
	if (session_open(session, true, err) < 0)
		return -1;
	int result = session_run(session, take_step, request, err);
	if (result < 0 || session->outcome->id)
		taking_record(&session->policy, result < 0 ? "fail" : "take", session->outcome->id,
			      result < 0 ? err : NULL);
	return result;
}

static int list_step(const struct session *session, struct coverage *coverage, void *arg,
		     struct error *err)
{
	(void)coverage;
	const struct request *request = arg;
	AUTO_STORE struct store store = STORE_CLOSED;
	if (store_open(&store, session->dir, false, err) < 0)
		return -1;
	if (request->json) {
		json_t *all = json_array();
		VEC_EACH (each, &store.all)
			all = json_append(all, show_describe(each));
		return show_json(all, err);
	}
	printf("%4s  %-19s  %-7s  %s\n", "ID", "TIME", "KIND", "LABEL");
	VEC_EACH (each, &store.all) {
		printf("%4u  %-19s  %-7s  ", each->id,
		       each->time ? moment_text(each->time).text : "-",
		       checkpoint_kinds[each->kind]);
		show_name(each->label);
		putchar('\n');
	}
	return 0;
}

static int remove_step(const struct session *session, struct coverage *coverage, void *arg,
		       struct error *err)
{
	(void)coverage;
	const struct request *request = arg;
	AUTO_STORE struct store store = STORE_CLOSED;
	if (store_open(&store, session->dir, true, err) < 0)
		return -1;
	for (size_t i = 0; i < store.all.count; i++)
		if (store.all.items[i].id == request->remove)
			return store_unsettle(&store, err) < 0 || store_remove(&store, i, err) < 0
				       ? -1
				       : sweep_objects(&store, err);
	return fail(err, "\"warden checkpoint [NAME] --list\" shows those that exist",
		    "there is no checkpoint %u", request->remove);
}

static int perform(struct session *session, struct request *request, struct error *err)
{
	if (strlen(request->label) > LABEL_LIMIT)
		return fail(err, NO_REMEDY, "a label may have %d bytes", LABEL_LIMIT);
	if (!request->list && !request->remove)
		return take(session, request, err);
	if (session_open(session, request->list, err) < 0 ||
	    session_run(session, request->list ? list_step : remove_step, request, err) < 0)
		return -1;
	if (request->remove)
		taking_record(&session->policy, "remove", request->remove, NULL);
	return 0;
}

int command_checkpoint(int argc, char **argv)
{
	static const struct option options[] = { { "label", required_argument, NULL, 'a' },
						 { "list", no_argument, NULL, 'l' },
						 { "remove", required_argument, NULL, 'r' },
						 { "json", no_argument, NULL, 'j' },
						 { 0 } };
	struct request request = { CHECKPOINT_MANUAL, .label = "" };
	AUTO_SESSION struct session session = { 0 };
	struct error err;
	for (int code = 0; (code = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (code == '?' || (code == 'r' && (!session_parse_id(optarg, &request.remove) ||
						    !request.remove)))
			return command_usage(argv[0]);
		request.label = code == 'a' ? optarg : request.label;
		request.list |= code == 'l';
		request.json |= code == 'j';
	}
	if (!session_parse(&session, argc, argc, argv) ||
	    request.list + (request.remove > 0) + (request.label[0] != '\0') > 1)
		return command_usage(argv[0]);
	return perform(&session, &request, &err) < 0 ? command_fail(&err) : EXIT_SUCCESS;
}

int command_timed_checkpoint(int argc, char **argv)
{
	if (argc != 2)
		return command_usage(argv[0]);
	AUTO_SESSION struct session session = { .name = argv[1] };
	struct error err;
	(void)!nice(10);
	return take(&session, &(struct request){ CHECKPOINT_TIMED, .label = "" }, &err) < 0
		       ? command_fail(&err)
		       : EXIT_SUCCESS;
}

int checkpoint_share(const char *name, const char *dir, struct error *err)
{
	AUTO_SESSION struct session session = { .name = name };
	return take(&session, &(struct request){ CHECKPOINT_SHARE, "", .tree = dir }, err);
}
