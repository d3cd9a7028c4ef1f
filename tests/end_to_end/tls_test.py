"""Both transports and the backup command over TLS."""

import asyncio
import http.client
import json
import os
import socket
import ssl
import subprocess

from cluster_harness import CONFIG as CLUSTER_CONFIG, ClusterTest
from harness import PATIENCE, ServerTest, run, until

SECRET = "0123456789abcdef"
CONFIG = f"""
[server]
tls_cert = "server.crt"
tls_key = "server.key"
threads = 2
[zones.world]
max = 1000000
[[tokens]]
secret = "{SECRET}"
role = "admin"
"""
BEARER = {"Authorization": f"Bearer {SECRET}"}


def certify(folder, name="server"):
    """Makes a certificate for 127.0.0.1 that vouches for itself, and a context that trusts it."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=" + name, "-addext",
                    "subjectAltName=IP:127.0.0.1", "-out", name + ".crt", "-keyout", name + ".key"],
                   cwd=folder, check=True, capture_output=True)
    return ssl.create_default_context(cafile=folder / (name + ".crt"))


class Tls(ServerTest):
    async def start(self, limits=""):
        self.server.tls = certify(self.folder)
        client = await self.serve(CONFIG + "[limits]\n" + limits)
        await client.ok("hello", zone=None, token=SECRET)
        return client

    def dial(self):
        plain = socket.create_connection(("127.0.0.1", self.server.port), PATIENCE)
        self.addCleanup(plain.close)
        return plain

    def dial_tls(self):
        secure = self.server.tls.wrap_socket(self.dial(), server_hostname="127.0.0.1",
                                             suppress_ragged_eofs=False)
        self.addCleanup(secure.close)
        return secure

    def rest_connections(self):
        page = self.server.fetch("GET", "/metrics", None, BEARER)[1]
        return int(page.split('numberhub_connections{transport="rest"} ')[1].split()[0])

    async def test_messages_of_megabytes_pass_both_ways_on_both_transports(self):
        client = await self.start()
        keys = [f"{index:0250}" for index in range(10000)]
        numbers = (await client.ok("register", objects=keys))["numbers"]
        self.assertEqual(await client.holdings(limit=10000), dict(zip(keys, numbers)))
        page = self.server.fetch("GET", "/v1/zones/world/numbers?limit=10000", None, BEARER)[1]
        self.assertEqual([entry["object"] for entry in json.loads(page)["entries"]], keys)
        reply = self.server.fetch("POST", "/v1/zones/world/unregister",
                                  json.dumps({"objects": keys}), BEARER)[1]
        self.assertEqual(json.loads(reply)["released"], len(keys))
        await client.all_ok(("register", {"object": index}) for index in range(2000))
        await self.server.stop()
        self.assertEqual(await client.close_code(), 1001)

    async def test_a_client_that_reads_late_gets_every_byte_and_a_clean_end(self):
        client = await self.start()
        await client.ok("register", objects=[f"{index:0250}" for index in range(1000)])
        self.server.tls.maximum_version = ssl.TLSVersion.TLSv1_2
        late = self.dial_tls()
        request = f"GET /v1/zones/world/numbers HTTP/1.1\r\nAuthorization: Bearer {SECRET}\r\n"
        late.sendall(((request + "\r\n") * 60 + request + "Connection: close\r\n\r\n").encode())
        await asyncio.sleep(0.5)
        await client.ok("zone")
        with late.makefile("rb") as stream:
            pages = [json.loads(line) for line in stream if line.startswith(b"{")]
        self.assertEqual([len(page["entries"]) for page in pages], [1000] * 61)

    async def test_clients_that_do_not_shake_hands_are_closed_and_disturb_nobody(self):
        client = await self.start("request_timeout_ms = 3000")
        for sent in b"GET /healthz HTTP/1.1\r\n\r\n", b"\x16\x03\x01\x02\x00\x01", b"":
            self.dial().sendall(sent)
        self.dial().close()
        self.dial_tls().close()
        await client.ok("register", object="a")
        await until(lambda: self.rest_connections() == 1)

    async def test_a_client_past_the_limit_is_told_so(self):
        await self.start("connections = 1")
        status, body = self.server.fetch("GET", "/healthz")
        self.assertEqual((status, json.loads(body)["error"]), (503, "overloaded"))

    async def test_a_reload_brings_a_new_certificate_and_never_a_broken_or_absent_one(self):
        client = await self.start()
        renewed = certify(self.folder)
        self.assertIn("reloaded", await self.server.reload(CONFIG))
        for _ in range(2):
            self.assertRaises(ssl.SSLCertVerificationError, self.server.is_ready)
        self.server.tls = renewed
        certify(self.folder, "other")
        for key in "other.key", "missing.key", "server.crt":
            self.assertRegex(await self.server.reload(CONFIG.replace("server.key", key)),
                             f"refused: .*numberhub.toml:3: .*key.*{key}")
        await self.server.reload(CONFIG.replace("tls_", "# "))
        self.assertIn("server.tls_cert has changed", self.server.log())
        self.assertTrue(self.server.is_ready())
        await client.ok("zone")

    async def test_its_own_origin_is_https(self):
        await self.start()
        for scheme, status in ("https", 200), ("http", 403):
            origin = {"Origin": f"{scheme}://127.0.0.1:{self.server.port}"}
            self.assertEqual(self.server.fetch("GET", "/healthz", None, origin)[0], status)

    async def test_backup_verifies_the_certificate_and_the_host(self):
        await self.start()
        certify(self.folder, "other")

        def back_up(*flags, host="127.0.0.1"):
            return run("backup", "backup", "--listen", f"{host}:{self.server.port}", *flags,
                       cwd=self.folder, env={**os.environ, "NUMBERHUB_TOKEN": SECRET})

        self.assertIn("wrote", back_up("--config", self.server.config).stdout)
        self.assertIn("wrote", back_up("--ca", "server.crt").stdout)
        self.assertIn("is not trusted", back_up("--ca", "other.crt").stderr)
        self.assertIn("is not trusted", back_up("--tls").stderr)
        self.assertIn("hostname mismatch", back_up("--ca", "server.crt", host="localhost").stderr)
        self.assertIn("--tls", back_up().stderr)
        certify(self.folder)
        self.assertIn("not the one in tls_cert", back_up("--config", self.server.config).stderr)


class BeyondLoopback(ServerTest):
    # The server does not know this for loopback, yet it is, so the tests open no port outward.
    SECURE = CONFIG.replace("[server]", '[server]\nlisten = "127.1:0"')
    PLAIN = SECURE.replace("tls_", "# ")
    WAIVED = PLAIN.replace("[server]", "[server]\nplaintext = true")
    REMEDIES = r"numberhub.toml:3: server.listen: .*tls_cert and tls_key.*plaintext = true"

    def launch(self, config):
        run("init", "--data", self.server.data)
        self.server.config.write_text(config)
        self.server.launch(["serve", "--config", self.server.config, "--data", self.server.data])

    async def start(self, config):
        self.launch(config)
        self.server.port = int((await self.server.logs(r"listening on 127\.1:(\d+)\n"))[1])

    async def test_plain_text_is_refused_by_serve_and_check(self):
        self.launch(self.PLAIN)
        self.assertRegex((await self.server.logs("(cannot serve|listening on).*\n"))[0],
                         self.REMEDIES)
        self.assertEqual(await self.server.exit_status(), 1)
        checked = run("check", self.server.config)
        self.assertEqual(checked.returncode, 1)
        self.assertRegex(checked.stderr, self.REMEDIES)

    async def test_plain_text_is_served_if_the_file_says_so_and_callers_need_not(self):
        await self.start(self.WAIVED)
        self.assertEqual(self.server.fetch("GET", "/v1/zones", None, BEARER)[0], 200)
        self.server.config.write_text(self.PLAIN.replace(":0", f":{self.server.port}"))
        for command in ["status"], ["backup", self.folder / "backup"]:
            called = run(*command, "--config", self.server.config)
            self.assertEqual(called.returncode, 0, called.stderr)

    async def test_no_reload_ends_tls(self):
        self.server.tls = certify(self.folder)
        await self.start(self.SECURE)
        self.assertRegex(await self.server.reload(self.PLAIN), "refused.*" + self.REMEDIES)
        # These would be right for the next start.
        for config in self.WAIVED, self.PLAIN.replace("127.1", "127.0.0.1"):
            self.assertIn("reloaded", await self.server.reload(config))
            self.assertTrue(self.server.is_ready())


class SecureCluster(ClusterTest):
    async def test_a_token_sees_only_its_zones_on_any_node_and_is_sent_on_by_https(self):
        trust = certify(self.folder)
        mine = ["z1", "z10", "z11"]
        nodes = [self.add_node(name) for name in "ab"]
        for node in nodes:
            node.tls = trust
            node.config.write_text(
                CLUSTER_CONFIG + '[server]\ntls_cert = "../server.crt"\ntls_key = "../server.key"\n'
                f'[[tokens]]\nsecret = "{SECRET}"\nzones = ["z1*"]\n')
            await node.start()

        def get(node, path):
            connection = http.client.HTTPSConnection(node.address, timeout=PATIENCE, context=trust)
            self.addCleanup(connection.close)
            connection.request("GET", path, headers=BEARER)
            response = connection.getresponse()
            return json.load(response), response.getheader("Location")

        for node in nodes:
            zones = await until(lambda: get(node, "/v1/zones")[0].get("zones"))
            self.assertEqual([zone["name"] for zone in zones], mine)
            view = get(node, "/v1/cluster")[0]
            self.assertEqual(sorted(sum((one["zones"] for one in view["nodes"]),
                                        view["ownerless_zones"])), mine)
            self.assertEqual(get(node, "/v1/zones/z2")[0]["error"], "forbidden")
        self.assertIn(await until(lambda: get(nodes[0], "/v1/zones/z1")[1]
                                  or get(nodes[1], "/v1/zones/z1")[1]),
                      [f"https://{node.address}/v1/zones/z1" for node in nodes])
