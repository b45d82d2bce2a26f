# The backends that an engine builds: Podman, Docker, gVisor and srt.
lib_libwarden_la_SOURCES += \
	lib/backend/container.c lib/backend/container.h \
	lib/backend/courier.c lib/backend/courier.h \
	lib/backend/courier_request.c \
	lib/backend/docker.c \
	lib/backend/engine.c lib/backend/engine.h \
	lib/backend/engine_job.c \
	lib/backend/engine_process.c \
	lib/backend/guest_protocol.h \
	lib/backend/gvisor.c \
	lib/backend/layout.c lib/backend/layout.h \
	lib/backend/layout_build.c \
	lib/backend/podman.c \
	lib/backend/srt.c \
	lib/backend/tripwire.c lib/backend/tripwire.h

pkglibexec_PROGRAMS += helper/guest/warden-guest
helper_guest_warden_guest_SOURCES = \
	helper/guest/command.c \
	helper/guest/guest.h \
	helper/guest/limits.c \
	helper/guest/main.c \
	helper/guest/pty.c \
	helper/guest/relay.c
helper_guest_warden_guest_LDADD = lib/libsys.la

preloaddir = $(pkglibexecdir)
preload_LTLIBRARIES = helper/guest/warden-statx.la
helper_guest_warden_statx_la_SOURCES = helper/guest/statx.c
# The programs that load it have no sanitizer's runtime.
helper_guest_warden_statx_la_CFLAGS = -std=gnu11 $(WARN_CFLAGS)
helper_guest_warden_statx_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared
