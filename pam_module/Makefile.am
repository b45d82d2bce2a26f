# The ways in: the module, wsh, and the commands that set them up.
