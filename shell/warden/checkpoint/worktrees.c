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

/* GITDIR is the file by which a repository knows where the worktree is. */
static void note_new_worktree(const struct coverage *coverage, const char *gitdir)
{
	struct error ignored;
	AUTO_CLOSE int fd = file_open_direct(AT_FDCWD, gitdir, O_RDONLY);
	AUTO_FREE char *path = fd < 0 ? NULL : file_read_fd(fd, gitdir, PATH_MAX, NULL, &ignored);
	if (path && path[0] == '/' && path_cut_name(path) && !within_any(&coverage->trees, path))
		print_note("An undo detaches the new worktree ", path,
			   ", and takes back its commits.");
}

void worktrees_print_notes(const struct coverage *coverage, const change_vec *changes)
{
	VEC_EACH (change, changes)
		if (!change->then && change->cover == COVER_WRITABLE &&
		    fnmatch("*/.git/*worktrees/*/gitdir", change->path, 0) == 0)
			note_new_worktree(coverage, change->path);
	for (const struct git_survey *survey = coverage->plan->survey; survey;
	     survey = survey->next)
		VEC_EACH (repository, &survey->shared)
			if (!within_any(&coverage->trees, *repository))
				print_note("The repository ", *repository,
					   " is not in the checkpoint, so its commits stay.");
}
