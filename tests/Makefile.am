EXTRA_DIST += tests/bench tests/e2e tests/faults tests/golden tests/unit/unit.h
include tests/fuzz/Makefile.am
include tests/sanitized/Makefile.am

# A unit test adds itself to unit_tests and links UNIT_LIBS.
UNIT_LIBS = lib/libwarden.la $(CMOCKA_LIBS)
unit_tests = \
	tests/unit/environment \
	tests/unit/glob \
	tests/unit/lexical \
	tests/unit/settle

tests_unit_environment_LDADD = $(UNIT_LIBS)
tests_unit_glob_LDADD = $(UNIT_LIBS)
tests_unit_lexical_LDADD = $(UNIT_LIBS)
tests_unit_settle_LDADD = $(UNIT_LIBS)

if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

check_PROGRAMS += tests/bench/stopwatch tests/bench/tls-traffic tests/bench/traffic
tests_bench_tls_traffic_LDADD = $(PROXY_LIBS)

# Needs root and a checkout. MEASURES may name some: see docs/performance.md.
.PHONY: bench
bench:
	$(top_srcdir)/bootstrap bench $(MEASURES)
