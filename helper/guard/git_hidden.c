#include "helper/guard/git_hidden.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "helper/guard/git_index.h"
#include "helper/guard/git_mounts.h"
#include "helper/guard/launch.h"

#include <err.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define INDEX_LIMIT ((size_t)1 << 30)
#define IGNORE_LIMIT ((size_t)1 << 20)
/* Repeats GIT_INDEX_FILE while that is a rebase's own index, which is in its git directory. */
#define REBASE_INDEX "WARDEN_REBASE_INDEX"

static pid_t child;

static bool may_be_led_elsewhere(const struct git_query *query)
{
	return query->line->global_count > 0 || getenv("GIT_DIR") || getenv("GIT_WORK_TREE");
}

/* Without git, where that can be done: most commands have nothing hidden near them. */
static const char *find_top(const struct git_query *query)
{
	char dir[PATH_MAX];
	if (may_be_led_elsewhere(query) || !getcwd(dir, sizeof(dir)))
		return query_text(query, WORDS("rev-parse", "--show-toplevel"));
	do
		if (access(query_format(query, "%s/.git", dir), F_OK) == 0)
			return query_format(query, "%s", dir);
	while (path_cut_name(dir));
	return NULL;
}

/* Relative to the work tree. */
static string_vec find_hidden(const struct git_query *query)
{
	string_vec hidden = { 0 };
	VEC_EACH (entry, &query->protection)
		if (entry->access == GUARD_HIDDEN && path_beneath(entry->path, query->top) &&
		    !strchr(entry->path, '\n') && !strstr(entry->path, "/.git/"))
			query_add_word(query->arena, &hidden, entry->path + strlen(query->top) + 1);
	return hidden;
}

static const char *find_ignore_file(const struct git_query *query)
{
	const char *named =
		query_text(query, WORDS("config", "--path", "--get", "core.excludesFile"));
	const char *settings = getenv("XDG_CONFIG_HOME");
	const char *home = getenv("HOME");
	if (named)
		return named[0] == '/' ? named : query_format(query, "%s/%s", query->top, named);
	return settings && *settings
		       ? query_format(query, "%s/git/ignore", settings)
		       : query_format(query, "%s/.config/git/ignore", home ? home : "");
}

/* Git takes one such file, so this one starts with the user's. It stays open, for git to inherit.
 */
static void ignore(const struct git_query *query, string_vec hidden)
{
	struct error missing;
	AUTO_FREE char *own = file_read(find_ignore_file(query), IGNORE_LIMIT, NULL, &missing);
	int fd = memfd_create("warden-ignore", 0);
	FILE *out = fd < 0 ? NULL : fdopen(dup(fd), "w");
	if (!out)
		err(EXIT_REFUSED, "cannot list the hidden files for git");
	fprintf(out, "%s\n", own ? own : "");
	VEC_EACH (path, &hidden) {
		/* Git sees nothing in an empty directory, and would refuse to be told of an ignored
		 * one. */
		if (access(query_format(query, "%s/%s/", query->top, *path), F_OK) == 0)
			continue;
		fputc('/', out);
		for (const char *at = *path; *at; at++)
			fprintf(out, "%s%c", strchr("*?[\\ ", *at) ? "\\" : "", *at);
		fputc('\n', out);
	}
	const char *count = getenv("GIT_CONFIG_COUNT");
	long next = count ? strtol(count, NULL, 10) : 0;
	if (fclose(out) != 0 ||
	    setenv(query_format(query, "GIT_CONFIG_KEY_%ld", next), "core.excludesFile", 1) < 0 ||
	    setenv(query_format(query, "GIT_CONFIG_VALUE_%ld", next), fd_path(fd).text, 1) < 0 ||
	    setenv("GIT_CONFIG_COUNT", query_format(query, "%ld", next + 1), 1) < 0)
		err(EXIT_REFUSED, "cannot list the hidden files for git");
}

/* Those that are neither marked already nor in conflict, as absolute paths and then a NULL. */
static string_vec find_tracked(const struct git_query *query, string_vec hidden)
{
	string_vec specs = { 0 };
	string_vec tracked = { 0 };
	VEC_EACH (path, &hidden)
		query_add_word(query->arena, &specs,
			       query_format(query, ":(top,literal)%s", *path));
	query_add_word(query->arena, &specs, NULL);
	struct git_answer listed = query_run(query, WORDS("ls-files", "-zt", "--full-name", "--"),
					     (char *const *)specs.items);
	for (char *line = listed.text; line < listed.text + listed.size; line += strlen(line) + 1)
		if (text_starts_with(line, "H ") && query_access(query, line + 2) == GUARD_HIDDEN)
			query_add_word(query->arena, &tracked,
				       query_format(query, "%s/%s", query->top, line + 2));
	query_add_word(query->arena, &tracked, NULL);
	return tracked;
}

static void pass_on(int number)
{
	kill(child, number);
}

