# The network: the proxy, its parts of the library, and the audit log.
AM_CPPFLAGS += $(NFT_CFLAGS)

lib_libsys_la_SOURCES += lib/sys/audit_inside.c lib/sys/audit_inside.h

lib_libwarden_la_SOURCES += \
	lib/backend/bridge.c lib/backend/bridge.h \
	lib/plan/network.c lib/plan/network.h \
	lib/plan/network_explain.c \
	lib/policy/address.c lib/policy/address.h \
	lib/policy/hosts.c lib/policy/hosts.h \
	lib/policy/network.h \
	lib/policy/network_decide.c \
	lib/policy/network_json.c \
	lib/policy/network_keys.c \
	lib/policy/network_load.c \
	lib/sys/audit.c lib/sys/audit.h \
	lib/sys/json_text.c lib/sys/json_text.h
lib_libwarden_la_LIBADD += $(NFT_LIBS)

hostgroupsdir = $(pkgdatadir)/hosts
dist_hostgroups_DATA = \
	etc/hosts/anthropic.conf etc/hosts/crates.conf etc/hosts/debian.conf \
	etc/hosts/github.conf etc/hosts/gitlab.conf etc/hosts/go.conf \
	etc/hosts/npm.conf etc/hosts/openai.conf etc/hosts/pypi.conf
