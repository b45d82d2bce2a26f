# What a plan needs to know of git.
lib_plan_libplan_la_SOURCES += \
	lib/plan/git/anchors.c lib/plan/git/anchors.h \
	lib/plan/git/branches.c lib/plan/git/branches.h \
	lib/plan/git/config.c lib/plan/git/config.h \
	lib/plan/git/files.c lib/plan/git/files.h \
	lib/plan/git/findings.h \
	lib/plan/git/home.c lib/plan/git/home.h \
	lib/plan/git/home_files.c lib/plan/git/home_files.h \
	lib/plan/git/home_shown.c \
	lib/plan/git/keys.c lib/plan/git/keys.h \
	lib/plan/git/owners.c lib/plan/git/owners.h \
	lib/plan/git/owners_read.c \
	lib/plan/git/projects.c lib/plan/git/projects.h \
	lib/plan/git/relative.c lib/plan/git/relative.h \
	lib/plan/git/rewrite.c lib/plan/git/rewrite.h \
	lib/plan/git/settings.c lib/plan/git/settings.h \
	lib/plan/git/shared.c lib/plan/git/shared.h \
	lib/plan/git/survey.c lib/plan/git/survey.h \
	lib/plan/git/tracked.c lib/plan/git/tracked.h
