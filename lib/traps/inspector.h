/* Inside lib/traps: what is done about one name that a watch reports. */
#pragma once

#include "plan/git/survey.h"
#include "proto/guard_paths.h"
#include "traps/calls.h"
#include "traps/journal.h"
#include "traps/records.h"
#include "traps/tree_watch.h"
#include "traps/watcher.h"

/* Past this, a file is not read, and counts as harmful. */
#define CONTENT_LIMIT ((size_t)1 << 20)

/* An editor writes a new file and renames it within this time. */
#define SAVE_NS 2000000000LL

/* What tells the sandbox's files from the host's. */
enum evidence {
	EVIDENCE_NONE,    /* so all that is new counts as the sandbox's */
	EVIDENCE_CALLS,   /* see calls.h */
	EVIDENCE_OWNER,   /* the account has a uid of its own */
	EVIDENCE_JOURNAL, /* the times of a one-shot run that was killed */
};

/* Whether what has a name already, when that comes to be obeyed, is taken for the host's. */
enum naming {
	NAMING_NONE,
	NAMING_BY_HOST,    /* yes: the host has just chosen that name */
	NAMING_BY_SANDBOX, /* only if it is protected already */
	NAMING_IN_DOUBT,   /* only if share_holds_hosts_content says so */
};

/* What named.c has added to the plan's names. Starts zeroed. */
struct named {
	struct arena arena;
	trap_name_vec names;
	struct identity doubted; /* the last symlink that was accepted only for where it leads */
	enum naming judging;     /* what has those names already is being inspected */
};

struct followed_file {
	const char *path;
	struct identity seen;
	bool is_owners; /* it was read with the rights of a repository's owner */
};

/* What settings.c follows. Starts zeroed, and is in the arena of struct named. */
struct followed_files {
	VEC(struct followed_file) files;
	long long due_ms;
};

struct copy {
	const char *original;
	bool is_link;
	struct bytes text;
};

/* Every text that a trap's original has been seen to hold. Starts zeroed. */
struct copies {
	struct arena arena;
	VEC(struct copy) all;
	size_t size;
};

struct inspector {
	const struct plan *plan;
	struct watcher_client client;
	struct tree_watch *watch; /* NULL until it starts */
	struct follow *follow;    /* NULL if there is nothing to follow, or no longer */
	enum evidence evidence;
	bool first_scan;
	bool recovering;
	bool last_look;      /* at what the sandbox leaves */
	bool blames_sandbox; /* for all that no record says is the host's */
	struct journal_times times;
	long long drained_ns; /* all that happened before has been inspected */
	long long quiet_ns;   /* nothing that is still to be inspected happened before */
	long long reread_ns;  /* each file that stays writable has been judged since; or 0 */
	struct named named;
	struct git_relative relative; /* in the arena of `named` */
	struct followed_files settings;
	struct copies copies;
	struct unlocked unlocked;
	struct records records;
	struct records targets;     /* of the ".git" files that were there at the start */
	struct records obeyed_dirs; /* new ones in shares, which go by the files in them */
	struct records git_dirs;    /* each stays one until it goes, whatever it loses */
	struct journal journal;
	struct calls calls;
};

/* A name that exists. */
struct item {
	const char *path;
	const char *name;
	int dir;
	enum change change;
	const struct trap_name *trap; /* NULL for a part of a repository */
	struct identity identity;
	mode_t mode;
	uid_t owner;
	bool has_links; /* it can be written by another name */
};

#define AUTO_ITEM __attribute__((cleanup(item_close)))

enum author {
	AUTHOR_SETTLED, /* it has been dealt with, or is none of Warden's business */
	AUTHOR_HOST,
	AUTHOR_SANDBOX,
};

/* inspect.c */

/* As struct tree_watch_client has them. ARG is the inspector. */
int inspect(void *arg, const char *path, bool is_dir, enum change change, struct error *err);
bool inspect_wants(void *arg, const char *path);
int inspect_losses(void *arg, struct error *err);

/* The part of inspect for an ITEM that is open, and has a trap. */
MUST_CHECK int judge_trap(struct inspector *inspector, const struct item *item, struct error *err);

bool trap_matches(const struct trap_name *trap, const char *path);

/* Returns NULL if PATH is no such name. */
const struct trap_name *trap_find(const struct inspector *inspector, const char *path);

/* Whether PATH is read-only by the plan, or it or a directory above it has been made so. */
bool path_is_fixed(const struct inspector *inspector, const char *path);

/* Reads again each file that the sandbox may have changed with no event, through a descriptor or a
 * mapping that it holds. */
MUST_CHECK int inspect_writable(struct inspector *inspector, struct error *err);

/* Calls VISIT with the path of each name in DIR, and returns its first result that is not 0. */
typedef int inspect_visit(struct inspector *inspector, const char *path, const void *arg,
			  struct error *err);
MUST_CHECK int inspect_each(struct inspector *inspector, const char *dir, inspect_visit *visit,
			    const void *arg, struct error *err);

/* Fills ITEM, whose path and change are set. Returns 1, or 0 if it is not there, or -1. */
MUST_CHECK int item_open(struct inspector *inspector, struct item *item, struct error *err);
void item_close(struct item *item);

/* ITEM's content, which the caller frees; or NULL if it is no small, readable, regular file. */
char *item_read(const struct item *item, size_t *size);

/* Fills PATH with where TARGET leads from ITEM's directory, if no symlink is on the way. Returns
 * false if that cannot be told from the text. */
bool item_leads_to(const struct item *item, const char *target, char path[PATH_MAX]);

/* Whether ITEM has been judged under another path, and so has been moved by someone. */
bool item_is_known_elsewhere(const struct inspector *inspector, const struct item *item);

