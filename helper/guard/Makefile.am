# The guards on what runs inside: commands and system calls.
lib_libsys_la_SOURCES += lib/sys/filter_load.c lib/sys/filter_load.h

lib_libwarden_la_SOURCES += \
	lib/backend/filter.c lib/backend/filter.h \
	lib/backend/filter_compile.c lib/backend/filter_compile.h \
	lib/backend/filter_hint.c lib/backend/filter_hint.h \
	lib/plan/git.c lib/plan/git.h \
	lib/plan/guards.c lib/plan/guards.h \
	lib/plan/syscalls.c lib/plan/syscalls.h \
	lib/plan/syscalls_known.c \
	lib/policy/commands.c \
	lib/policy/syscalls.c lib/policy/syscalls.h
