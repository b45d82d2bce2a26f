#include "login/pam_stack.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

#define FILE_LIMIT ((size_t)1 << 20)
#define DEPTH_LIMIT 16
#define BLANKS " \t"

struct reader {
	struct pam_stack *stack;
	long skippable; /* how many of the coming session lines an earlier one can skip */
};

static int read_lines(struct reader *reader, char *text, int depth, struct error *err);

/* Cuts the next line off *REST, without comments and with its continuation lines. */
static char *next_line(char **rest)
{
	char *line = *rest;
	char *end = line;
	for (bool continued = true; continued && *rest;) {
		char *part = strsep(rest, "\n");
		size_t length = strcspn(part, "#");
		bool commented = part[length] == '#';
		while (length > 0 && strchr(BLANKS, part[length - 1]))
			length--;
		if (length == 0)
			continue;
		continued = !commented && part[length - 1] == '\\';
		end = (char *)memmove(end, part, length) + length;
		if (continued)
			end[-1] = ' ';
	}
	if (line)
		*end = '\0';
	return line;
}

/* Cuts the next word, or the inside of [a bracket], off *REST. Is "" at the end. */
static const char *next_word(char **rest)
{
	if (!*rest)
		return "";
	*rest += strspn(*rest, BLANKS);
	bool bracket = **rest == '[';
	*rest += bracket;
	return strsep(rest, bracket ? "]" : BLANKS);
}

/* How many later lines a line with CONTROL can keep from running, in a session that opens. */
static long lines_skipped(const char *control)
{
	if (strcasecmp(control, "sufficient") == 0 || strstr(control, "done"))
		return LONG_MAX;
	long most = 0;
	for (const char *at = strchr(control, '='); at; at = strchr(at + 1, '=')) {
		long jump = strtol(at + 1, NULL, 10);
		most = jump > most ? jump : most;
	}
	return most;
}

static bool refusal_counts(const char *control)
{
	if (strcasecmp(control, "required") == 0 || strcasecmp(control, "requisite") == 0)
		return true;
	return !strstr(control, "perm_denied") &&
	       (strstr(control, "default=die") || strstr(control, "default=bad"));
}

static void add_line(struct reader *reader, const char *control, const char *module,
		     const char *argument)
{
	struct pam_stack *stack = reader->stack;
	bool ours = strcmp(path_name(module), "pam_warden.so") == 0 && refusal_counts(control);
	stack->has_session = true;
	stack->has_gate |= ours && strcmp(argument, "gate") == 0 && reader->skippable == 0;
	stack->join = PAM_JOIN_MISSING;
	if (ours && strcmp(argument, "join") == 0)
		stack->join = reader->skippable > 0 ? PAM_JOIN_SKIPPABLE : PAM_JOIN_LAST;

	long skipped = lines_skipped(control);
	reader->skippable = skipped >= reader->skippable ? skipped : reader->skippable - 1;
}

/* Returns the text of the service or included file NAME, or NULL; errno is ENOENT for none. */
static char *read_service_file(const char *name, struct error *err)
{
	static const char *const dirs[] = { PAM_SERVICES_DIR, PAM_VENDOR_DIR };
	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		char path[PATH_MAX];
		if (text_format(path, sizeof(path), "%s/%s", *name == '/' ? "" : dirs[i], name) <
		    0) {
			(void)fail_errno(err, "cannot name the PAM file %s", name);
			return NULL;
		}
		char *text = file_read(path, FILE_LIMIT, NULL, err);
		if (text || errno != ENOENT)
			return text;
	}
	return NULL;
}

static int include(struct reader *reader, const char *name, int depth, struct error *err)
{
	if (depth == DEPTH_LIMIT)
		return fail(err, NO_REMEDY, "the PAM file %s includes itself", name);
	AUTO_FREE char *text = read_service_file(name, err);
	if (!text && errno == ENOENT) {
		/* libpam puts a line that always fails in its place. */
		add_line(reader, "required", "pam_deny.so", "");
		return 0;
	}
	return text ? read_lines(reader, text, depth + 1, err) : -1;
}

static int read_line(struct reader *reader, char *line, int depth, struct error *err)
{
	const char *type = next_word(&line);
	type += *type == '-';
	if (strcasecmp(type, "@include") == 0)
		return include(reader, next_word(&line), depth, err);
	if (strcasecmp(type, "session") != 0)
		return 0;
	const char *control = next_word(&line);
	const char *module = next_word(&line);
	if (strcasecmp(control, "include") == 0)
		return include(reader, module, depth, err);
	/* A substack needs no reading: it counts as one line, and cannot end the outer stack. */
	add_line(reader, control, module, next_word(&line));
	return 0;
}

static int read_lines(struct reader *reader, char *text, int depth, struct error *err)
{
	for (char *line; (line = next_line(&text));)
		if (read_line(reader, line, depth, err) < 0)
			return -1;
	return 0;
}

int pam_stack_parse(const char *text, struct pam_stack *stack, struct error *err)
{
	*stack = (struct pam_stack){ 0 };
	struct reader reader = { .stack = stack };
	AUTO_FREE char *copy = strdup(text);
	return copy ? read_lines(&reader, copy, 0, err) : fail_memory(err);
}

int pam_stack_load(const char *service, struct pam_stack *stack, struct error *err)
{
	AUTO_FREE char *text = read_service_file(path_name(service), err);
	if ((!text && errno != ENOENT) || pam_stack_parse(text ? text : "", stack, err) < 0)
		return -1;
	if (stack->has_session || strcmp(service, "other") == 0)
		return 0;
	int result = pam_stack_load("other", stack, err);
	stack->borrowed = true;
	return result;
}
