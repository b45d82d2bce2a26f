#include "helper/guard/git_query.h"

#include "base/file.h"
#include "base/text.h"
#include "helper/guard/git_hooks.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define ANSWER_LIMIT (256 << 20)

/* Moving a submodule to another commit changes no file of the repository that holds it. */
#define NAMES_ONLY "--name-only", "-z", "--no-renames", "--ignore-submodules=all"

static _Noreturn void give_up(const struct error *fault)
{
	errx(EXIT_REFUSED, "git was refused, because it cannot be checked: %s",
	     error_line(fault).text);
}

void query_add_word(struct arena *arena, string_vec *words, const char *word)
{
	struct error fault;
	if (vec_add(arena, words, &fault, word) < 0)
		give_up(&fault);
}

/* A file with no name, which stays open in git. Seatbelt allows one only in $TMPDIR. */
static int open_scratch(void)
{
	if (!ON_MACOS)
		return memfd_create("git", 0);
	FILE *file = tmpfile();
	int fd = file ? dup(fileno(file)) : -1;
	if (file)
		(void)fclose(file);
	return fd;
}

static _Noreturn void become_git(const char *program, char *const *argv, int answer)
{
	int null = open("/dev/null", O_RDWR);
	/* Without optional locks, `git status` leaves the index alone. */
	if (null >= 0 && dup2(answer, STDOUT_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
	    dup2(null, STDERR_FILENO) >= 0 && setenv("GIT_OPTIONAL_LOCKS", "0", 1) == 0)
		execv(program, argv);
	_exit(EXIT_REFUSED);
}

struct git_answer git_run(struct arena *arena, const char *program, char *const *argv)
{
	struct git_answer answer = { 0 };
	struct error fault;
	AUTO_CLOSE int fd = open_scratch();
	pid_t pid = fd < 0 ? -1 : fork();
	if (pid == 0)
		become_git(program, argv, fd);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &answer.status, 0)) < 0 ||
	    lseek(fd, 0, SEEK_SET) < 0) {
		(void)fail_errno(&fault, "cannot run %s", program);
		give_up(&fault);
	}
	AUTO_FREE char *text = file_read_fd(fd, "git's answer", ANSWER_LIMIT, &answer.size, &fault);
	answer.text = text ? arena_alloc(arena, answer.size + 2, &fault) : NULL;
	if (!answer.text)
		give_up(&fault);
	answer.size -= answer.size > 0 && text[answer.size - 1] == '\n';
	memcpy(answer.text, text, answer.size);
	return answer;
}

char *const *query_argv(const struct git_query *query, const char *const *words, char *const *more)
{
	string_vec argv = { 0 };
	query_add_word(query->arena, &argv, "git");
	for (size_t i = 0; i < query->line->global_count; i++)
		query_add_word(query->arena, &argv, query->line->globals[i]);
	while (*words)
		query_add_word(query->arena, &argv, *words++);
	while (more && *more)
		query_add_word(query->arena, &argv, *more++);
	query_add_word(query->arena, &argv, NULL);
	return (char *const *)argv.items;
}

struct git_answer query_run(const struct git_query *query, const char *const *words,
			    char *const *more)
{
	return git_run(query->arena, query->program, query_argv(query, words, more));
}

char *query_text(const struct git_query *query, const char *const *words)
{
	struct git_answer answer = query_run(query, words, NULL);
	return answer.status == 0 && answer.size > 0 ? answer.text : NULL;
}

char *query_format(const struct git_query *query, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	struct error fault;
	va_list args;
	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		errx(EXIT_REFUSED, "git was refused, because it cannot be checked: out of memory");
	char *copy = arena_copy(query->arena, text, &fault);
	if (!copy)
		give_up(&fault);
	return copy;
}

const char *query_revision(const struct git_query *query, const char *name)
{
	if (strcmp(name, "-") == 0)
		name = "@{-1}";
	const char *dots = strstr(name, "...");
	if (!dots || name[0] == ':')
		return query_text(query, WORDS("rev-parse", "--quiet", "--verify", name));
	const char *left =
		dots == name ? "HEAD" : query_format(query, "%.*s", (int)(dots - name), name);
	return query_text(query, WORDS("merge-base", left, dots[3] ? dots + 3 : "HEAD"));
}

