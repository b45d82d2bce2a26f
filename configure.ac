AC_PREREQ([2.69])
AC_INIT([warden], [0.1.0])
AC_CONFIG_SRCDIR([lib/plan/plan.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static pic-only])

AS_CASE([$host_os], [linux*], [system=linux], [darwin*], [system=macos],
	[AC_MSG_ERROR([Warden runs on Linux and macOS])])
AM_CONDITIONAL([LINUX], [test $system = linux])
AM_CONDITIONAL([MACOS], [test $system = macos])

PKG_PROG_PKG_CONFIG
AS_IF([test $system = linux], [
	PKG_CHECK_MODULES([BSD], [libbsd libmd])
	PKG_CHECK_MODULES([SECCOMP], [libseccomp >= 2.5])
	PKG_CHECK_MODULES([NFT], [libnftnl libmnl])], [
	PKG_CHECK_MODULES([BSD], [libmd])])
PKG_CHECK_MODULES([CONFIG], [libconfig >= 1.5])
PKG_CHECK_MODULES([EVENT], [libevent_core >= 2.1])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
	[AC_MSG_WARN([cmocka is missing, so "make check" will run nothing])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_HEADER([security/pam_modules.h], [], [AC_MSG_ERROR([PAM's headers are missing])])
m4_include([helper/proxy/dependencies.m4])

AC_ARG_WITH([bwrap],
	[AS_HELP_STRING([--with-bwrap=PATH], [where bubblewrap is at run time @<:@/usr/bin/bwrap@:>@])],
	[], [with_bwrap=/usr/bin/bwrap])
AC_DEFINE_UNQUOTED([BWRAP_PROGRAM], ["$with_bwrap"], [Where bubblewrap is at run time.])

# PAM looks for modules in one directory, whatever the prefix: the one that holds its own.
AC_ARG_WITH([pamdir],
	[AS_HELP_STRING([--with-pamdir=DIR], [where PAM looks for modules @<:@found@:>@])],
	[pamdir=$withval], [
	pamdir='${libdir}/security'
	multiarch=$($CC -print-multiarch 2>/dev/null)
	for dir in "/usr/lib/$multiarch" "/lib/$multiarch" /usr/lib64 /lib64 /usr/lib /lib; do
		AS_IF([test -f "$dir/security/pam_permit.so"], [pamdir=$dir/security; break])
	done])
AC_SUBST([pamdir])

# WARDEN_PROBE(VARIABLE, FLAGS): adds to VARIABLE each flag that compiles and links cleanly.
AC_DEFUN([WARDEN_PROBE], [
	for flag in $2; do
		AC_MSG_CHECKING([whether $CC takes $flag])
		saved_CFLAGS=$CFLAGS
		CFLAGS="$CFLAGS -Werror $flag"
		AC_LINK_IFELSE([AC_LANG_SOURCE([[#include <string.h>
			int main(void) { return 0; }]])], [$1="$$1 $flag"; answer=yes], [answer=no])
		CFLAGS=$saved_CFLAGS
		AC_MSG_RESULT([$answer])
	done
	AC_SUBST([$1])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AC_ARG_ENABLE([fuzzers], [AS_HELP_STRING([--enable-fuzzers], [build for "make fuzz"; needs clang])])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])

WARDEN_PROBE([WARN_CFLAGS], [-Wall -Wextra -Wshadow -Wformat=2 -Wconversion -Wvla -Wundef \
	-Wmissing-prototypes -Wstrict-prototypes -Wimplicit-fallthrough])
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])

WARDEN_PROBE([HARDEN_CFLAGS], [-fstack-protector-strong -fstack-clash-protection -fcf-protection \
	-ftrivial-auto-var-init=zero -fPIE -ffunction-sections -fdata-sections])
AS_IF([test $system = linux], [
	WARDEN_PROBE([HARDEN_LDFLAGS], [-Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack -Wl,--as-needed \
		-Wl,--gc-sections -pie])], [
	WARDEN_PROBE([HARDEN_LDFLAGS], [-Wl,-dead_strip])])
AS_IF([test "$enable_fuzzers" = yes], [
	enable_sanitizers=yes
	HARDEN_CFLAGS="$HARDEN_CFLAGS -fsanitize=fuzzer-no-link"])
AS_IF([test "$enable_sanitizers" = yes], [
	HARDEN_CFLAGS="$HARDEN_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"], [
	# After the user's CPPFLAGS, which may ask for a lower level.
	WARDEN_PROBE([HARDEN_CFLAGS], [-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
