# The libraries that the proxy and the bridge need.
