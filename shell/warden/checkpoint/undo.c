/* warden undo [NAME] [--to ID|TIME] [--yes] [-- PATH...] */
#include "shell/warden/commands.h"

#include "base/platform.h"
#include "base/text.h"
#include "checkpoint/restore.h"
#include "plan/build.h"
#include "shell/warden/checkpoint/groups.h"
#include "shell/warden/checkpoint/pause.h"
#include "shell/warden/checkpoint/show.h"
#include "shell/warden/checkpoint/summary.h"
#include "shell/warden/checkpoint/taking.h"

#include <getopt.h>
#include <string.h>

struct request {
	const char *to;
	bool yes;
};

static int find_changes(const struct session *session, struct store *store,
			struct coverage *coverage, const struct request *request,
			struct checkpoint *saved, struct summary *summary, struct error *err)
{
	char label[64];
	if (store_open(store, session->dir, saved != NULL, err) < 0 ||
	    session_find_baselines(session, store, coverage, request->to, false,
				   &summary->baselines, err) < 0)
		return -1;
	session->outcome->newest = store->all.items[store->all.count - 1].id;
	session->outcome->restored = summary->baselines.items[0].checkpoint.id;
	text_cut(label, sizeof(label), "before the undo to %u%s", session->outcome->restored,
		 coverage->scope.only.count ? ", of its paths only" : "");
	if ((saved && !(saved->label = arena_copy(&store->arena, label, err))) ||
	    take_changes(store, &coverage->scope, &summary->baselines, saved, &summary->changes,
			 err) < 0)
		return -1;
	session->outcome->to_restore = 0;
	VEC_EACH (change, &summary->changes)
		session->outcome->to_restore += change->cover == COVER_WRITABLE;
	return summary_check_paths(summary, err) < 0 ? -1
						     : summary_rank(summary, &store->arena, err);
}

/* Whether CHANGE's cover keeps an undo from what the checkpoint holds, though no rule names it. An
 * agent can cause that: with a lease on a file, or with a symlink to it that has a hidden name. */
static bool is_blocked(const struct summary *summary, const struct change_entry *change)
{
	return change->then && (change->cover == COVER_UNREADABLE ||
				(change->cover == COVER_HIDDEN &&
				 !coverage_hides_by_name(summary->coverage, change->path)));
}

static int fail_incomplete(struct error *err)
{
	return fail(err, "mend the cause and run it again, or try another checkpoint",
		    "some files were not restored");
}

static int preview_step(const struct session *session, struct coverage *coverage, void *request,
			struct error *err)
{
	AUTO_STORE struct store store = STORE_CLOSED;
	struct summary summary = { .coverage = coverage };
	if (find_changes(session, &store, coverage, request, NULL, &summary, err) < 0)
		return -1;
	summary_print(&summary);
	if (session->outcome->to_restore)
		return 0;
	VEC_EACH (change, &summary.changes)
		if (is_blocked(&summary, change))
			return fail_incomplete(err);
	return summary_check_damage(&summary, err);
}

static const char *explain_miss(const struct change_entry *change,
				const struct restore_result *result)
{
	switch (result->miss) {
	case MISS_COVER:
		return summary_cover_text(change->cover);
	case MISS_MEANWHILE:
		return "changed during the undo";
	case MISS_NOT_EMPTY:
		return "it holds something that is kept";
	case MISS_DAMAGED:
		return "a copy of it in the store is damaged";
	default:
		return strerror(result->error);
	}
}

static void print_results(const struct session *session, const struct summary *summary,
			  const struct restore_result *results)
{
	size_t done = 0;
	size_t compared = 0;
	for (size_t i = 0; i < summary->changes.count; i++) {
		const struct change_entry *change = &summary->changes.items[i];
		done += results[i].miss == MISS_NONE;
		compared += change->cover <= COVER_READ_ONLY;
		bool failed = results[i].miss >= MISS_DAMAGED || change->cover == COVER_DAMAGED ||
			      (results[i].miss == MISS_NOT_EMPTY && change->then) ||
			      is_blocked(summary, change);
		bool deleted = change->cover == COVER_READ_ONLY && !change->now;
		session->outcome->incomplete |= failed;
		if (results[i].miss == MISS_NONE && results[i].lacks_ids) {
			fputs("Restored without its owner, group or set-ID bit: ", stdout);
			show_name(show_relative(&summary->baselines, change->path));
			putchar('\n');
		}
		if (results[i].miss == MISS_NONE)
			continue;
		fputs(failed ? "Not restored: " : deleted ? "Left deleted: " : "Kept: ", stdout);
		show_name(show_relative(&summary->baselines, change->path));
		printf("  (%s%s)\n", explain_miss(change, &results[i]),
		       failed && change->cover == COVER_HIDDEN
			       ? ": look for a new symlink to it with a hidden name"
			       : "");
	}
	if (session->outcome->id)
		printf("Undid %zu of %zu changes. To get them back: %swarden undo %s%s--to %u\n",
		       done, compared, session->name ? "sudo " : "", session->name ?: "",
		       session->name ? " " : "", session->outcome->id);
}

