#include "plan/git_config.h"

#include "sys/text.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\r"

struct name {
	char text[32]; /* a longer one is none that matters */
};

static struct name take_name(char **at)
{
	struct name name;
	size_t length = 0;
	while (isalnum((unsigned char)(*at)[length]) || (*at)[length] == '-')
		length++;
	text_cut(name.text, sizeof(name.text), "%.*s", (int)length, *at);
	*at += length;
	return name;
}

/* A setting may follow on the same line. */
static char *skip_header(char *at)
{
	for (bool quoted = false; *at && *at != '\n' && (quoted || *at != ']'); at++) {
		if (*at == '"')
			quoted = !quoted;
		else if (quoted && *at == '\\' && at[1])
			at++;
	}
	return at + (*at == ']');
}

static char unescape(char letter)
{
	static const char letters[] = "ntb";
	const char *found = strchr(letters, letter);
	if (found)
		letter = "\n\t\b"[found - letters];
	return letter;
}

/* Decodes in place the value at AT, and returns the next line. */
static char *end_value(char *at)
{
	char *start = at;
	char *out = at;
	char *end = at; /* blanks after it are dropped */
	for (bool quoted = false; *at && *at != '\n' && (quoted || !strchr("#;", *at)); at++) {
		if (!quoted && strchr(BLANKS, *at)) {
			if (out > start)
				*out++ = *at;
			continue;
		}
		if (*at == '"')
			quoted = !quoted;
		else if (text_starts_with(at, "\\\n") || text_starts_with(at, "\\\r\n"))
			at = strchr(at, '\n');
		else if (*at == '\\' && at[1])
			*out++ = unescape(*++at);
		else
			*out++ = *at;
		end = out;
	}
	at += strcspn(at, "\n");
	at += *at != '\0';
	*end = '\0';
	return at;
}

int git_config_each(char *text, git_config_visit *visit, void *arg)
{
	struct name section = { "" };
	char *at = text + text_bom_size(text);
	while (*(at += strspn(at, BLANKS "\n"))) {
		if (*at == '[') {
			at++;
			section = take_name(&at);
			at = skip_header(at);
			continue;
		}
		struct name key = take_name(&at);
		const char *value = "true";
		at += strspn(at, BLANKS);
		if (key.text[0] && *at == '=') {
			value = ++at;
			at = end_value(at);
		} else {
			at += strcspn(at, "\n");
		}
		if (key.text[0] && visit(arg, section.text, key.text, value) < 0)
			return -1;
	}
	return 0;
}
