/* The files of the sandbox's that a watcher reads. */
#include "tests/fuzz/fuzz.h"

#include "plan/git/config.h"
#include "plan/git/keys.h"
#include "traps/content.h"

static int require_harmless(void *arg, const char *section, const char *key, const char *value)
{
	(void)arg;
	REQUIRE(!git_key_runs_program(section, key, value));
	return 0;
}

/* The survey's own parser finds no program in what is left. */
FUZZ(git_config_cleaned)
{
	AUTO_FREE char *clean = NULL;
	size_t size = 0;
	const char *text = input_text(input);
	FILE *out = open_memstream(&clean, &size);
	REQUIRE(out);
	int removed = content_clean_git_config(text, strlen(text), NULL, out);
	REQUIRE(fclose(out) == 0);
	REQUIRE(removed < 0 || git_config_each(clean, require_harmless, NULL) == 0);
}

/* Nothing is read past the end, and only an index is refused. */
FUZZ(git_index)
{
	size_t size = 0;
	size_t hash_size = input_byte(input) & 1 ? GIT_SHA256_SIZE : GIT_SHA1_SIZE;
	const char *bytes = (const char *)input_bytes(input, SIZE_MAX, &size);
	REQUIRE(content_index_is_in_tree(bytes, size, hash_size) || memcmp(bytes, "DIRC", 4) == 0);
}
