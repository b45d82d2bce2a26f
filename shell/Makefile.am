bin_PROGRAMS += shell/warden/warden
shell_warden_warden_SOURCES = \
	shell/warden/commands.h \
	shell/warden/inside.c \
	shell/warden/main.c \
	shell/warden/stop.c
shell_warden_warden_LDADD = lib/libwarden.la
