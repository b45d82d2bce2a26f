# warden doctor and warden key.
