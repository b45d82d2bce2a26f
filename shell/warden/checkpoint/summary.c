#include "shell/warden/checkpoint/summary.h"

#include "base/moment.h"
#include "plan/rules.h"
#include "shell/warden/checkpoint/runs.h"
#include "shell/warden/checkpoint/show.h"
#include "shell/warden/checkpoint/worktrees.h"

#include <string.h>

/* A directory that has come or gone whole, with more entries than this, gets one line. */
#define WHOLE_LIMIT 20

enum verb {
	ADDED,
	CHANGED,
	DELETED,
	VERB_COUNT
};

static const char *const verbs[] = { "added", "changed", "deleted" };
static const char *const colours[] = { COLOUR_GREEN, COLOUR_YELLOW, COLOUR_RED };

static enum verb verb_of(const struct change_entry *change)
{
	return !change->then ? ADDED : change->now ? CHANGED : DELETED;
}

static const char *type_of(const struct node *node)
{
	static const struct {
		uint32_t type;
		const char *word;
	} types[] = { { S_IFDIR, "directory" },
		      { S_IFLNK, "symlink" },
		      { S_IFIFO, "fifo" },
		      { S_IFSOCK, "socket" },
		      { S_IFCHR, "device" } };
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if ((node->mode & S_IFMT) == types[i].type)
			return types[i].word;
	return "file";
}

const char *summary_cover_text(enum cover cover)
{
	static const char *const texts[] = {
		[COVER_READ_ONLY] = "read-only in the sandbox",
		[COVER_HIDDEN] = "hidden from the sandbox",
		[COVER_UNREADABLE] = "unreadable, leased or too deep",
		[COVER_DAMAGED] = "damaged in the checkpoint",
		[COVER_UNSAVED] = "hidden or unreadable at the checkpoint",
	};
	return texts[cover];
}

int summary_rank(struct summary *summary, struct arena *arena, struct error *err)
{
	summary->reasons = arena_alloc(arena, summary->changes.count * sizeof(char *), err);
	for (size_t i = 0; summary->reasons && i < summary->changes.count; i++) {
		const struct change_entry *change = &summary->changes.items[i];
		summary->reasons[i] =
			runs_reason(summary->coverage->plan,
				    within_any(&summary->coverage->trees, change->path), change);
	}
	return summary->reasons ? worktrees_find_detached(summary->coverage, &summary->changes,
							  arena, &summary->detached, err)
				: -1;
}

/* Whoever names a directory wants to see into it. */
static size_t shown_length(const struct summary *summary, const char *path)
{
	size_t length = strlen(within_any(&summary->coverage->trees, path));
	VEC_EACH (named, &summary->coverage->scope.only)
		if ((path_within(path, *named) || path_within(*named, path)) &&
		    strlen(*named) > length)
			length = strlen(*named);
	return length < strlen(path) ? length : strlen(path);
}

size_t summary_noise_length(const struct summary *summary, size_t index)
{
	const char *path = summary->changes.items[index].path;
	return runs_noise_length(path, shown_length(summary, path));
}

bool summary_is_gits_own(const struct summary *summary, size_t index)
{
	const char *path = summary->changes.items[index].path;
	return strstr(path + shown_length(summary, path), "/.git/") != NULL;
}

