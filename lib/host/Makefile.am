# What a supervisor does on the host for any backend. Root runs it.
noinst_LTLIBRARIES += lib/host/libhost.la
lib_host_libhost_la_SOURCES = \
	lib/host/commands.c \
	lib/host/placeholders.c lib/host/placeholders.h \
	lib/host/secret.c \
	lib/host/services.c lib/host/services.h \
	lib/host/spaces.h
if LINUX
lib_host_libhost_la_SOURCES += \
	lib/host/call_chmod.c \
	lib/host/call_hint.c \
	lib/host/key_dir.c \
	lib/host/log_writer.c lib/host/log_writer.h \
	lib/host/names.c \
	lib/host/network.c \
	lib/host/probe_load.c \
	lib/host/spaces.c
endif
