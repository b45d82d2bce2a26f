#include "traps/content.h"

#include "base/text.h"
#include "plan/git/config.h"
#include "plan/git/keys.h"
#include "proto/guard_paths.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#define BLANKS " \t\r"

/* PREFIX is empty, or the object's own key and a dot. */
static bool has_only(json_t *object, const char *prefix, const setting_vec *keys)
{
	const char *key = NULL;
	json_t *value = NULL;
	json_object_foreach (object, key, value) {
		char name[256];
		bool listed = false;
		bool leads = false;
		if (strchr(key, '.') || text_format(name, sizeof(name), "%s%s.", prefix, key) < 0)
			return false;
		size_t length = strlen(name) - 1;
		VEC_EACH (each, keys) {
			listed |= strncmp(each->text, name, length) == 0 && !each->text[length];
			leads |= text_starts_with(each->text, name);
		}
		if (!listed && !(leads && has_only(value, name, keys)))
			return false;
	}
	return json_is_object(object);
}

bool content_is_choices(const char *text, size_t size, const setting_vec *keys)
{
	size_t start = text_bom_size(text);
	if (start + strspn(text + start, BLANKS "\n") == size)
		return true;
	json_t *root = json_loadb(text + start, size - start, JSON_REJECT_DUPLICATES, NULL);
	bool harmless = root && has_only(root, "", keys);
	json_decref(root);
	return harmless;
}

struct finding {
	const char *work_tree;
	bool runs;
};

static int on_setting(void *arg, const char *section, const char *key, const char *value)
{
	struct finding *finding = arg;
	if (strcasecmp(section, "core") == 0 && strcasecmp(key, "worktree") == 0)
		finding->runs |= !finding->work_tree || strcmp(value, finding->work_tree) != 0;
	finding->runs |= git_key_runs_program(section, key, value);
	return 0;
}

/* The end of the header at AT, or NULL. */
static const char *pass_header(const char *at)
{
	for (at++; isalnum((unsigned char)*at) || *at == '-' || *at == '.';)
		at++;
	if (*at != ']') {
		at += strspn(at, " \t");
		if (*at++ != '"')
			return NULL;
		for (; *at != '"'; at++) {
			at += *at == '\\';
			if (!*at || *at == '\n')
				return NULL;
		}
		at++;
	}
	return *at == ']' ? at + 1 : NULL;
}

/* The end of the setting at AT, whose value may go on over several lines; or NULL. */
static const char *pass_setting(const char *at)
{
	bool quoted = false;
	while (isalnum((unsigned char)*at) || *at == '-')
		at++;
	at += strspn(at, BLANKS);
	if (!strchr("=#;\n", *at))
		return NULL;
	for (; *at && *at != '\n' && (quoted || !strchr("#;", *at)); at++) {
		if (*at == '"')
			quoted = !quoted;
		else if (*at == '\\' && at[1])
			at += text_starts_with(at, "\\\r\n") ? 2 : 1;
	}
	return quoted ? NULL : at;
}

/* Returns 1 if the setting from AT to END runs a program under HEADER, or 0, or -1. */
static int runs_program(const char *header, const char *at, const char *end, const char *work_tree)
{
	AUTO_FREE char *alone = NULL;
	struct finding finding = { work_tree, false };
	/* Without the subsection, which decides nothing, and could be long. */
	int length = 1;
	while (length < 64 && (isalnum((unsigned char)header[length]) || header[length] == '-'))
		length++;
	if (asprintf(&alone, "%.*s]\n%.*s\n", length, header, (int)(end - at), at) < 0) {
		alone = NULL;
		return -1;
	}
	return git_config_each(alone, on_setting, &finding) < 0 ? -1 : finding.runs;
}

int content_clean_git_config(const char *text, size_t size, const char *work_tree, FILE *out)
{
	const char *header = NULL;
	int removed = 0;
	/* git reads on after a NUL. */
	if (strlen(text) != size)
		return -1;
	for (const char *at = text + text_bom_size(text), *end = NULL; *at; at = end) {
		int runs = 0;
		if (strchr(BLANKS "\n", *at)) {
			end = at + 1;
		} else if (strchr("#;", *at)) {
			end = strchrnul(at, '\n');
		} else if (*at == '[') {
			end = pass_header(header = at);
		} else {
			end = header && isalpha((unsigned char)*at) ? pass_setting(at) : NULL;
			runs = end ? runs_program(header, at, end, work_tree) : 0;
		}
		if (!end || runs < 0 || (!runs && fwrite(at, (size_t)(end - at), 1, out) != 1))
			return -1;
		removed += runs;
	}
	return removed;
}

int content_clean_rebase_list(const char *text, size_t size, FILE *out)
{
	int removed = 0;
	if (strlen(text) != size)
		return -1;
	for (const char *at = text, *end = NULL; *at; at = end) {
		const char *word = at + strspn(at, BLANKS);
		end = strchrnul(at, '\n');
		end += *end != '\0';
		/* "x" is short for "exec", and no other command starts with it. */
		if (*word == 'x' || text_starts_with(word, "exec"))
			removed++;
		else if (fwrite(at, (size_t)(end - at), 1, out) != 1)
			return -1;
	}
	return removed;
}

/* Any other name makes git run git-merge-NAME, and with a slash that is a file in the work tree. */
static bool is_built_in(const char *name, size_t length)
{
	static const char *const names[] = { "ort",     "recursive", "resolve",
					     "octopus", "ours",      "subtree" };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
			return true;
	return false;
}

int content_check_strategy(const char *text, size_t size, FILE *out)
{
	(void)out;
	return is_built_in(text, size - (size > 0 && text[size - 1] == '\n')) ? 0 : -1;
}

int content_check_pick_options(const char *text, size_t size, FILE *out)
{
	static const char key[] = "strategy";
	(void)out;
	/* A key has no other spelling, so each place where it might be one must be as git writes
	 * it. */
	for (const char *at = text; (at = strcasestr(at, key));) {
		at += strlen(key);
		if (*at != '-' &&
		    !(text_starts_with(at, " = ") &&
		      is_built_in(at + strlen(" = "), strcspn(at, "\n") - strlen(" = "))))
			return -1;
	}
	return strlen(text) == size ? 0 : -1;
}

int content_check_conflicts(const char *text, size_t size, FILE *out)
{
	(void)text, (void)out;
	return size == 0 ? 0 : -1;
}

bool content_ref_is_in_refs(const char *text)
{
	if (!text_starts_with(text, "ref:"))
		return true;
	text += strlen("ref:");
	text += strspn(text, BLANKS);
	/* git follows even a name that is no ref's, as that of one that was set aside. */
	bool is_aside = strstr(text, "/.") && strcasestr(text, ASIDE_SUFFIX);
	return (text_starts_with(text, "refs/") && !strstr(text, "..") && !is_aside) ||
	       strcmp(text, "HEAD\n") == 0;
}
