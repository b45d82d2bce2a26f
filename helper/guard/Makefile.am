# The guards on what runs inside: commands and system calls.

dist_presets_DATA += etc/presets/git.conf etc/presets/git-strict.conf

pkglibexec_PROGRAMS += helper/guard/warden-guard
noinst_LTLIBRARIES += helper/guard/libgitrules.la
helper_guard_libgitrules_la_SOURCES = \
	helper/guard/git_commands.c helper/guard/git_commands.h \
	helper/guard/git_line.c helper/guard/git_line.h \
	helper/guard/git_options.c helper/guard/git_options.h \
	helper/guard/git_rules.c helper/guard/git_rules.h
helper_guard_warden_guard_SOURCES = \
	helper/guard/git.c helper/guard/git.h \
	helper/guard/git_aside.c \
	helper/guard/git_explain.h \
	helper/guard/git_hidden.h \
	helper/guard/git_hooks.c helper/guard/git_hooks.h \
	helper/guard/git_index.h \
	helper/guard/git_lfs.c helper/guard/git_lfs.h \
	helper/guard/git_mounts.c helper/guard/git_mounts.h \
	helper/guard/git_new_trees.c \
	helper/guard/git_protected.c helper/guard/git_protected.h \
	helper/guard/git_protected_history.c \
	helper/guard/git_protected_record.c \
	helper/guard/git_protected_sparse.c \
	helper/guard/git_protected_tree.c \
	helper/guard/git_query.c helper/guard/git_query.h \
	helper/guard/git_steps.c helper/guard/git_steps.h \
	helper/guard/git_unsaved.c \
	helper/guard/git_worktrees.c \
	helper/guard/launch.c helper/guard/launch.h \
	helper/guard/main.c \
	helper/guard/staged.c helper/guard/staged.h
helper_guard_warden_guard_LDADD = helper/guard/libgitrules.la $(BASE_LIBS)

githooksdir = $(pkglibexecdir)/git-hooks
dist_githooks_SCRIPTS = helper/guard/hooks/pre-push helper/guard/hooks/reference-transaction

if LINUX
helper_guard_warden_guard_SOURCES += helper/guard/git_explain.c helper/guard/git_hidden.c \
	helper/guard/git_index.c

guardlibdir = $(pkglibexecdir)
guardlib_LTLIBRARIES = helper/guard/warden-rename.la
helper_guard_warden_rename_la_SOURCES = helper/guard/rename.c
# The programs that load it have no sanitizer's runtime.
helper_guard_warden_rename_la_CFLAGS = -std=gnu11 $(WARN_CFLAGS)
helper_guard_warden_rename_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared

unit_tests += tests/unit/filter tests/unit/git_config tests/unit/git_rules
tests_unit_filter_LDADD = $(UNIT_LIBS)
tests_unit_git_config_LDADD = $(UNIT_LIBS)
tests_unit_git_rules_LDADD = helper/guard/libgitrules.la $(UNIT_LIBS)

check_PROGRAMS += tests/tools/try-syscall
tests_tools_try_syscall_LDADD = $(ALL_LIBS)
endif
