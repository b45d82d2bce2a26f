#include "shell/warden/checkpoint/worktrees.h"

#include "base/file.h"
#include "plan/git/survey.h"
#include "plan/rules.h"
#include "shell/warden/checkpoint/show.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static void print_note(const char *before, const char *path, const char *after)
{
	fputs(before, stdout);
	show_name(path);
	puts(after);
}

/* A repository knows where a worktree is by the file "gitdir". */
int worktrees_find_detached(const struct coverage *coverage, const change_vec *changes,
			    struct arena *arena, string_vec *detached, struct error *err)
{
	VEC_EACH (change, changes) {
		if (change->then || change->cover != COVER_WRITABLE ||
		    fnmatch("*/.git/*worktrees/*/gitdir", change->path, 0) != 0)
			continue;
		AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, change->path, O_RDONLY);
		AUTO_FREE char *path = fd < 0 ? NULL
					      : file_read_fd(fd, change->path, PATH_MAX, NULL,
							     &(struct error){ 0 });
		if (!path || path[0] != '/' || !path_cut_name(path) ||
		    within_any(&coverage->trees, path))
			continue;
		const char *copy = arena_copy(arena, path, err);
		if (!copy || vec_add(arena, detached, err, copy) < 0)
			return -1;
	}
	return 0;
}

void worktrees_print_notes(const struct coverage *coverage, const string_vec *detached)
{
	VEC_EACH (path, detached)
		print_note("An undo detaches the new worktree ", *path,
			   ", and takes back its commits.");
	for (const struct git_survey *survey = coverage->plan->survey; survey;
	     survey = survey->next)
		VEC_EACH (repository, &survey->shared)
			if (!within_any(&coverage->trees, *repository))
				print_note("The repository ", *repository,
					   " is not in the checkpoint, so its commits stay.");
}
