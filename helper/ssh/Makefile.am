# ssh keys that a sandbox can use and not read.
lib_libwarden_la_SOURCES += \
	lib/plan/ssh_keys.c lib/plan/ssh_keys.h \
	lib/policy/ssh_keys.c

if LINUX
lib_libwarden_la_SOURCES += \
	lib/backend/ssh_agent.c lib/backend/ssh_agent.h \
	lib/backend/ssh_agent_key.c lib/backend/ssh_agent_key.h \
	lib/backend/ssh_agent_keyring.c lib/backend/ssh_agent_keyring.h \
	lib/backend/ssh_agent_protocol.h

pkglibexec_PROGRAMS += helper/ssh/warden-ssh-filter
noinst_LTLIBRARIES += helper/ssh/libjudge.la
helper_ssh_libjudge_la_SOURCES = helper/ssh/judge.c helper/ssh/judge.h
helper_ssh_warden_ssh_filter_SOURCES = helper/ssh/confine.c helper/ssh/confine.h helper/ssh/main.c
helper_ssh_warden_ssh_filter_LDADD = helper/ssh/libjudge.la lib/libsys.la $(SECCOMP_LIBS)

unit_tests += tests/unit/ssh_keys
tests_unit_ssh_keys_LDADD = helper/ssh/libjudge.la $(UNIT_LIBS)
endif
