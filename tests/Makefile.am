EXTRA_DIST += tests/e2e

# A unit test adds itself to unit_tests and links UNIT_LIBS.
UNIT_LIBS = lib/libwarden.la $(CMOCKA_LIBS)
unit_tests =

if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif
