/* Keeps the files that are set aside out of git's history: `git add` does not record them under
 * their new names. */
#include "helper/guard/git_steps.h"

#include "base/path.h"
#include "base/text.h"

#include <err.h>
#include <fnmatch.h>
#include <string.h>

/* Whether PATH is, or lies in, something that was set aside and that no operand names. */
static bool is_unnamed_aside(const struct git_query *query, const char *path)
{
	const char *suffix = strstr(path, ASIDE_SUFFIX);
	if (!suffix || !strchr("-/", suffix[strlen(ASIDE_SUFFIX)]))
		return false;
	const char *name =
		path_name(query_format(query, "/%.*s", (int)(strchrnul(suffix, '/') - path), path));
	for (char **operand = query->options.operands; *operand; operand++)
		if (strstr(*operand, name) ||
		    (strstr(*operand, ASIDE_SUFFIX) && fnmatch(*operand, path, 0) == 0))
			return false;
	return true;
}

/* Takes them out afterwards: no ignore file or pathspec would hold against every option. */
static int take_add(struct git_call *call)
{
	struct git_query *query = &call->query;
	const struct git_options *options = &query->options;
	if (!(query->top = query_text(query, WORDS("rev-parse", "--show-toplevel"))))
		return GO_ON;
	struct git_answer others = query_run(
		query,
		WORDS("ls-files", "-z", "--full-name", "--others",
		      options->has['f'] ? "--others" : "--exclude-standard", "--"),
		options->count > 0 ? options->operands : (char *[]){ (char *)query->top, NULL });
	string_vec aside = { 0 };
	for (char *path = others.text; path < others.text + others.size; path += strlen(path) + 1)
		if (is_unnamed_aside(query, path))
			query_add_word(query->arena, &aside,
				       query_format(query, "%s/%s", query->top, path));
	int code = aside.count > 0 ? launch_fork() : GO_ON;
	if (code == GO_ON)
		return GO_ON;
	query_add_word(query->arena, &aside, NULL);
	if (query_run(query, WORDS("update-index", "--force-remove", "--"),
		      (char *const *)aside.items)
		    .status == 0)
		return code;
	warnx("cannot keep %s out of git's index; unstage it with `git reset`", aside.items[0]);
	return code ? code : EXIT_REFUSED;
}

/* clang-format off */
#define ADD LONGS(FLAG("force", 'f'), FLAG("dry-run", HARMLESS), SKIP("chmod"), FROM_FILE)
const struct git_step git_aside_steps[] = {
	{ "add", take_add, "-f", ADD },
	{ "stage", take_add, "-f", ADD },
	{ 0 },
};
/* clang-format on */
