# A sample policy for Warden's `opa` key. OPA is asked only about what Warden's own policy allows,
# so this can narrow that and never widen it. The input:
#
#   {"account": "agent", "host": "example.com", "port": 80, "via": "http",
#    "method": "GET", "path": "/index.html"}
#
# A connection has no method and no path; a plain or routed HTTP request has both.
package warden.authz

import rego.v1

default allow := false

allow if {
	not suspended
	not blocked
	not forbidden_request
}

# These two lists are data, so a bundle can change them for a whole fleet.
suspended if input.account in data.fleet.suspended_accounts

blocked if input.host in data.fleet.blocked_hosts

blocked if {
	some domain in data.fleet.blocked_hosts
	endswith(input.host, concat("", [".", domain]))
}

forbidden_request if input.method == "DELETE"

# The path is the agent's spelling, so look at every segment, decoded.
forbidden_request if "admin" in split(lower(urlquery.decode(input.path)), "/")

forbidden_request if {
	input.path
	not decodable
}

decodable if urlquery.decode(input.path)
