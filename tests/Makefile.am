EXTRA_DIST += tests/bench tests/e2e tests/faults tests/golden \
	tests/unit/random_tree.h tests/unit/sample_plan.h tests/unit/unit.h
include tests/fuzz/Makefile.am
include tests/sanitized/Makefile.am

# A unit test adds itself to unit_tests and links UNIT_LIBS.
UNIT_LIBS = $(ALL_LIBS) $(CMOCKA_LIBS)
unit_tests = \
	tests/unit/environment \
	tests/unit/glob \
	tests/unit/glob_regex \
	tests/unit/jsonc \
	tests/unit/lexical \
	tests/unit/precedence \
	tests/unit/traps_content \
	tests/unit/traps_index

tests_unit_environment_LDADD = $(UNIT_LIBS)
tests_unit_glob_LDADD = $(UNIT_LIBS)
tests_unit_glob_regex_LDADD = $(UNIT_LIBS)
tests_unit_jsonc_LDADD = $(UNIT_LIBS)
tests_unit_traps_content_LDADD = $(UNIT_LIBS)
tests_unit_traps_index_LDADD = $(UNIT_LIBS)
tests_unit_lexical_LDADD = $(UNIT_LIBS)
tests_unit_precedence_LDADD = $(UNIT_LIBS)

if LINUX
unit_tests += tests/unit/ceiling tests/unit/checkpoint tests/unit/codec tests/unit/news
tests_unit_news_LDADD = $(UNIT_LIBS)
tests_unit_checkpoint_LDADD = $(UNIT_LIBS)
tests_unit_checkpoint_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=write,--wrap=fsync,--wrap=syncfs,--wrap=ftruncate,--wrap=fchmod \
	-Wl,--wrap=mkdirat,--wrap=unlinkat,--wrap=symlinkat,--wrap=renameat
tests_unit_ceiling_LDADD = $(UNIT_LIBS)
tests_unit_codec_LDADD = $(UNIT_LIBS)
endif

if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

if LINUX
check_PROGRAMS += tests/tools/staged-exec tests/tools/try-set-id
tests_tools_staged_exec_SOURCES = tests/tools/staged-exec.c \
	shell/warden/exec.c shell/warden/oneshot.c shell/warden/plan.c shell/warden/subject.c \
	shell/warden/checkpoint/run.c shell/warden/checkpoint/taking.c
tests_tools_staged_exec_LDADD = $(ALL_LIBS)
tests_tools_staged_exec_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=backend_run
tests_tools_try_set_id_LDADD = $(RULES_LIBS)

check_PROGRAMS += tests/tools/stand-in-broker tests/tools/stand-in-planner
STAND_IN_FLAGS = $(AM_LDFLAGS) -Wl,--wrap=codec_write,--wrap=message_send
tests_tools_stand_in_broker_SOURCES = tests/tools/stand-in.c $(helper_broker_warden_broker_SOURCES)
tests_tools_stand_in_broker_LDADD = $(helper_broker_warden_broker_LDADD)
tests_tools_stand_in_broker_LDFLAGS = $(STAND_IN_FLAGS)
tests_tools_stand_in_planner_SOURCES = tests/tools/stand-in.c $(helper_planner_warden_planner_SOURCES)
tests_tools_stand_in_planner_LDADD = $(helper_planner_warden_planner_LDADD)
tests_tools_stand_in_planner_LDFLAGS = $(STAND_IN_FLAGS)
endif

check_PROGRAMS += tests/bench/stopwatch tests/bench/tls-traffic tests/bench/traffic
tests_bench_tls_traffic_LDADD = $(PROXY_LIBS)

# Needs root and a checkout. MEASURES may name some: see docs/performance.md.
.PHONY: bench
bench:
	$(top_srcdir)/bootstrap bench $(MEASURES)
