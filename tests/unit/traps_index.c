/* Which paths git would find in an index. */
#include "traps/content.h"

#include "unit.h"

struct index {
	unsigned version;
	size_t hash_size;
	char bytes[1 << 15];
	size_t size;
	const char *last;
};

static void put_number(struct index *index, size_t number, size_t size)
{
	while (size--)
		index->bytes[index->size++] = (char)(number >> (8 * size));
}

static void put_text(struct index *index, const char *text)
{
	index->size = (size_t)(stpcpy(index->bytes + index->size, text) - index->bytes);
}

static void start(struct index *index, unsigned version, size_t hash_size, size_t count)
{
	*index = (struct index){ version, hash_size, .last = "" };
	put_text(index, "DIRC");
	put_number(index, version, 4);
	put_number(index, count, 4);
}

/* Version 3 gets the flag of skip-worktree. */
static void put_entry(struct index *index, const char *path)
{
	size_t begin = index->size;
	size_t length = strlen(path);
	index->size += 40 + index->hash_size;
	put_number(index, (length < 0xfff ? length : 0xfff) | (index->version == 3 ? 0x4000 : 0),
		   2);
	if (index->version == 3)
		put_number(index, 0x4000, 2);
	size_t shared = 0;
	while (index->version == 4 && path[shared] && path[shared] == index->last[shared])
		shared++;
	if (index->version == 4)
		put_number(index, strlen(index->last) - shared, 1);
	put_text(index, path + shared);
	index->size += index->version == 4 ? 1 : 8 - (index->size - begin) % 8;
	index->last = path;
}

static bool is_in_tree(const struct index *index)
{
	return content_index_is_in_tree(index->bytes, index->size, index->hash_size);
}

static void check_path(const char *before, const char *path, bool expected)
{
	struct index index;
	for (unsigned format = 0; format < 6; format++) {
		start(&index, 2 + format / 2, format % 2 ? GIT_SHA256_SIZE : GIT_SHA1_SIZE, 2);
		put_entry(&index, before);
		put_entry(&index, path);
		if (is_in_tree(&index) != expected)
			fail_msg("wrong of %.40s in format %u", path, format);
	}
}

static void every_format_shows_a_path_that_leads_astray(void **state)
{
	(void)state;
	static const char *const harmless[] = { "a/..b", "a../b", "a/.gitignore", "a/x.git/b" };
	static const char *const astray[] = { "../a",   "a/../../b",   "a/..",
					      "/etc/a", ".git/config", "a/.GiT/hooks/x" };
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		check_path("a/.a", harmless[i], true);
	for (size_t i = 0; i < ARRAY_SIZE(astray); i++)
		check_path("a/.a", astray[i], false);
}

static void also_one_that_shares_most_of_its_text_with_the_last(void **state)
{
	(void)state;
	check_path("a/.gitignore", "a/.git/config", false);
	check_path("a/.gitignore", "a/.git", false);
	check_path("a/..b", "a/../b", false);
}

static void also_past_the_longest_length_that_an_entry_can_state(void **state)
{
	(void)state;
	char path[5000] = "";
	memset(path, 'a', 4500);
	check_path("a", path, true);
	memcpy(path + 4400, "/../", strlen("/../") + 1);
	check_path("a", path, false);
}

static void also_in_a_file_that_ends_early(void **state)
{
	(void)state;
	struct index index;
	start(&index, 2, GIT_SHA1_SIZE, UINT32_MAX);
	put_entry(&index, "a");
	assert_true(is_in_tree(&index));
	size_t name = index.size + 62;
	put_entry(&index, "../b");
	index.size = name + strlen("../b");
	assert_false(is_in_tree(&index));
}

/* The second entry is in an extension that git passes over, unless it has threads. */
static bool block_is_in_tree(const char *path)
{
	struct index index;
	start(&index, 2, GIT_SHA1_SIZE, 1);
	put_entry(&index, "a");
	size_t extensions = index.size;
	put_text(&index, "SKIP");
	put_number(&index, 72, 4);
	put_entry(&index, path);
	put_text(&index, "IEOT");
	const size_t table[] = { 12, 1, extensions + 8, 1 };
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		put_number(&index, table[i], 4);
	put_text(&index, "EOIE");
	put_number(&index, 4 + GIT_SHA1_SIZE, 4);
	put_number(&index, extensions, 4);
	index.size += (size_t)2 * GIT_SHA1_SIZE;
	return is_in_tree(&index);
}

static void also_where_only_a_table_of_blocks_leads(void **state)
{
	(void)state;
	assert_true(block_is_in_tree("aa/b"));
	assert_false(block_is_in_tree("../b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_shows_a_path_that_leads_astray),
		cmocka_unit_test(also_one_that_shares_most_of_its_text_with_the_last),
		cmocka_unit_test(also_past_the_longest_length_that_an_entry_can_state),
		cmocka_unit_test(also_in_a_file_that_ends_early),
		cmocka_unit_test(also_where_only_a_table_of_blocks_leads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
