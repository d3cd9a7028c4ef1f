"""Tokens: who may do and see what, and what a reload takes away."""

import json
import os

import websockets

from harness import Client, ServerTest, run, until

ADMIN = "the admin of all zones"
WRITER = "writer-0123456789abcdef"
READER = "reader-0123456789abcdef"
KEEPER = "keeper-0123456789abcdef"
WRONG = "a guess, and a wrong one"

ZONES = """
[zones.world]
pools.one = { ranges = [[1, 1]] }
sequences.item = {}
[zones.dungeon-1]
[zones.hidden]
"""


def token(secret, role, *zones):
    scope = f"zones = {json.dumps(zones)}\n" if zones else ""
    return f'[[tokens]]\nsecret = "{secret}"\nrole = "{role}"\n{scope}'


TOKENS = {
    KEEPER: token(KEEPER, "admin", "dungeon-*"),
    ADMIN: token(ADMIN, "admin"),
    WRITER: token(WRITER, "write", "world", "dungeon-*"),
    READER: token(READER, "read", "world"),
}


def config(**changes):
    return "[server]\nthreads = 2\n" + ZONES + "".join({**TOKENS, **changes}.values())


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"} if secret else {}


class Guarded(ServerTest):
    async def asyncSetUp(self):
        await super().asyncSetUp()
        self.stranger = await self.serve(config())

    async def sign_in(self, secret, zone="world", **fields):
        client = await self.connect(zone)
        await client.ok("hello", zone=None, token=secret, **fields)
        return client

    def call(self, secret, route, **fields):
        method, path = route.split()
        return self.server.fetch(method, path, json.dumps(fields) if fields else None,
                                 bearer(secret))


