"""What the proxy costs, against the same client and server without it."""
import contextlib
import shlex
from pathlib import Path
from typing import Callable, Iterator

import scene
from scene import ADDRESS, HOST, PORT, inside, sample
from table import Target, at_least, medians, ratio_row

# The minimal client's word for each. Inside a sandbox, a direct connection is turned to the proxy.
WAYS = {"CONNECT": "connect", "HTTP": "http", "plain TCP": "direct"}
# srt starts its command before its proxy listens, and gives it a password for that proxy.
SRT_READY = ("until ss -Htln src :3128 | grep -q .; do sleep 0.01; done; "
             "user=${http_proxy#*//}; user=${user%@*}; "
             "export PROXY_BASIC=$(printf %s ${user//%3D/=} | base64 -w0); ")


@contextlib.contextmanager
def server() -> Iterator[None]:
    scene.policy(scene.NETWORK)
    with scene.serving(f"traffic serve {ADDRESS} {PORT}", f"{ADDRESS}:{PORT}"):
        yield


def compare(measure: str, unit: str, target: Target, rounds: int,
            client: Callable[[str, int], str], amount: int) -> list[list[str]]:
    """CLIENT makes a script that prints a rate. The peers are slow, and get a share of AMOUNT."""
    peers = scene.installed({
        "tinyproxy": sample(client("connect", amount // 4), "plain"),
        "srt": sample("srt -c " + shlex.quote(SRT_READY + client("connect", amount // 8)),
                      "plain")})
    Path("/root/tinyproxy.conf").write_text("Port 3128\nListen 127.0.0.1\nLogLevel Critical\n")
    with server(), scene.serving("tinyproxy -d -c /root/tinyproxy.conf", "127.0.0.1:3128"):
        rates = medians(rounds, {
            "direct": sample(client("direct", amount), "plain"),
            **{name: sample(inside(client(way, amount))) for name, way in WAYS.items()}}, peers)
    return [ratio_row(f"{measure}, by {name}", unit, rates[name], ("direct", rates["direct"]),
                      target, {peer: rates[peer] for peer in peers if name == "CONNECT"})
            for name in WAYS]


def minimal(task: str) -> Callable[[str, int], str]:
    return lambda way, amount: f"traffic {task} {way} {HOST} {PORT} {amount}"


def curl(way: str, count: int) -> str:
    """The server closes each connection, so curl keeps none."""
    proxy = "-x ${http_proxy:-127.0.0.1:3128}"
    options = {"direct": f"--noproxy {HOST}", "connect": f"-p {proxy}", "http": proxy}[way]
    return (f"ms=$(stopwatch curl -fsS {options} 'http://{HOST}:{PORT}/100?[1-{count}]') && "
            f"echo $(({count} * 1000000 / 10#${{ms/./}}))")


def download() -> list[list[str]]:
    return compare("1 GiB download", "MiB/s", at_least(0.6), 10, minimal("download"), 1 << 30)


def connections() -> list[list[str]]:
    return (compare("New connections, curl", "a second", at_least(0.5), 10, curl, 1000) +
            compare("New connections, minimal client", "a second", at_least(0.5), 15,
                    minimal("connections"), 1000))


def routes() -> list[list[str]]:
    bundle = Path("/etc/ssl/certs/ca-certificates.crt")
    trusted = bundle.read_text()
    scene.run(f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
                      -subj /CN=bench -addext subjectAltName=DNS:{HOST} -keyout - >/root/bench.pem
                  openssl x509 -in /root/bench.pem >>{bundle}
                  openssl rand -hex 24 | install -m 600 /dev/stdin /etc/warden/secrets/bench""")
    scene.policy(f"""network = {{ allow_addresses = [ "{ADDRESS}" ]; }};
        secrets = ( {{ id = "KEY"; file = "/etc/warden/secrets/bench"; }} );
        routes = ( {{ host = "{HOST}"; secret = "KEY"; methods = [ "GET" ]; paths = [ "/*" ]; }} );""")
    large = 1 << 28
    # Each script prints a time, which the function turns into the unit.
    cases = [("A routed request on a kept connection, curl", "µs", lambda ms: ms / 2,
              f"stopwatch curl -fsS 'https://{HOST}/100?[1-2000]'"),
             ("A routed request on a kept connection, minimal client", "µs", lambda ns: ns / 1e3,
              f"tls-traffic get {HOST} 100 2000"),
             ("256 MiB routed download", "MiB/s", lambda ns: 256e9 / ns,
              f"tls-traffic get {HOST} {large} 1")]
    rows = []
    with scene.serving(f"tls-traffic serve {ADDRESS}:443 /root/bench.pem", f"{ADDRESS}:443"):
        for measure, unit, convert, script in cases:
            took = medians(7, {"direct": sample(script, "plain"), "routed": sample(inside(script))})
            rows.append(ratio_row(measure, unit, convert(took["routed"]),
                                  ("direct TLS", convert(took["direct"]))))
    bundle.write_text(trusted)
    return rows
