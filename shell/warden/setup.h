/* What `warden setup`, `add`, `remove`, `key` and `doctor` share. All of it needs root. */
#pragma once

#include "base/arena.h"
#include "base/places.h"
#include "base/tool.h"
#include "login/sshd.h"
#include "os/account.h"

#define WARDEN_ETC_DIR WARDEN_SYSCONFDIR "/warden"
#define KEYS_DIR WARDEN_ETC_DIR "/keys"
#define SETUP_FILE_LIMIT ((size_t)1 << 20)

#define GPASSWD "/usr/bin/gpasswd"
#define NOLOGIN "/usr/sbin/nologin"
#define SUDO_RS "/usr/bin/sudo-rs"
#define USERADD "/usr/sbin/useradd"
#define USERMOD "/usr/sbin/usermod"
/* How `warden remove` closes an account: it expired on this day since 1970. */
#define RELEASED_DAY 1

/* Fails if SELinux is enforcing. */
MUST_CHECK int setup_refuse_selinux(struct error *err);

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

/* Makes PATH a file that is one block of LINES, or deletes it if they are NULL. */
MUST_CHECK int marked_file_own(struct arena *arena, const char *path, const char *lines,
			       struct error *err);

/* These edit PAM's files. setup_pam_check changes nothing, and fails unless setup's work stands. */
MUST_CHECK int setup_pam(struct error *err);
MUST_CHECK int setup_pam_undo(struct error *err);
MUST_CHECK int setup_pam_check(struct error *err);

/* Changes nothing. Fails, and prints the lines to add, if a file that needs them is read-only. */
MUST_CHECK int setup_pam_check_writable(struct error *err);

/* Where the Debian package is installed, these keep dpkg's copy of each PAM conffile that has a
 * block. In this order: setup_dpkg_follow_removals, before any edit. setup_dpkg_follow, which gives
 * FILE its package's new text unless the administrator has edited it. setup_dpkg_record, once the
 * files are saved. */
MUST_CHECK int setup_dpkg_follow_removals(struct error *err);
MUST_CHECK int setup_dpkg_follow(struct arena *arena, struct marked_file *file, struct error *err);
MUST_CHECK int setup_dpkg_record(bool undoing, struct error *err);

/* Adds the name of each PAM service that must have a gate if it has session lines. */
MUST_CHECK int setup_pam_services(struct arena *arena, string_vec *services, struct error *err);

/* Whether setup gives SERVICE the join. */
bool setup_pam_joins(const char *service);

/* These bring sshd's drop-in up to date with the accounts and policy, or delete it, and have a
 * running sshd read it. They do nothing on a host without sshd. */
MUST_CHECK int setup_sshd(struct error *err);
MUST_CHECK int setup_sshd_undo(struct error *err);

/* Makes what sshd needs in order to check its configuration. */
MUST_CHECK int setup_sshd_prepare(struct error *err);

/* The sshd that is listening, or 0. */
pid_t setup_sshd_pid(void);

struct key {
	const char *line;        /* as in an authorized_keys file */
	const char *fingerprint; /* "SHA256:..."; NULL if LINE is no key */
	const char *summary;     /* as ssh-keygen -l prints it, and printable */
};

typedef VEC(struct key) key_vec;

/* Adds the public keys in FILE ("-": standard input). Fails for none, and for any other line. Given
 * the account NAME, also fails for a key that could not log in to it. */
MUST_CHECK int keys_read(struct arena *arena, const char *file, const char *name, key_vec *keys,
			 struct error *err);

/* Fails if sshd would refuse KEY's line. SETTINGS are from sshd_settings, or NULL if not known. */
MUST_CHECK int key_check_usable(const struct key *key, const char *settings, struct error *err);

/* Adds each line of TEXT, an authorized_keys file, whether or not it is a key. */
MUST_CHECK int keys_parse(struct arena *arena, char *text, key_vec *keys, struct error *err);

/* The same for the file that Warden keeps for NAME, if there is one. */
MUST_CHECK int keys_load(struct arena *arena, const char *name, key_vec *keys, struct error *err);

/* Whether WANTED is among KEYS, all of which have a fingerprint. */
bool keys_has_fingerprint(const key_vec *keys, const struct key *wanted);

/* These change that file, and record each change in the audit log. keys_remove goes by fingerprint,
 * and removes all if KEYS is NULL. Each returns how many keys it added or removed, or -1. */
MUST_CHECK int keys_add(const struct account *account, const key_vec *keys, struct error *err);
MUST_CHECK int keys_remove(const struct account *account, const key_vec *keys, struct error *err);

/* Deletes that file, for an account that does not exist. */
MUST_CHECK int keys_forget(const char *name, struct error *err);