/* A file may have been read-only just because of something that is now undone, such as a submodule
 * of the agent's whose hook led to it. */
static int restore_released(const struct session *session, struct store *store,
			    struct coverage *coverage, const change_vec *changes,
			    struct restore_result *results, struct error *err)
{
	const struct scope *scope = &coverage->scope;
	VEC(size_t) kept = { 0 };
	bool any = false;
	for (size_t i = 0; i < changes->count; i++) {
		bool held = changes->items[i].cover == COVER_READ_ONLY &&
			    scope->is_obeyed(scope->arg, changes->items[i].path);
		any |= held;
		if ((held || results[i].miss == MISS_NOT_EMPTY) &&
		    vec_add(&store->arena, &kept, err, i) < 0)
			return -1;
	}
	if (!any)
		return 0;
	if (plan_renew(session->plan, err) < 0)
		return -1;
	coverage->plan = *session->plan;
	change_vec again = { 0 };
	VEC_EACH (index, &kept) {
		struct change_entry *change = &changes->items[*index];
		if (scope->cover(scope->arg, change->path, true) == COVER_WRITABLE &&
		    !(change->then && change->then->cover == COVER_READ_ONLY))
			change->cover = COVER_WRITABLE;
		if (vec_add(&store->arena, &again, err, *change) < 0)
			return -1;
	}
	struct restore_result *more = arena_alloc(&store->arena, again.count * sizeof(*more), err);
	if (!more)
		return -1;
	restore_changes(&store->objects, scope, &again, more);
	for (size_t i = 0; i < kept.count; i++)
		results[kept.items[i]] = more[i];
	return 0;
}

static int undo_step(const struct session *session, struct coverage *coverage, void *arg,
		     struct error *err)
{
	const struct request *request = arg;
	AUTO_STORE struct store store = STORE_CLOSED;
	struct summary summary = { .coverage = coverage };
	struct checkpoint saved = { .kind = CHECKPOINT_UNDO };
	if (find_changes(session, &store, coverage, request, &saved, &summary, err) < 0)
		return -1;
	session->outcome->id = saved.id;
	struct restore_result *results =
		arena_alloc(&store.arena, summary.changes.count * sizeof(*results), err);
	if (!results)
		return -1;
	coverage->scope.give_group = ON_MACOS ? NULL : groups_give;
	restore_changes(&store.objects, &coverage->scope, &summary.changes, results);
	if (saved.id &&
	    restore_released(session, &store, coverage, &summary.changes, results, err) < 0)
		return -1;
	/* Only now, so that a reader that has gone or stalled does not stop it half way. */
	if (request->yes)
		summary_print(&summary);
	print_results(session, &summary, results);
	return 0;
}

static bool agrees(size_t count)
{
	char answer[16] = "";
	printf("Undo %zu change%s? [y/N] ", count, count == 1 ? "" : "s");
	if (fflush(stdout) != 0 || !fgets(answer, sizeof(answer), stdin) || !isatty(STDIN_FILENO))
		putchar('\n');
	(void)fflush(stdout);
	const char *word = answer + strspn(answer, " \t");
	size_t length = strcspn(word, " \t\r\n");
	return (length == 1 || length == 3) && strncasecmp(word, "yes", length) == 0;
}

static int perform(struct session *session, struct request *request, struct error *err)
{
	show_begin();
	if (session_open(session, false, err) < 0 ||
	    (!request->yes && session_run(session, preview_step, request, err) < 0))
		return -1;
	const struct session_outcome *outcome = session->outcome;
	if (!request->yes && outcome->to_restore == 0)
		return 0;
	if (!request->yes && !agrees(outcome->to_restore))
		return fail(err, "answer y, or give --yes", "nothing was undone");
	session->restores = true;
	int result = pause_and_run(session, undo_step, request, err);
	if (outcome->id) {
		taking_record(&session->policy, "take", outcome->id, NULL);
		taking_record(&session->policy, "undo", outcome->restored, NULL);
	}
	if (result < 0 && outcome->id && !err->remedy[0])
		return fail_remedy(err, "run the same command again to finish the undo");
	if (result == 0 && outcome->incomplete)
		return fail_incomplete(err);
	return result;
}

int command_undo(int argc, char **argv)
{
	static const struct option options[] = { { "to", required_argument, NULL, 't' },
						 { "yes", no_argument, NULL, 'y' },
						 { 0 } };
	struct request request = { 0 };
	AUTO_SESSION struct session session = { .compares = true };
	struct error err;
	int end = session_option_end(argc, argv);
	for (int code = 0; (code = getopt_long(end, argv, "y", options, NULL)) != -1;) {
		if (code == '?')
			return command_usage(argv[0]);
		request.to = code == 't' ? optarg : request.to;
		request.yes |= code == 'y';
	}
	/* An empty list, as from an unset variable, must not mean everything. */
	if (!session_parse(&session, end, argc, argv) || end + 1 == argc)
		return command_usage(argv[0]);
	return perform(&session, &request, &err) < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
