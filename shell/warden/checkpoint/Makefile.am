shell_warden_warden_SOURCES += \
	shell/warden/checkpoint/baselines.c \
	shell/warden/checkpoint/checkpoint.c shell/warden/checkpoint/checkpoint.h \
	shell/warden/checkpoint/diff.c \
	shell/warden/checkpoint/groups.h \
	shell/warden/checkpoint/patch.c shell/warden/checkpoint/patch.h \
	shell/warden/checkpoint/pause.c shell/warden/checkpoint/pause.h \
	shell/warden/checkpoint/run.c shell/warden/checkpoint/run.h \
	shell/warden/checkpoint/runs.c shell/warden/checkpoint/runs.h \
	shell/warden/checkpoint/session.c shell/warden/checkpoint/session.h \
	shell/warden/checkpoint/show.c shell/warden/checkpoint/show.h \
	shell/warden/checkpoint/summary.c shell/warden/checkpoint/summary.h \
	shell/warden/checkpoint/taking.c shell/warden/checkpoint/taking.h \
	shell/warden/checkpoint/undo.c \
	shell/warden/checkpoint/worktrees.c shell/warden/checkpoint/worktrees.h
if LINUX
shell_warden_warden_SOURCES += shell/warden/checkpoint/groups.c
endif
