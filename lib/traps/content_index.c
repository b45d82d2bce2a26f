/* git checks a path when it adds that to its index, and not when it reads it. This reads as laxly
 * as git does, or one file could mean a different thing to each. See gitformat-index(5). */
#include "traps/content.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

#define HEADER_SIZE 12
#define TIMES_AND_MODE_SIZE 40
#define FLAG_EXTENDED 0x4000
#define KNOWN_EXTENDED_FLAGS 0x6000
#define LENGTH_UNSTATED 0xfff
#define EXTENSION_HEADER_SIZE 8
#define BLOCK_SIZE 8

struct index {
	const char *bytes;
	size_t size;
	size_t hash_size;
	bool shares_prefixes;
	char path[2 * PATH_MAX];
	size_t length; /* of PATH as stated, which may hold a NUL */
	size_t kept;   /* how much of that the last path had too */
};

/* Past the end are zeros, as in git's mapping. */
static uint32_t number_at(const struct index *index, size_t at, size_t size)
{
	uint32_t number = 0;
	for (size_t i = at; i < at + size; i++)
		number = number << CHAR_BIT | (i < index->size ? (uint8_t)index->bytes[i] : 0U);
	return number;
}

static bool has_tag(const struct index *index, size_t at, const char *tag)
{
	return at + strlen(tag) <= index->size && memcmp(index->bytes + at, tag, strlen(tag)) == 0;
}

/* Only where it is new, or many short entries could each cost as much as a long one. */
static bool is_in_tree(const struct index *index)
{
	const char *path = index->path;
	const char *at = path + (index->kept > strlen(".git") ? index->kept - strlen(".git") : 0);
	for (; (at = strchr(at, '.')); at++) {
		size_t length = at[1] == '.' ? strlen("..") : strlen(".git");
		if ((at == path || at[-1] == '/') &&
		    (at[1] == '.' || strncasecmp(at, ".git", length) == 0) &&
		    strchr("/", at[length]))
			return false;
	}
	return path[0] != '/';
}

/* How much of the last path this one drops; more than any has, if the number is long. */
static size_t take_dropped(const struct index *index, size_t *at)
{
	uint32_t byte = number_at(index, (*at)++, 1);
	size_t dropped = byte & SCHAR_MAX;
	while (byte > SCHAR_MAX && dropped <= sizeof(index->path)) {
		byte = number_at(index, (*at)++, 1);
		dropped = (dropped + 1) << (CHAR_BIT - 1) | (byte & SCHAR_MAX);
	}
	return dropped;
}

/* Reads the path of the entry at *AT, and moves on. Returns 1; or 0 where git gives up, and -1
 * where it might make anything of it. */
static int take_entry(struct index *index, size_t *at, bool is_first)
{
	size_t start = *at;
	size_t name = start + TIMES_AND_MODE_SIZE + index->hash_size + 2;
	uint32_t flags = number_at(index, name - 2, 2);
	if (flags & FLAG_EXTENDED && number_at(index, name, 2) & ~(uint32_t)KNOWN_EXTENDED_FLAGS)
		return 0;
	name += flags & FLAG_EXTENDED ? 2 : 0;
	size_t dropped = index->shares_prefixes ? take_dropped(index, &name) : index->length;
	if (dropped > (is_first ? sizeof(index->path) : index->length))
		return -1;
	if (name > index->size)
		return 0;
	size_t kept = index->kept = is_first ? 0 : index->length - dropped;
	index->length = flags & LENGTH_UNSTATED;
	if (index->length == LENGTH_UNSTATED)
		index->length = kept + strnlen(index->bytes + name, index->size - name);
	if (index->length < kept || index->length >= sizeof(index->path))
		return -1;
	size_t own = index->length + 1 - kept;
	memset(index->path + kept, 0, own);
	memcpy(index->path + kept, index->bytes + name,
	       own < index->size - name ? own : index->size - name);
	*at = index->shares_prefixes ? name + own : start + ((name - start + own + 7) & ~(size_t)7);
	return memchr(index->path + kept, '\0', own) ? 1 : -1;
}

static bool are_in_tree(struct index *index, size_t at, size_t count)
{
	int taken = 1;
	for (size_t i = 0; taken > 0 && i < count; i++)
		if ((taken = take_entry(index, &at, i == 0)) > 0 && !is_in_tree(index))
			return false;
	return taken >= 0;
}

/* With threads, git takes the entries from wherever a table in an extension says. */
static bool are_blocks_in_tree(struct index *index, size_t checksum_size)
{
	size_t tail = EXTENSION_HEADER_SIZE + 4 + checksum_size + index->hash_size;
	if (index->size < tail || !has_tag(index, index->size - tail, "EOIE"))
		return true;
	size_t at = number_at(index, index->size - tail + EXTENSION_HEADER_SIZE, 4);
	while (at < index->size && !has_tag(index, at, "IEOT"))
		at += EXTENSION_HEADER_SIZE + (size_t)number_at(index, at + 4, 4);
	size_t end = at + EXTENSION_HEADER_SIZE + number_at(index, at + 4, 4);
	size_t room = index->size / TIMES_AND_MODE_SIZE;
	for (at += EXTENSION_HEADER_SIZE + 4; at + BLOCK_SIZE <= end && at < index->size;
	     at += BLOCK_SIZE) {
		size_t count = number_at(index, at + 4, 4);
		if (count > room || !are_in_tree(index, number_at(index, at, 4), count))
			return false;
		room -= count;
	}
	return true;
}

bool content_index_is_in_tree(const char *bytes, size_t size, size_t hash_size)
{
	struct index index = { bytes, size, hash_size, .length = 0 };
	uint32_t version = number_at(&index, 4, 4);
	if (!has_tag(&index, 0, "DIRC") || version < 2 || version > 4)
		return true;
	index.shares_prefixes = version == 4;
	/* git looks for that table's place as if every hash were SHA-1, which it may mend. */
	return are_in_tree(&index, HEADER_SIZE, number_at(&index, HEADER_SIZE - 4, 4)) &&
	       are_blocks_in_tree(&index, GIT_SHA1_SIZE) &&
	       are_blocks_in_tree(&index, GIT_SHA256_SIZE);
}
