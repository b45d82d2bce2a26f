# The network: the proxy, its parts of the library, and the audit log.
