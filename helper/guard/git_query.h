/* Asks the real git about the repository that a command line is for, and which of the paths in an
 * answer are protected. On a fault of the host, such as no memory, these refuse and exit. */
#pragma once

#include "helper/guard/git_line.h"
#include "helper/guard/git_options.h"
#include "proto/guard_paths.h"
#include "proto/guard_table.h"

/* What a write to a read-only file fails with. */
#define READ_ONLY_ERRNO (ON_MACOS ? EPERM : EROFS)

#define ASK_A_PERSON "ask a person to run this outside the sandbox"

struct git_answer {
	char *text; /* without a last newline; two NULs follow */
	size_t size;
	int status;
};

/* Runs PROGRAM with no input, and discards its errors. */
struct git_answer git_run(struct arena *arena, const char *program, char *const *argv);

/* See git_hooks.h. */
struct relative_hooks {
	guard_path_vec planned;
	string_vec names; /* those that git obeys in the work tree */
	const char *main; /* the work tree that has the owner's versions, or NULL */
};

struct git_query {
	struct arena *arena;
	const char *program;
	const struct git_line *line;
	struct git_options options;
	bool records;              /* whether to look for files that were set aside */
	const char *top;           /* the work tree */
	guard_path_vec protection; /* what bears on it */
	struct relative_hooks hooks;
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

void query_add_word(struct arena *arena, string_vec *words, const char *word);

/* git with the line's global options, WORDS and then MORE, which may be NULL; and its answer. */
char *const *query_argv(const struct git_query *query, const char *const *words, char *const *more);
struct git_answer query_run(const struct git_query *query, const char *const *words,
			    char *const *more);

/* The answer to WORDS, or NULL if git fails or says nothing. */
char *query_text(const struct git_query *query, const char *const *words);

char *query_format(const struct git_query *query, const char *format, ...) PRINTF_LIKE(2);

/* The object that NAME stands for, or NULL. */
const char *query_revision(const struct git_query *query, const char *name);

/* HEAD, or the empty tree on a branch with no commit. */
const char *query_head(const struct git_query *query);
const char *query_empty_tree(const struct git_query *query);

/* Where git, after each -C, finds PATH or the NAME in its git directory. What exists comes back
 * absolute and free of symlinks. NULL gives NULL, and so does the lack of a repository. */
const char *query_locate(const struct git_query *query, const char *path);
const char *query_git_path(const struct git_query *query, const char *name);

/* The text of the file NAME in the git directory, or NULL. */
char *query_file(const struct git_query *query, const char *name);

/* Makes standard input a file, so that it can be read twice. Returns a name for it. On macOS,
 * reading by that name moves standard input too, so rewind it after each use. */
char *query_keep_input(const struct git_query *query);
void query_rewind_input(void);

/* How PATH, which is relative to the work tree, is protected; or FULL, which is absolute. */
enum guard_access query_access(const struct git_query *query, const char *path);
enum guard_access query_access_at(const struct git_query *query, const char *full);

/*
 * Each of these gives protected paths only, relative to the work tree. A revision that is NULL
 * gives none, since git is about to report it. PATHS are pathspecs; NULL or none stands for all.
 * Those that compare with a revision also give the hooks that may not be checked out from it.
 */

/* Those in the answer, which separates them by NULs. */
string_vec query_paths(const struct git_query *query, const char *const *words, char *const *paths);

/* Those of the revision TREE, beneath PATHS, which are literal. */
string_vec query_in_tree(const struct git_query *query, const char *tree, char *const *paths);

string_vec query_between(const struct git_query *query, const char *from, const char *to);

/* Those that a commit in the range REVISIONS changes. WALK are options for `git log`. */
string_vec query_in_commits(const struct git_query *query, const char *const *walk,
			    char *const *revisions);

/* Where the index differs from TREE. */
string_vec query_staged(const struct git_query *query, const char *tree, char *const *paths);

/* Where the work tree differs from the index. */
string_vec query_unstaged(const struct git_query *query, char *const *paths);

/* Those of the index that the work tree lacks. */
string_vec query_deleted(const struct git_query *query, char *const *paths);

/* Where either differs from TREE. With OVERLAY, only the paths that TREE has. */
string_vec query_changed(const struct git_query *query, const char *tree, bool overlay,
			 char *const *paths);

string_vec query_untracked(const struct git_query *query, bool ignored_too, char *const *paths);

/* The first of PATHS, and the first that is in both; or NULL. */
const char *first_path(string_vec paths);
const char *common_path(string_vec left, string_vec right);
