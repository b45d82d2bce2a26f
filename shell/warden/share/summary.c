#include "shell/warden/share/summary.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/git/tracked.h"
#include "plan/hard_links.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#define NAME_LIMIT 12

enum topic {
	TOPIC_HIDDEN,
	TOPIC_READ_ONLY,
	TOPIC_FOREIGN,
	TOPIC_SET_ID,
	TOPIC_LINKED,
	TOPIC_COUNT,
};

static const char *const headings[TOPIC_COUNT] = {
	[TOPIC_HIDDEN] = "Hidden",
	[TOPIC_READ_ONLY] = "Read-only, because programs outside obey them",
	[TOPIC_FOREIGN] = "Someone else's, which the account cannot change until you chown them",
	[TOPIC_SET_ID] = "Read-only, because they are set-ID programs",
	[TOPIC_LINKED] =
		"Hard links to files outside, which become copies before the account gets them",
};

struct summary {
	struct plan *plan;
	const char *dir;
	struct {
		string_vec names;
		size_t count;
	} topics[TOPIC_COUNT];
};

static int add(struct summary *summary, enum topic topic, const char *path, struct error *err)
{
	struct arena *arena = &summary->plan->arena;
	if (summary->topics[topic].count++ >= NAME_LIMIT)
		return 0;
	char *name = arena_copy(arena, path + strlen(summary->dir) + 1, err);
	if (!name)
		return -1;
	text_make_printable(name);
	return vec_add(arena, &summary->topics[topic].names, err, name);
}

static int add_rows(struct summary *summary, struct error *err)
{
	VEC_EACH (entry, &summary->plan->paths) {
		if (entry->implied || !path_beneath(entry->path, summary->dir) ||
		    entry->access == ACCESS_WRITE)
			continue;
		if (add(summary, entry->kind == PATH_HIDDEN ? TOPIC_HIDDEN : TOPIC_READ_ONLY,
			entry->path, err) < 0)
			return -1;
	}
	return 0;
}

static int add_links(struct summary *summary, struct error *err)
{
	AUTO_HARD_LINKS struct hard_links links = { 0 };
	if (hard_links_find(summary->dir, &(struct link_search){ LLONG_MAX, NULL }, &links, err) <
	    0)
		return -1;
	VEC_EACH (link, &links.all) {
		const struct plan_path *row = plan_lookup(summary->plan, link->path);
		if (link->outside && row->access == ACCESS_WRITE &&
		    add(summary, TOPIC_LINKED, link->path, err) < 0)
			return -1;
	}
	return 0;
}

static int add_file(struct summary *summary, FTS *walk, FTSENT *file, struct error *err)
{
	const struct stat *st = file->fts_statp;
	if (file->fts_level == 0 || file->fts_info == FTS_DP || file->fts_info == FTS_NS ||
	    file->fts_info == FTS_DNR || file->fts_info == FTS_ERR || S_ISLNK(st->st_mode))
		return 0;
	if (st->st_uid == summary->plan->policy.account.uid)
		return S_ISREG(st->st_mode) && st->st_mode & (S_ISUID | S_ISGID)
			       ? add(summary, TOPIC_SET_ID, file->fts_path, err)
			       : 0;
	if (file_access(file->fts_path, W_OK) == 0)
		return 0;
	if (fts_set(walk, file, FTS_SKIP) < 0)
		return fail_errno(err, "cannot search %s", summary->dir);
	return add(summary, TOPIC_FOREIGN, file->fts_path, err);
}

static int add_files(struct summary *summary, struct error *err)
{
	char *const tops[] = { (char *)summary->dir, NULL };
	FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	if (!walk)
		return fail_errno(err, "cannot search %s", summary->dir);
	int result = 0;
	for (FTSENT *file = NULL; result == 0 && (file = fts_read(walk));)
		result = add_file(summary, walk, file, err);
	(void)fts_close(walk);
	return result < 0 ? -1 : add_links(summary, err);
}

/* As in a linked worktree, or a submodule. */
static void tell_of_repository(const struct summary *summary, FILE *out)
{
	static const char pointer[] = "gitdir: ";
	char path[PATH_MAX];
	struct error ignored;
	text_cut(path, sizeof(path), "%s/.git", summary->dir);
	AUTO_FREE char *line = file_read(path, PATH_MAX, NULL, &ignored);
	if (!line || !text_starts_with(line, pointer))
		return;
	char *target = line + strlen(pointer);
	target[strcspn(target, "\r\n")] = '\0';
	text_cut(path, sizeof(path), "%s/%s", target[0] == '/' ? "" : summary->dir, target);
	AUTO_FREE char *real = realpath(path, NULL);
	if (!real || !plan_shows_host(plan_lookup(summary->plan, real)))
		fprintf(out,
			"git will not work there until you also share its repository, which "
			"holds %s\n",
			target);
}

int share_summarize(struct plan *plan, const char *dir, FILE *out, struct error *err)
{
	struct summary summary = { plan, dir, .topics[0].count = 0 };
	bool writable = plan_lookup(plan, dir)->access == ACCESS_WRITE;
	if (add_rows(&summary, err) < 0 || (writable && add_files(&summary, err) < 0) ||
	    git_warn_of_history(plan, err) < 0)
		return -1;
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
		size_t count = summary.topics[topic].count;
		if (count > 0)
			fprintf(out, "%s:\n", headings[topic]);
		VEC_EACH (name, &summary.topics[topic].names)
			fprintf(out, "  %s\n", *name);
		if (count > NAME_LIMIT)
			fprintf(out, "  and %zu more\n", count - NAME_LIMIT);
	}
	tell_of_repository(&summary, out);
	VEC_EACH (warning, &plan->warnings)
		fprintf(out, "%s\n", *warning);
	return 0;
}