/* Notes that ITEM is the host's, and has it protected. */
MUST_CHECK int item_accept(struct inspector *inspector, const struct item *item, struct error *err);

/* author.c */

/* Who has made ITEM what it is, or put it where it is. May wait for CALLS_PATIENCE_MS. */
enum author item_author(struct inspector *inspector, const struct item *item);

/* share_author.c */

bool item_is_shared(const struct inspector *inspector, const struct item *item);

/* The parts of item_author for such an item. The first returns false if the records say nothing. */
bool share_by_records(struct inspector *inspector, const struct item *item, enum author *author);
enum author share_author(struct inspector *inspector, const struct item *item);

/* A file system that the host has mounted in a share has no mark, and so raises no event. */
bool share_is_marked(const struct inspector *inspector, const struct item *item);

/* Whether the sandbox has just written ITEM. */
bool share_has_written(const struct inspector *inspector, const struct item *item);

/* Notes ITEM if it is a directory that is obeyed as a whole, and returns whether it has. */
bool share_note_obeyed(struct inspector *inspector, const struct item *item);

/* Inspects PATH if it is in one of the inspector's obeyed directories. */
MUST_CHECK int share_inspect_within(struct inspector *inspector, const char *path,
				    enum change change, struct error *err);

/* share_placed.c, on Linux */

bool share_placed_by_host(struct inspector *inspector, const struct item *item);

/* Whether the host has just put ITEM there, or a directory in which it was found. Only a process
 * that was waiting for that directory can have made it instead. */
bool share_came_from_host(const struct inspector *inspector, const struct item *item);

/* Whether ITEM is unchanged since before the account's first share. */
bool share_predates_all(const struct inspector *inspector, const struct item *item);

/* Whether ITEM is a regular file that no sandbox of the account's has written. */
bool share_holds_hosts_content(const struct inspector *inspector, const struct item *item);

/* named.c */

/* Something has one of the new names already, and is not the host's; or there are too many. None is
 * added, and what has brought them must be set aside. What they name may be out of the sandbox's
 * reach, and so must not be renamed at its bidding. */
#define NAMED_REFUSED 1

/* Each protects more names: NAME, what is obeyed through LINK, or what the host's settings in
 * GIT_DIR name. The second sets aside a LINK that is refused, and the others return NAMED_REFUSED.
 */
MUST_CHECK int named_add(struct inspector *inspector, struct trap_name name, struct error *err);
MUST_CHECK int named_follow_link(struct inspector *inspector, const struct item *link,
				 enum naming naming, struct error *err);
MUST_CHECK int named_survey(struct inspector *inspector, const char *git_dir, enum naming naming,
			    struct error *err);

/* Frees the names from FIRST on. */
void named_forget(struct named *named, size_t first);

/* A read-only directory of hooks needs no watch but for the host's new symlinks, at PATH. */
bool named_holds_hooks(const struct inspector *inspector, const char *dir);
MUST_CHECK int named_inspect_hook(struct inspector *inspector, const char *path, struct error *err);

/* settings.c */

/* Each notes the files that were read, and their relative paths: for the plan, or for SURVEY. */
MUST_CHECK int settings_start(struct inspector *inspector, struct error *err);
MUST_CHECK int settings_add_survey(struct inspector *inspector, const struct git_survey *survey,
				   struct error *err);

/* Protects what those files name, if the host has changed one. */
MUST_CHECK int settings_look(struct inspector *inspector, struct error *err);

/* relative_hooks.c */

/* Inspects PATH if a relative setting names it, or all that those name if PATH has made a work
 * tree. */
MUST_CHECK int relative_hooks_inspect(struct inspector *inspector, const char *path,
				      enum change change, struct error *err);

/* Inspects all that they name in TREE, which the sandbox has made a work tree or a git directory.
 */
MUST_CHECK int relative_hooks_inspect_all(struct inspector *inspector, const char *tree,
					  enum change change, struct error *err);

/* copies.c */

/* Whether ITEM is a copy of its trap's original, as that is or was. */
bool copies_hold(struct inspector *inspector, const struct item *item);

/* aside.c */

/* Renames ITEM, and tells the client. */
MUST_CHECK int item_set_aside(struct inspector *inspector, const struct item *item,
			      struct error *err);
MUST_CHECK int path_set_aside(struct inspector *inspector, const char *path, struct error *err);

/* The same, and puts in its place a file that holds the SIZE bytes of TEXT. */
MUST_CHECK int item_replace(struct inspector *inspector, const struct item *item, const char *text,
			    size_t size, enum notice_kind why, struct error *err);

/* Sets ITEM aside where git uses any name: under one with a leading dot, and a symlink as a file
 * that holds its target. */
MUST_CHECK int item_set_apart(struct inspector *inspector, const struct item *item,
			      struct error *err);

/* Takes the set-ID bits from ITEM, and tells the client; unless the account cannot change it. */
void item_clear_set_id(const struct inspector *inspector, const struct item *item);

/* repositories.c */

/* Inspects PATH if it is a part of a repository that git obeys, or makes a directory one. */
MUST_CHECK int repository_inspect(struct inspector *inspector, const char *path, enum change change,
				  struct error *err);

/* git_dirs.c */

/* Notes the plan's git directories; or forgets those within PATH, which has gone. */
MUST_CHECK int git_dirs_start(struct inspector *inspector, struct error *err);
void git_dirs_forget(struct inspector *inspector, const char *path);

/* git_paths.c */

/* Inspects each index and ref. No event would do: one may be written by another name, or mean
 * something else under new settings. Returns 1 if one could not be read just now. */
MUST_CHECK int git_paths_inspect(struct inspector *inspector, struct error *err);
