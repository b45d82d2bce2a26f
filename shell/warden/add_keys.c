/* The public keys that may log in to an account, in a file of root's that the drop-in names. */
#include "shell/warden/setup.h"
#include "sys/file.h"
#include "sys/text.h"

#include <stdio.h>
#include <string.h>

#define KEY_FILE_LIMIT 65536
#define BOM "\xef\xbb\xbf"
#define BLANKS " \t"

/* With stdio, because the keys may come through a pipe. */
static char *read_text(struct arena *arena, const char *file, struct error *err)
{
	char *text = arena_alloc(arena, KEY_FILE_LIMIT + 2, err);
	if (!text)
		return NULL;
	FILE *in = strcmp(file, "-") == 0 ? stdin : fopen(file, "re");
	size_t size = in ? fread(text, 1, KEY_FILE_LIMIT + 1, in) : 0;
	int result = 0;
	if (!in || ferror(in))
		result = fail_errno(err, "cannot read %s", file);
	else if (size > KEY_FILE_LIMIT)
		result = fail(err, NO_REMEDY, "%s is larger than %d bytes", file, KEY_FILE_LIMIT);
	else if (strlen(text) != size)
		result = fail(err, "save it as UTF-8", "%s is UTF-16, or is not text", file);
	if (in && in != stdin)
		fclose(in);
	return result < 0 ? NULL : text;
}

static int refuse_other_formats(const char *file, const char *text, struct error *err)
{
	if (strstr(text, "PRIVATE KEY-----") || strstr(text, "PuTTY-User-Key-File"))
		return fail(err, "give the public key, whose name usually ends in .pub",
			    "%s is a private key", file);
	if (strstr(text, "BEGIN SSH2 PUBLIC KEY") || strstr(text, "PUBLIC KEY-----"))
		return fail(err, "convert it with \"ssh-keygen -i\"",
			    "%s is not in OpenSSH's format", file);
	return 0;
}

static char *trim(char *line)
{
	size_t length = strlen(line);
	while (length > 0 && strchr(BLANKS "\r", line[length - 1]))
		line[--length] = '\0';
	line += text_starts_with(line, BOM) ? strlen(BOM) : 0;
	return line + strspn(line, BLANKS);
}

static int clean_keys(const char *file, char *text, char *keys, struct error *err)
{
	char *end = keys;
	for (unsigned number = 1; text; number++) {
		const char *line = trim(strsep(&text, "\n"));
		if (!*line || *line == '#')
			continue;
		if (tool_run(err, line, "/usr/bin/ssh-keygen", "-l", "-f", "-") < 0)
			return fail_context(err, "%s:%u", file, number);
		end = stpcpy(stpcpy(end, line), "\n");
	}
	return end == keys ? fail(err, NO_REMEDY, "%s holds no key", file) : 0;
}

char *keys_read(struct arena *arena, const char *file, struct error *err)
{
	char *text = read_text(arena, file, err);
	char *keys = text ? arena_alloc(arena, strlen(text) + 2, err) : NULL;
	if (!keys || refuse_other_formats(file, text, err) < 0 ||
	    clean_keys(file, text, keys, err) < 0)
		return NULL;
	return keys;
}

static bool has_line(const char *text, const char *line)
{
	for (const char *at = text; (at = strstr(at, line)); at++)
		if ((at == text || at[-1] == '\n') && at[strlen(line)] == '\n')
			return true;
	return false;
}

int keys_add(const char *name, char *keys, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *path = arena_format(&arena, err, KEYS_DIR "/%s", name);
	if (!path)
		return -1;
	size_t size = 0;
	AUTO_FREE char *old = file_read(path, SETUP_FILE_LIMIT, &size, err);
	char *all =
		old || errno == ENOENT ? arena_alloc(&arena, size + strlen(keys) + 2, err) : NULL;
	if (!all)
		return -1;
	char *end = stpcpy(all, old ? old : "");
	if (end > all && end[-1] != '\n')
		*end++ = '\n';
	for (const char *line; (line = strsep(&keys, "\n")) && *line;)
		if (!has_line(all, line))
			end = stpcpy(stpcpy(end, line), "\n");
	return file_replace(path, all, strlen(all), 0644, err);
}

int keys_remove_all(const char *name, struct error *err)
{
	char path[PATH_MAX];
	if (text_format(path, sizeof(path), KEYS_DIR "/%s", name) < 0 ||
	    (unlink(path) < 0 && errno != ENOENT))
		return fail_errno(err, "cannot delete the keys of %s", name);
	return 0;
}
