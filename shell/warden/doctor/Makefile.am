# warden doctor and warden key.

shell_warden_warden_SOURCES += shell/warden/key.c
