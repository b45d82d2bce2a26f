# shellcheck shell=bash
start_docker tester || cannot_run "dockerd is not installed, or does not start here"
export WARDEN_LEFTOVERS='docker ps -aq'