class Rights(Guarded):
    async def test_the_health_checks_are_open_and_the_api_is_not(self):
        for secret in None, WRONG, ADMIN[:-1], ADMIN + "x":
            for path in "/healthz", "/readyz":
                self.assertEqual(self.call(secret, "GET " + path)[0], 200)
            for path in ("/metrics /v1/actors /v1/dead-letters /v1/cluster /v1/backup /v1/zones "
                         "/v1/zones/world /v1/zones/none /v1/objects/a /v1/ws /nothing "
                         "/v1/zones/world/register").split():
                status, body = self.call(secret, "GET " + path)
                self.assertEqual((status, json.loads(body)["error"]), (401, "unauthorized"), path)
        self.assertEqual(await self.stranger.error("register", object="a"), "unauthorized")
        self.assertEqual(await self.stranger.error("hello", zone=None), "unauthorized")
        self.assertEqual(await self.stranger.error("hello", zone=None, token=WRONG), "unauthorized")
        await self.stranger.ok("hello", zone=None, token=WRITER)
        self.assertNotIn("existing", await self.stranger.ok("register", object="a"))

    async def test_an_upgrade_may_carry_the_token(self):
        client = Client(await self.open_socket(extra_headers=bearer(ADMIN)), "world")
        await client.ok("register", object="a")
        await client.ok("hello", zone=None, token=ADMIN)
        self.assertEqual(await client.error("hello", zone=None, token=READER), "bad_request")
        with self.assertRaisesRegex(websockets.InvalidHandshake, "401"):
            await self.open_socket(extra_headers=bearer(WRONG))

    async def test_each_operation_needs_its_role_and_its_zone(self):
        least = {
            READER: "lookup list zone watch unwatch",
            WRITER: "register unregister lease renew revoke reserve transfer sweep next cancel",
            ADMIN: "set_pool remove_pool suspend resume create_zone delete_zone",
        }
        outsider = await self.sign_in(KEEPER)
        for rank, secret in enumerate(least):
            client = await self.sign_in(secret)
            for needed, ops in enumerate(least.values()):
                for op in ops.split():
                    self.assertEqual(await client.error(op) == "forbidden", rank < needed, op)
                    self.assertEqual(await outsider.error(op), "forbidden", op)
                    self.assertNotEqual(await outsider.error(op, zone=None), None, op)

    async def test_force_needs_admin(self):
        writer = await self.sign_in(WRITER)
        number = (await writer.ok("register", object="a", tag="t"))["number"]
        self.assertEqual(await writer.error("unregister", number=number, force=True), "forbidden")
        self.assertEqual(await writer.error("sweep", zone="*", tag="t", force=True), "forbidden")
        route = "POST /v1/zones/world/unregister?force=true"
        self.assertEqual(self.call(WRITER, route, number=number)[0], 403)
        self.assertEqual(json.loads(self.call(ADMIN, route, number=number)[1])["released"], 1)

    async def test_a_token_sees_and_sweeps_only_its_zones(self):
        admin, keeper = await self.sign_in(ADMIN), await self.sign_in(KEEPER, None)
        for zone in "hidden", "dungeon-1":
            await admin.ok("register", zone=zone, object="in-" + zone, tag="t")
        self.assertEqual([zone["name"] for zone in (await keeper.ok("zones"))["zones"]],
                         ["dungeon-1"])
        self.assertEqual(await keeper.error("find", object="in-hidden"), "not_found")
        await keeper.ok("find", object="in-dungeon-1")
        for path in "/metrics", "/v1/actors", "/v1/zones":
            self.assertIn("hidden", self.call(ADMIN, "GET " + path)[1])
            page = self.call(KEEPER, "GET " + path)[1]
            self.assertIn("dungeon-1", page)
            self.assertNotIn("hidden", page)
        self.assertEqual((await keeper.ok("sweep", zone="*", tag="t"))["released"], 1)
        await admin.ok("lookup", zone="hidden", object="in-hidden")
        await keeper.ok("create_zone", zone="dungeon-2")

    async def test_each_page_needs_its_role(self):
        for path, allowed in {"/metrics": TOKENS, "/v1/cluster": TOKENS, "/v1/backup": [ADMIN],
                              "/v1/actors": [ADMIN, KEEPER],
                              "/v1/dead-letters": [ADMIN, KEEPER]}.items():
            for secret in TOKENS:
                self.assertEqual(self.call(secret, "HEAD " + path)[0],
                                 200 if secret in allowed else 403, path)

    async def test_a_session_belongs_to_its_token(self):
        first = await self.sign_in(WRITER, session="s")
        await self.sign_in(ADMIN, session="s")
        self.assertEqual(await self.stranger.error("hello", zone=None, session="s"), "unauthorized")
        await first.ok("zone")
        await self.sign_in(WRITER, session="s")
        self.assertEqual(await first.close_code(), 1008)

    async def test_nobody_else_is_shown_a_lease_or_a_secret(self):
        writer, admin = await self.sign_in(WRITER), await self.sign_in(ADMIN)
        await admin.ok("watch")
        lease = (await writer.ok("lease", owner="o", ttl_ms=600000))["lease"]
        number = (await writer.ok("register", object="a", lease=lease))["number"]
        shown = [await admin.ask(op, **fields) for op, fields in [
            ("zone", {}), ("list", {}), ("lookup", {"object": "a"}), ("lease", {"owner": "o"}),
            ("register", {"object": "a"}), ("register", {"object": "b", "number": number}),
            ("unregister", {"object": "a"}), ("hello", {"zone": None, "token": WRONG})]]
        await until(lambda: len(admin.events) == 2)
        for path in "/metrics /v1/actors /v1/dead-letters /v1/zones /v1/objects/a".split():
            shown.append(self.call(ADMIN, "GET " + path))
        await self.server.reload(config() + TOKENS[WRITER])
        await self.server.reload(config())
        for secret in str(lease), WRONG, *TOKENS:
            self.assertNotIn(secret, str(shown) + str(admin.events) + self.server.log())

    async def test_any_host_is_accepted_but_no_foreign_origin(self):
        headers = {**bearer(READER), "Host": "numbers.example"}
        self.assertEqual(self.server.fetch("GET", "/v1/zones", None, headers)[0], 200)
        headers["Origin"] = "https://other.example"
        self.assertEqual(self.server.fetch("GET", "/v1/zones", None, headers)[0], 403)

    async def test_backup_takes_its_token_from_the_variable_or_the_configuration(self):
        command = ["backup", self.folder / "backup", "--listen", f"127.0.0.1:{self.server.port}"]
        self.assertIn("Set NUMBERHUB_TOKEN", run(*command).stderr)
        self.assertIn("for all zones",
                      run(*command, env={**os.environ, "NUMBERHUB_TOKEN": KEEPER}).stderr)
        self.assertFalse((self.folder / "backup").exists())
        self.assertEqual(run(*command, env={**os.environ, "NUMBERHUB_TOKEN": ADMIN}).returncode, 0)
        self.assertEqual(run(*command, "--config", self.server.config).returncode, 0)


