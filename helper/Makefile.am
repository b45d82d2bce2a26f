if LINUX
pkglibexec_PROGRAMS += helper/admit/warden-admit helper/broker/warden-broker helper/init/warden-init \
	helper/planner/warden-planner helper/supervisor/warden-helper

dist_pkglibexec_SCRIPTS = helper/mail/warden-sendmail

helper_admit_warden_admit_SOURCES = helper/admit/main.c
helper_admit_warden_admit_LDADD = lib/login/liblogin.la $(BASE_LIBS)

helper_init_warden_init_SOURCES = helper/init/main.c
helper_init_warden_init_LDADD = $(BASE_LIBS)

helper_supervisor_warden_helper_SOURCES = \
	helper/supervisor/broker.c \
	helper/supervisor/clients.c \
	helper/supervisor/helper.h \
	helper/supervisor/inherited.c \
	helper/supervisor/logins.c \
	helper/supervisor/loop.c \
	helper/supervisor/main.c \
	helper/supervisor/peers.c \
	helper/supervisor/planner.c \
	helper/supervisor/requests.c \
	helper/supervisor/standing.c \
	helper/supervisor/transition.c
# Root runs this, so it has no parser: no libconfig, Jansson, libseccomp or OpenSSL.
helper_supervisor_warden_helper_LDADD = lib/sandbox/libsandbox.la lib/host/libhost.la \
	lib/login/liblogin.la $(BASE_LIBS) $(EVENT_LIBS)

helper_planner_warden_planner_SOURCES = \
	helper/planner/main.c helper/planner/open_check.c helper/planner/open_check.h \
	helper/planner/planner.h helper/planner/watcher.c
helper_planner_warden_planner_LDADD = lib/checkpoint/libcheckpoint.la $(PLAN_LIBS)

helper_broker_warden_broker_SOURCES = \
	helper/broker/daemon.h helper/broker/main.c helper/broker/orders.c helper/broker/status.c
helper_broker_warden_broker_LDADD = lib/broker/libbroker.la $(RULES_LIBS) $(NFT_LIBS)
endif

pkglibexec_PROGRAMS += helper/launch/warden-launch
helper_launch_warden_launch_SOURCES = helper/launch/main.c
helper_launch_warden_launch_LDADD = $(BASE_LIBS)