const char *query_empty_tree(const struct git_query *query)
{
	return query_text(query, WORDS("hash-object", "-t", "tree", "--stdin"));
}

const char *query_head(const struct git_query *query)
{
	const char *head = query_revision(query, "HEAD");
	return head ? head : query_empty_tree(query);
}

const char *query_locate(const struct git_query *query, const char *path)
{
	for (size_t i = query->line->global_count; path && path[0] != '/' && i-- > 1;) {
		const char *dir = query->line->globals[i];
		if (strcmp(query->line->globals[i - 1], "-C") == 0 && dir[0])
			path = query_format(query, "%s/%s", dir, path);
	}
	AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
	return real ? query_format(query, "%s", real) : path;
}

const char *query_git_path(const struct git_query *query, const char *name)
{
	return query_locate(query, query_text(query, WORDS("rev-parse", "--git-path", name)));
}

char *query_file(const struct git_query *query, const char *name)
{
	const char *dir = query_text(query, WORDS("rev-parse", "--absolute-git-dir"));
	struct error missing;
	AUTO_FREE char *text = dir ? file_read(query_format(query, "%s/%s", dir, name),
					       ANSWER_LIMIT, NULL, &missing)
				   : NULL;
	return text ? query_format(query, "%s", text) : NULL;
}

char *query_keep_input(const struct git_query *query)
{
	char chunk[65536];
	ssize_t size = 0;
	int copy = open_scratch();
	while (copy >= 0 &&
	       (size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, chunk, sizeof(chunk)))) > 0)
		if (file_write_all(copy, chunk, (size_t)size) < 0)
			break;
	if (copy < 0 || size != 0 || lseek(copy, 0, SEEK_SET) < 0 || dup2(copy, STDIN_FILENO) < 0)
		err(EXIT_REFUSED, "git was refused, because its input cannot be read");
	return query_format(query, "%s", fd_path(copy).text);
}

void query_rewind_input(void)
{
	if (lseek(STDIN_FILENO, 0, SEEK_SET) < 0)
		err(EXIT_REFUSED, "git was refused, because its input cannot be read");
}

