# shellcheck shell=bash
command -v srt >/dev/null || cannot_run "srt is not installed"