/* As launch_fork, but the caller outlasts the usual signals: git may have committed by then. */
static int fork_and_outlast(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	int status = 0;
	if ((child = fork()) == 0)
		return GO_ON;
	for (size_t i = 0; child > 0 && i < ARRAY_SIZE(signals); i++)
		(void)signal(signals[i], pass_on);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
		warn("cannot run git");
		return EXIT_REFUSED;
	}
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		(void)signal(signals[i], SIG_IGN);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* With its time, by which git knows which entries it cannot trust. */
static bool copy_index(const char *index, int to)
{
	struct error ignored;
	struct stat st;
	size_t size = 0;
	AUTO_CLOSE int from = open(index, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *bytes = file_read_fd(from, index, INDEX_LIMIT, &size, &ignored);
	return bytes && fstat(from, &st) == 0 && file_write_all(to, bytes, size) == 0 &&
	       futimens(to, (struct timespec[]){ st.st_atim, st.st_mtim }) == 0;
}

static bool mark(const struct git_query *query, const char *option, string_vec tracked)
{
	return query_run(query, WORDS("update-index", option, "--"), (char *const *)tracked.items)
		       .status == 0;
}

/* A command that records holds the index's lock throughout, as git would. Where any of this fails,
 * git runs with the real index, and is refused if it would record a mask. */
static int use_own_index(const struct git_query *query, string_vec tracked, bool records)
{
	const char *index = query_git_path(query, "index");
	if (!index)
		return GO_ON;
	const char *lock = query_format(query, "%s.lock", index);
	AUTO_CLOSE int held =
		records ? open(lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
	if (records && held < 0)
		return GO_ON;
	char *copy = query_format(query, "%s-XXXXXX", records ? index : "/tmp/git-index");
	AUTO_CLOSE int fd = mkostemp(copy, O_CLOEXEC);
	bool lends = strcmp(query->line->command, "rebase") == 0 && !getenv("GIT_INDEX_FILE");
	bool ready = fd >= 0 && copy_index(index, fd) && setenv("GIT_INDEX_FILE", copy, 1) == 0 &&
		     (!lends || setenv(REBASE_INDEX, copy, 1) == 0) &&
		     mark(query, "--skip-worktree", tracked);
	int code = ready ? fork_and_outlast() : GO_ON;
	if (ready && code == GO_ON)
		return GO_ON;
	if (ready && records &&
	    (!mark(query, "--no-skip-worktree", tracked) || rename(copy, index) < 0)) {
		warnx("cannot save git's index; run `git reset` and stage your changes again");
		code = code ? code : EXIT_REFUSED;
	}
	if (fd >= 0)
		unlink(copy);
	if (records)
		unlink(lock);
	return ready || setenv("GIT_INDEX_FILE", index, 1) == 0 ? code : EXIT_REFUSED;
}

/* The programs that a rebase runs inherit its index, and would take it for any repository's. */
static void keep_index_to_its_repository(const struct git_query *query)
{
	const char *lent = getenv(REBASE_INDEX);
	const char *index = getenv("GIT_INDEX_FILE");
	if (!lent || !index || strcmp(lent, index) != 0)
		return;
	const char *dir = text_is_among(query->line->command, WORDS("clone", "init"))
				  ? NULL
				  : query_text(query, WORDS("rev-parse", "--absolute-git-dir"));
	const char *own = query_format(query, "%.*s", (int)(path_name(lent) - lent), lent);
	if (!(dir && launch_same_file(dir, own)) && unsetenv("GIT_INDEX_FILE") < 0)
		err(EXIT_REFUSED, "cannot unset GIT_INDEX_FILE");
}

/* Not a rebase that may run programs, unless the wrapper COVERS every git that those can run. */
static bool writes_index(const struct git_line *line, bool covers)
{
	if (strcmp(line->command, "rebase") != 0)
		return text_is_among(line->command,
				     WORDS("add", "stage", "commit", "stash", "reset", "restore",
					   "switch", "checkout", "merge", "pull", "cherry-pick",
					   "revert"));
	for (char **word = line->words + 1; !covers && *word; word++)
		if (text_starts_with(*word, "--ex") || text_starts_with(*word, "--int") ||
		    ((*word)[0] == '-' && (*word)[1] != '-' && strpbrk(*word, "xi")))
			return false;
	return true;
}

int git_pass_over_hidden(const struct guard *guard, const char *paths_file,
			 const struct git_line *line)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct git_query query = { .arena = &arena, .program = guard->real, .line = line };
	keep_index_to_its_repository(&query);
	bool records = writes_index(line, strcmp(paths_file, GUARD_PATHS) == 0);
	if (!records && !text_is_among(line->command, WORDS("status", "diff", "describe")))
		return GO_ON;
	git_load_protection(&query, paths_file);
	query.top = find_top(&query);
	string_vec hidden = query.top ? find_hidden(&query) : (string_vec){ 0 };
	if (hidden.count == 0)
		return GO_ON;
	ignore(&query, hidden);
	if (!may_be_led_elsewhere(&query) && !getenv("GIT_INDEX_FILE") &&
	    git_index_lacks(query_format(&query, "%s/.git", query.top), hidden))
		return GO_ON;
	string_vec tracked = find_tracked(&query, hidden);
	return tracked.items[0] ? use_own_index(&query, tracked, records) : GO_ON;
}
