# shellcheck shell=bash
as_tester unshare -Ur true || cannot_run "an ordinary user cannot make a user namespace"
