# shellcheck shell=bash
command -v runsc >/dev/null || cannot_run "runsc is not installed"