class Reloading(Guarded):
    async def test_a_token_that_is_removed_or_reduced_loses_its_connections(self):
        bystander = await self.sign_in(ADMIN)
        await bystander.ok("register", object="first", pool="one")
        for less in "", token(WRITER, "read"), token(WRITER, "admin", "world", "dungeon-1"):
            await self.server.reload(config())
            clients = [await self.sign_in(WRITER) for _ in range(2)]
            waiting = await clients[0].send("register", object="b", pool="one", wait_ms=60000)
            await clients[0].ok("watch")
            self.assertIn("reloaded", await self.server.reload(config(**{WRITER: less})))
            self.assertEqual([await client.close_code() for client in clients], [1008, 1008])
            self.assertIsNone(await waiting)
            self.assertEqual(self.call(WRITER, "GET /v1/zones")[0], 200 if less else 401)
        await bystander.ok("unregister", object="first")
        self.assertEqual(await bystander.holdings(), {})

    async def test_a_token_that_gains_rights_has_them_at_once(self):
        reader = await self.sign_in(READER)
        await self.server.reload(config(**{READER: token(READER, "write", "w*", "hidden")}))
        await reader.ok("register", zone="hidden", object="a")

    async def test_a_secret_file_is_read_again(self):
        text = config(file='[[tokens]]\nsecret_file = "secret"\n')
        for secret in "the first of two secrets", "the second of two secrets":
            (self.folder / "secret").write_text(secret + "\n")
            await self.server.reload(text)
            self.assertEqual(self.call(secret, "GET /v1/zones")[0], 200)
        self.assertEqual(self.call("the first of two secrets", "GET /v1/zones")[0], 401)

    async def test_a_refused_layout_does_not_keep_a_removed_token_in_force(self):
        writer = await self.sign_in(WRITER)
        await writer.ok("register", zone="dungeon-1", object="a", number=500)
        shrunk = config(**{WRITER: ""}).replace("[zones.dungeon-1]", "[zones.dungeon-1]\nmax = 9")
        self.assertIn("reload refused", await self.server.reload(shrunk))
        self.assertEqual(await writer.close_code(), 1008)

    async def test_the_first_token_closes_the_connections_that_needed_none(self):
        await self.server.reload(ZONES)
        self.assertEqual(await self.stranger.close_code(), 1008)
        anyone = await self.connect()
        await anyone.ok("watch")
        await self.server.reload(config())
        self.assertEqual(await anyone.close_code(), 1008)
        self.assertEqual(self.call(None, "GET /v1/zones")[0], 401)


class Listening(ServerTest):
    async def test_beyond_loopback_the_last_token_cannot_be_removed(self):
        # The server does not know this for loopback, yet it is, so the test opens no port outward.
        outside = '[server]\nlisten = "127.1:0"\nplaintext = true\n'
        arguments = ["serve", "--config", self.server.config, "--data", self.server.data]
        self.server.config.write_text(outside)
        self.assertIn("no [[tokens]]", run(*arguments).stderr)
        self.server.config.write_text(outside + TOKENS[ADMIN])
        run("init", "--data", self.server.data)
        self.server.launch(arguments)
        self.server.port = int((await self.server.logs(r"listening on 127\.1:(\d+)\n"))[1])
        for text in outside, "":
            self.assertRegex(await self.server.reload(text), "refused.*not a loopback address")
        self.assertEqual(self.server.fetch("GET", "/v1/zones")[0], 401)