/* Whether PATH, or a directory above it in the work tree, has been given the other name. */
static bool was_set_aside(const struct git_query *query, const char *path)
{
	char aside[PATH_MAX];
	for (const char *end = path + strlen(query->top); *end;) {
		end = strchrnul(end + 1, '/');
		if (text_format(aside, sizeof(aside), "%.*s" ASIDE_SUFFIX, (int)(end - path),
				path) == 0 &&
		    faccessat(AT_FDCWD, aside, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			return true;
	}
	return false;
}

enum guard_access query_access(const struct git_query *query, const char *path)
{
	AUTO_FREE char *full = NULL;
	if (asprintf(&full, "%s/%s", query->top, path) < 0)
		errx(EXIT_REFUSED, "git was refused, because it cannot be checked: out of memory");
	if (query->records && was_set_aside(query, full))
		return GUARD_SET_ASIDE;
	return query_access_at(query, full);
}

enum guard_access query_access_at(const struct git_query *query, const char *full)
{
	enum guard_access planned = guard_paths_lookup(&query->protection, full);
	/* A file that the host makes is protected after the plan was written. */
	bool since = planned == GUARD_WRITABLE &&
		     faccessat(AT_FDCWD, full, W_OK, AT_SYMLINK_NOFOLLOW) < 0 &&
		     errno == READ_ONLY_ERRNO;
	return since ? GUARD_READ_ONLY : planned;
}

#define ANY_TREE ""

/* TREE, unless it is NULL, is the revision that the paths would be checked out from. */
static string_vec paths_from(const struct git_query *query, const char *tree,
			     const char *const *words, char *const *paths)
{
	struct git_answer answer = query_run(query, words, paths);
	string_vec found = { 0 };
	for (char *path = answer.text; path < answer.text + answer.size; path += strlen(path) + 1)
		if (path[0] && (query_access(query, path) != GUARD_WRITABLE ||
				(tree && (*tree ? git_hooks_refuse(query, tree, path)
						: git_hooks_hold(query, path)))))
			query_add_word(query->arena, &found, path);
	return found;
}

string_vec query_paths(const struct git_query *query, const char *const *words, char *const *paths)
{
	return paths_from(query, NULL, words, paths);
}

string_vec query_in_tree(const struct git_query *query, const char *tree, char *const *paths)
{
	if (!tree)
		return (string_vec){ 0 };
	return paths_from(query, tree,
			  WORDS("--literal-pathspecs", "ls-tree", "-rz", "--name-only",
				"--full-tree", tree, "--"),
			  paths);
}

string_vec query_between(const struct git_query *query, const char *from, const char *to)
{
	if (!from || !to || strcmp(from, to) == 0)
		return (string_vec){ 0 };
	return paths_from(query, to, WORDS("diff-tree", "-r", NAMES_ONLY, from, to, "--"), NULL);
}

string_vec query_in_commits(const struct git_query *query, const char *const *walk,
			    char *const *revisions)
{
	string_vec more = { 0 };
	while (*walk)
		query_add_word(query->arena, &more, *walk++);
	for (; *revisions; revisions++)
		query_add_word(query->arena, &more,
			       strcmp(*revisions, "-") == 0 ? "@{-1}" : *revisions);
	query_add_word(query->arena, &more, "--");
	query_add_word(query->arena, &more, NULL);
	return paths_from(query, ANY_TREE,
			  WORDS("-c", "diff.relative=false", "log", "--no-show-signature", "--root",
				"--format=", NAMES_ONLY),
			  (char *const *)more.items);
}

string_vec query_staged(const struct git_query *query, const char *tree, char *const *paths)
{
	if (!tree)
		return (string_vec){ 0 };
	return paths_from(query, tree, WORDS("diff-index", "--cached", NAMES_ONLY, tree, "--"),
			  paths);
}

/* Git rewrites a file whose times have changed, though its content has not. A refresh of the index,
 * as any `git status` makes, spares it that. */
static string_vec query_refreshed(const struct git_query *query, const char *tree,
				  const char *const *words, char *const *paths)
{
	string_vec found = paths_from(query, tree, words, paths);
	if (found.count == 0)
		return found;
	(void)query_run(query, WORDS("update-index", "-q", "--unmerged", "--refresh"), NULL);
	return paths_from(query, tree, words, paths);
}

string_vec query_unstaged(const struct git_query *query, char *const *paths)
{
	return query_refreshed(query, NULL, WORDS("diff-files", NAMES_ONLY, "--"), paths);
}

string_vec query_changed(const struct git_query *query, const char *tree, bool overlay,
			 char *const *paths)
{
	if (!tree)
		return (string_vec){ 0 };
	const char *filter = overlay ? "--diff-filter=DMTU" : "--diff-filter=ADMTU";
	return query_refreshed(query, tree, WORDS("diff-index", NAMES_ONLY, filter, tree, "--"),
			       paths);
}

string_vec query_deleted(const struct git_query *query, char *const *paths)
{
	return query_paths(query, WORDS("diff-files", NAMES_ONLY, "--diff-filter=D", "--"), paths);
}

string_vec query_untracked(const struct git_query *query, bool ignored_too, char *const *paths)
{
	return query_paths(query,
			   WORDS("ls-files", "-z", "--full-name", "--others",
				 ignored_too ? "--others" : "--exclude-standard", "--"),
			   paths && *paths ? paths : (char *[]){ (char *)query->top, NULL });
}

const char *first_path(string_vec paths)
{
	return paths.count > 0 ? paths.items[0] : NULL;
}

const char *common_path(string_vec left, string_vec right)
{
	VEC_EACH (one, &left)
		VEC_EACH (other, &right)
			if (strcmp(*one, *other) == 0)
				return *one;
	return NULL;
}