static bool is_real(const struct summary *summary, const char *path)
{
	struct stat st;
	VEC_EACH (change, &summary->changes)
		if (path_within(change->path, path) || path_within(path, change->path))
			return true;
	return lstat(path, &st) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* With several trees, a relative path stands for one in each, and need be in only one. */
int summary_check_paths(const struct summary *summary, struct error *err)
{
	const string_vec *only = &summary->coverage->typed;
	const char *unknown = NULL;
	size_t count = 0;
	VEC_EACH (path, only) {
		if (!is_real(summary, *path)) {
			unknown = *path;
			count++;
		}
	}
	if (count == 0 || (summary->baselines.count > 1 && count < only->count))
		return 0;
	return fail(err, "check its spelling; it is no pattern",
		    "%s does not exist, and is not in the checkpoint", unknown);
}

static void print_start(const struct summary *summary, enum verb verb, const char *path,
			bool is_dir)
{
	show_colour(colours[verb]);
	printf("  %-8s ", verbs[verb]);
	show_colour("");
	show_name(show_relative(&summary->baselines, path));
	if (is_dir)
		putchar('/');
}

static void print_detail(const struct node *then, const struct node *now)
{
	if (now && S_ISLNK(now->mode)) {
		fputs(" -> ", stdout);
		show_name(now->target);
	}
	if (!then || !now)
		return;
	if ((then->mode ^ now->mode) & S_IFMT)
		printf("  (was a %s)", type_of(then));
	else if (then->mode != now->mode)
		printf("  (mode %o to %o)", then->mode & ALLPERMS, now->mode & ALLPERMS);
	else if (then->gid != now->gid)
		fputs("  (its group)", stdout);
	else if (S_ISREG(now->mode) && changes_same_content(then, now))
		fputs("  (its hard links)", stdout);
}

static void print_change(const struct summary *summary, size_t index)
{
	const struct change_entry *change = &summary->changes.items[index];
	print_start(summary, verb_of(change), change->path,
		    node_is_dir(change->now ? change->now : change->then));
	print_detail(change->then, change->now);
	if (summary->reasons[index])
		printf("  (%s)", summary->reasons[index]);
	if (change->cover == COVER_READ_ONLY)
		printf("  (read-only in the sandbox, so undo %s)",
		       change->now ? "keeps it" : "leaves it deleted");
	putchar('\n');
}

/* The index after the last change that is within the first LENGTH bytes of the one at INDEX. */
static size_t end_of(const change_vec *changes, size_t index, size_t length)
{
	const char *dir = changes->items[index].path;
	while (index < changes->count && strncmp(changes->items[index].path, dir, length) == 0 &&
	       strchr("/", changes->items[index].path[length]))
		index++;
	return index;
}

static void print_counts(const change_vec *changes, size_t first, size_t end)
{
	size_t counts[VERB_COUNT] = { 0 };
	const char *comma = "";
	for (size_t i = first; i < end; i++)
		counts[verb_of(&changes->items[i])] += change_is_known(&changes->items[i]);
	for (enum verb verb = 0; verb < VERB_COUNT; verb++) {
		if (counts[verb] > 0)
			printf("%s%zu %s", comma, counts[verb], verbs[verb]);
		comma = counts[verb] > 0 ? ", " : comma;
	}
}

/* Prints the change at INDEX, or the line that it starts. Returns the index of the next. */
static size_t print_folded(const struct summary *summary, size_t index)
{
	const struct change_entry *change = &summary->changes.items[index];
	size_t length = summary_noise_length(summary, index);
	bool whole = verb_of(change) != CHANGED &&
		     shown_length(summary, change->path) < strlen(change->path);
	size_t end = length || whole ? end_of(&summary->changes, index,
					      length ? length : strlen(change->path))
				     : index + 1;
	if (end - index <= (length ? 1 : WHOLE_LIMIT)) {
		if (!summary->reasons[index])
			print_change(summary, index);
		return index + 1;
	}
	AUTO_FREE char *dir = length ? strndup(change->path, length) : NULL;
	bool own = !dir || !change->path[length];
	print_start(summary, own ? verb_of(change) : CHANGED, dir ? dir : change->path, true);
	fputs("  (in it: ", stdout);
	print_counts(&summary->changes, index + own, end);
	puts(")");
	return end;
}

static void print_heading(const char *text)
{
	show_colour(COLOUR_BOLD);
	printf("\n%s", text);
	show_colour("");
	putchar('\n');
}

static void print_baseline(const struct baseline *baseline)
{
	const struct checkpoint *checkpoint = &baseline->checkpoint;
	show_name(baseline->tree.name);
	printf(" since checkpoint %u (%s, %s", checkpoint->id, checkpoint_kinds[checkpoint->kind],
	       moment_text(checkpoint->time).text);
	if (checkpoint->label[0])
		fputs(", ", stdout);
	show_name(checkpoint->label);
	puts(")");
}

static void print_unknown(const struct summary *summary)
{
	print_heading("Not compared, and left alone by undo:");
	VEC_EACH (change, &summary->changes) {
		if (change_is_known(change))
			continue;
		fputs("  ", stdout);
		show_name(show_relative(&summary->baselines, change->path));
		printf("  (%s%s)\n", summary_cover_text(change->cover),
		       change->then ? "" : "; it is new, so see who made it");
	}
}

void summary_print(const struct summary *summary)
{
	const change_vec *changes = &summary->changes;
	size_t known = 0;
	size_t running = 0;
	VEC_EACH (baseline, &summary->baselines)
		print_baseline(baseline);
	for (size_t i = 0; i < changes->count; i++) {
		known += change_is_known(&changes->items[i]);
		if (summary->reasons[i] && running++ == 0)
			print_heading("Your tools will run these, so read them first:");
		if (summary->reasons[i])
			print_change(summary, i);
	}
	if (known > running)
		print_heading(running ? "Other changes:" : "Changes:");
	for (size_t i = 0; i < changes->count;)
		i = change_is_known(&changes->items[i]) ? print_folded(summary, i) : i + 1;
	if (known < changes->count)
		print_unknown(summary);
	putchar('\n');
	print_counts(changes, 0, changes->count);
	if (known < changes->count)
		printf("%s%zu not compared", known ? ", " : "", changes->count - known);
	puts(changes->count ? "." : "No changes.");
	worktrees_print_notes(summary->coverage, &summary->detached);
}

static json_t *describe_change(const struct summary *summary, size_t index)
{
	const struct change_entry *change = &summary->changes.items[index];
	return json_pack("{ss so ss sb sb sb}", "change", verbs[verb_of(change)], "path",
			 json_text(change->path), "type",
			 type_of(change->now ? change->now : change->then), "runs",
			 summary->reasons[index] != NULL, "noise",
			 summary_noise_length(summary, index) > 0, "read_only",
			 change->cover == COVER_READ_ONLY);
}

json_t *summary_describe(const struct summary *summary)
{
	json_t *checkpoints = json_array();
	json_t *changes = json_array();
	json_t *unknown = json_array();
	VEC_EACH (baseline, &summary->baselines) {
		json_t *one = show_describe(&baseline->checkpoint);
		if (json_object_set_new(one, "path", json_text(baseline->tree.name)) < 0)
			json_decref(take_ptr(&one));
		checkpoints = json_append(checkpoints, one);
	}
	for (size_t i = 0; i < summary->changes.count; i++) {
		const struct change_entry *change = &summary->changes.items[i];
		if (change_is_known(change))
			changes = json_append(changes, describe_change(summary, i));
		else
			unknown = json_append(
				unknown, json_pack("{so ss}", "path", json_text(change->path),
						   "reason", summary_cover_text(change->cover)));
	}
	return json_pack("{so so so}", "checkpoints", checkpoints, "changes", changes,
			 "not_compared", unknown);
}

int summary_check_damage(const struct summary *summary, struct error *err)
{
	VEC_EACH (change, &summary->changes)
		if (change->cover == COVER_DAMAGED)
			return fail(err, "try another checkpoint",
				    "the checkpoint's list of %s is damaged", change->path);
	return 0;
}
