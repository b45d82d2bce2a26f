# The guards on what runs inside: commands and system calls.
