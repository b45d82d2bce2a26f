/* Whether a file's content can run a program. All of it is hostile. Does no I/O. */
#pragma once

#include "policy/policy.h"

#include <stdio.h>

/* Whether the SIZE bytes of TEXT are blank, or a JSON object with no other KEYS. A key within an
 * object is written "outer.inner". */
bool content_is_choices(const char *text, size_t size, const setting_vec *keys);

/* Writes to OUT the settings of the git configuration TEXT that run no program. Returns how many it
 * left out, or -1 if TEXT is not as git would write it, and so might mean anything. core.worktree
 * is left out too, unless its value is WORK_TREE, which may be NULL. */
MUST_CHECK int content_clean_git_config(const char *text, size_t size, const char *work_tree,
					FILE *out);

/* The same for the files that git obeys when it continues a rebase or a cherry-pick. The last three
 * keep all or nothing, and so write nothing. */
MUST_CHECK int content_clean_rebase_list(const char *text, size_t size, FILE *out);
MUST_CHECK int content_check_strategy(const char *text, size_t size, FILE *out);
MUST_CHECK int content_check_pick_options(const char *text, size_t size, FILE *out);
/* MERGE_RR: at the next commit git copies each file that it names into the repository. */
MUST_CHECK int content_check_conflicts(const char *text, size_t size, FILE *out);

/* Whether TEXT, the start of a ref's file, names no file outside "refs". */
bool content_ref_is_in_refs(const char *text);

#define GIT_SHA1_SIZE 20
#define GIT_SHA256_SIZE 32

/* Whether git would find in these SIZE BYTES of an index no path that leads out of the work tree,
 * or into a ".git". */
bool content_index_is_in_tree(const char *bytes, size_t size, size_t hash_size);
