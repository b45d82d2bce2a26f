bin_PROGRAMS += shell/warden/warden
shell_warden_warden_SOURCES = \
	shell/warden/check.c \
	shell/warden/commands.h \
	shell/warden/exec.c \
	shell/warden/explain.c \
	shell/warden/git_settings.h \
	shell/warden/home.c \
	shell/warden/import.c \
	shell/warden/inside.c \
	shell/warden/login_shell.c \
	shell/warden/main.c \
	shell/warden/notifier.c \
	shell/warden/oneshot.c shell/warden/oneshot.h \
	shell/warden/plan.c \
	shell/warden/review.c shell/warden/review.h \
	shell/warden/secret.c \
	shell/warden/secret_input.c shell/warden/secret_input.h \
	shell/warden/secret_store.c shell/warden/secret_store.h \
	shell/warden/secret_users.c shell/warden/secret_users.h \
	shell/warden/subject.c shell/warden/subject.h
if LINUX
shell_warden_warden_SOURCES += \
	shell/warden/allow_always.c shell/warden/allow_always.h \
	shell/warden/enter.c \
	shell/warden/git_settings.c \
	shell/warden/enter_journal.c shell/warden/enter_journal.h \
	shell/warden/enter_locks.c shell/warden/enter_locks.h \
	shell/warden/firewall.c shell/warden/firewall.h \
	shell/warden/firewall_table.c \
	shell/warden/lock.c \
	shell/warden/reload.c \
	shell/warden/status.c shell/warden/status.h \
	shell/warden/tokens.c shell/warden/tokens.h \
	shell/warden/use.c \
	shell/warden/use_list.c shell/warden/use_list.h
endif
shell_warden_warden_LDADD = $(ALL_LIBS)

dist_man_MANS += shell/warden/warden.1
