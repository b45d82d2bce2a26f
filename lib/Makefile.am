# libsys needs libc alone, so that the module, wsh and init stay small.
noinst_LTLIBRARIES += lib/libsys.la lib/libwarden.la

lib_libsys_la_SOURCES = \
	lib/sys/account.c lib/sys/account.h \
	lib/sys/arena.c lib/sys/arena.h \
	lib/sys/child.c lib/sys/child.h \
	lib/sys/control.c lib/sys/control.h \
	lib/sys/environment.c \
	lib/sys/error.c lib/sys/error.h \
	lib/sys/file.c lib/sys/file.h \
	lib/sys/lent.c lib/sys/lent.h \
	lib/sys/message.c lib/sys/message.h \
	lib/sys/path.c lib/sys/path.h \
	lib/sys/places.h \
	lib/sys/privileges.c lib/sys/privileges.h \
	lib/sys/scope.h \
	lib/sys/session.c lib/sys/session.h \
	lib/sys/text.c lib/sys/text.h

lib_libwarden_la_SOURCES = \
	lib/policy/keys.h \
	lib/policy/policy.h
lib_libwarden_la_LIBADD = lib/libsys.la \
	$(BSD_LIBS) $(CONFIG_LIBS) $(SECCOMP_LIBS) $(EVENT_LIBS) $(JANSSON_LIBS)
