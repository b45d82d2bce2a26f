# What keeps a sandbox from leaving a trap on the host: see docs/reference.md.
noinst_LTLIBRARIES += lib/traps/libtraps.la
lib_traps_libtraps_la_SOURCES = \
	lib/traps/aside.c \
	lib/traps/author.c \
	lib/traps/calls.c lib/traps/calls.h \
	lib/traps/content.c lib/traps/content.h \
	lib/traps/content_index.c \
	lib/traps/copies.c \
	lib/traps/follow.c lib/traps/follow.h \
	lib/traps/git_dirs.c \
	lib/traps/git_links.c \
	lib/traps/git_parts.c lib/traps/git_parts.h \
	lib/traps/git_paths.c \
	lib/traps/git_walk.c \
	lib/traps/inspect.c \
	lib/traps/inspector.h \
	lib/traps/journal.c lib/traps/journal.h \
	lib/traps/link_copy.h \
	lib/traps/link_watch.h \
	lib/traps/named.c \
	lib/traps/own_files.h \
	lib/traps/records.c lib/traps/records.h \
	lib/traps/recovery.c lib/traps/recovery.h \
	lib/traps/relative_hooks.c \
	lib/traps/repositories.c \
	lib/traps/rule_list.c lib/traps/rule_list.h \
	lib/traps/settings.c \
	lib/traps/share_author.c \
	lib/traps/share_names.h \
	lib/traps/share_writes.c lib/traps/share_writes.h \
	lib/traps/symlinks.c lib/traps/symlinks.h \
	lib/traps/traps.c lib/traps/traps.h \
	lib/traps/tree_watch.c lib/traps/tree_watch.h \
	lib/traps/unlock.c lib/traps/unlock.h \
	lib/traps/watcher.c lib/traps/watcher.h
if LINUX
lib_traps_libtraps_la_SOURCES += \
	lib/traps/calls_note.c \
	lib/traps/link_copy.c \
	lib/traps/link_watch.c \
	lib/traps/own_files.c \
	lib/traps/own_sockets.c \
	lib/traps/share_file.c \
	lib/traps/share_history.c lib/traps/share_history.h \
	lib/traps/share_names.c \
	lib/traps/share_placed.c
endif
