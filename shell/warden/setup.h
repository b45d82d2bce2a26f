/* What `warden setup`, `add` and `remove` share. All of it needs root. */
#pragma once

#include "sys/account.h"
#include "sys/arena.h"
#include "sys/places.h"

#define WARDEN_ETC_DIR WARDEN_SYSCONFDIR "/warden"
#define KEYS_DIR WARDEN_ETC_DIR "/keys"
#define SETUP_FILE_LIMIT ((size_t)1 << 20)

#define NOLOGIN "/usr/sbin/nologin"
#define USERADD "/usr/sbin/useradd"
#define USERMOD "/usr/sbin/usermod"
/* How `warden remove` closes an account: it expired on this day since 1970. */
#define RELEASED_DAY 1

/* Runs a system tool, named by its path, on INPUT (or NULL). Fails with what it printed. */
#define tool_run(err, input, ...) tool_run_argv((const char *[]){ __VA_ARGS__, NULL }, input, err)
MUST_CHECK int tool_run_argv(const char *const *argv, const char *input, struct error *err);

/* Adds the name of each confined account that the host can list. */
MUST_CHECK int setup_list_accounts(struct arena *arena, string_vec *names, struct error *err);

/* A file of someone else's, in which Warden keeps a marked block at either end. */
struct marked_file {
	const char *path;
	char *found; /* its text on disk */
	char *own;   /* the same without Warden's blocks */
};

/* Returns 1, or 0 if PATH is missing or is no regular file, or -1. ARENA owns the texts. */
MUST_CHECK int marked_file_load(struct arena *arena, const char *path, struct marked_file *file,
				struct error *err);

/* Gives FILE the blocks FIRST and LAST, of whole lines or NULL, unless it has just those. With
 * neither, the file is as if Warden had never edited it. */
MUST_CHECK int marked_file_save(struct arena *arena, const struct marked_file *file,
				const char *first, const char *last, struct error *err);

/* These edit PAM's files. setup_pam_check changes nothing, and fails unless setup's work stands. */
MUST_CHECK int setup_pam(struct error *err);
MUST_CHECK int setup_pam_undo(struct error *err);
MUST_CHECK int setup_pam_check(struct error *err);

/* These bring sshd's drop-in up to date with the accounts and policy, or delete it, and have a
 * running sshd read it. They do nothing on a host without sshd. */
MUST_CHECK int setup_sshd(struct error *err);
MUST_CHECK int setup_sshd_undo(struct error *err);

/* Returns the public keys in FILE ("-": standard input), one on each line, or NULL. */
MUST_CHECK char *keys_read(struct arena *arena, const char *file, struct error *err);

/* Adds KEYS, from keys_read, to those that may log in to NAME; or deletes all that may. */
MUST_CHECK int keys_add(const char *name, char *keys, struct error *err);
MUST_CHECK int keys_remove_all(const char *name, struct error *err);
