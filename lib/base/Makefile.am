# Errors, memory, text, paths, files and child processes.
noinst_LTLIBRARIES += lib/base/libbase.la
lib_base_libbase_la_SOURCES = \
	lib/base/arena.c lib/base/arena.h \
	lib/base/arena_format.c \
	lib/base/child.c lib/base/child.h \
	lib/base/clock.h \
	lib/base/credential.c lib/base/credential.h \
	lib/base/duration.c lib/base/duration.h \
	lib/base/error.c lib/base/error.h \
	lib/base/file.c lib/base/file.h \
	lib/base/file_replace.c \
	lib/base/json_text.c lib/base/json_text.h \
	lib/base/file_parent.c \
	lib/base/line_file.c lib/base/line_file.h \
	lib/base/listing.h \
	lib/base/message.c lib/base/message.h \
	lib/base/moment.c lib/base/moment.h \
	lib/base/path.c lib/base/path.h \
	lib/base/path_deleted.c \
	lib/base/places.h \
	lib/base/platform.h \
	lib/base/reader.c lib/base/reader.h \
	lib/base/scope.h \
	lib/base/signals.h \
	lib/base/syslog.c lib/base/syslog.h \
	lib/base/text.c lib/base/text.h \
	lib/base/text_bom.c \
	lib/base/tool.c lib/base/tool.h \
	lib/base/tree.c lib/base/tree.h \
	lib/base/worker.c lib/base/worker.h
if LINUX
lib_base_libbase_la_SOURCES += \
	lib/base/file_direct.c \
	lib/base/fanotify.h \
	lib/base/inotify.c lib/base/inotify.h \
	lib/base/signals.c
endif
