# shellcheck shell=bash
prepare_podman || cannot_run "podman is not installed"
export WARDEN_LEFTOVERS='podman ps -aq'
