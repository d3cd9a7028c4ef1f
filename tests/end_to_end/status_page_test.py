"""The status page, in a real browser."""

import http.client
import signal
import unittest

from browser import Browser
from cluster_harness import ClusterTest
from harness import PATIENCE, ServerTest, until

CONFIG = """
[zones.calm]
[zones.world]
max = 1024
cooldown_ms = 600000
pools.ammo = { ranges = [[1, 10]] }
"""
READER = "reader-é-0123456789abcdef"
HOSTILE = ["<img src=x onerror=\"document.title='owned'\">", "</td><script>alert(1)</script>",
           "..", "a/b?c#d%2F&zone=calm", "__proto__", "\u202egnp.exe  '\"\\", "🙂" * 64]


def setUpModule():
    global page
    page = Browser()
    unittest.addModuleCleanup(page.driver.quit)


class StatusPage(ServerTest):
    def setUp(self):
        page.driver.get("about:blank")
        page.errors()

    def search(self, text):
        page.enter("sought", text)
        page.until(lambda: text == page.run("return document.querySelector('h1 bdi')?.textContent"))

    async def test_it_tells_which_pool_fills_who_holds_it_and_since_when(self):
        client = await self.serve(CONFIG)
        lease = (await client.ok("lease", owner="host", ttl_ms=600000))["lease"]
        await client.ok("register", object="first", pool="ammo", number=9, lease=lease, tag="t")
        await client.ok("register", objects=["a", "b", "c"], pool="ammo")
        await client.ok("reserve", count=2, pool="ammo", lease=lease)
        await client.ok("unregister", object="a")
        await client.ok("register", object="elsewhere", number=1024)
        page.open(self.server.port)
        self.assertEqual([row[:5] for row in page.rows()], [
            ["world", "ammo", "", "60%", "4"], ["calm", "generic", "", "0%", "65,535"]])
        page.follow("ammo")
        page.shows("Owners in ammo")
        self.assertEqual(page.rows()[0][:7], ["ammo", "", "60%", "3", "2", "1", "4"])
        self.assertCountEqual([row[:2] for row in page.rows(".owners")],
                              [["host", "3"], ["no lease", "2"]])
        self.assertEqual(page.rows(".oldest")[0][:4], ["9", "first", "host", "t"])

        await client.ok("register", objects=["d", "e", "f"], pool="ammo")
        page.shows("90%")
        page.shows("/min, full in")
        page.follow("world")
        page.shows("Held numbers\n")
        cells = page.run("return [...document.querySelectorAll('.map > div')].map(c => c.title)")
        self.assertEqual(cells[-2:],
                         ["1021 to 1022: 0 held", "1023 to 1024: 1 held in generic"])
        self.search("9")
        self.assertEqual(page.rows()[0][:5], ["world", "9", "registered", "ammo", "first"])
        page.follow("Actors")
        page.shows("Mailbox")
        names = [row[0] for row in page.rows()]
        self.assertLess(names.index("zones"), names.index("world"))
        page.follow("Nodes")
        page.shows("This server runs alone.")
        self.assertEqual(page.errors(), [])

    async def test_keys_tags_and_owners_stay_text(self):
        client = await self.serve(CONFIG)
        for text in HOSTILE:
            lease = (await client.ok("lease", owner=text, ttl_ms=600000))["lease"]
            await client.ok("register", object=text, tag=text, lease=lease)
        page.open(self.server.port, "zone=world")
        self.assertEqual([row[1:4] for row in page.rows(".oldest")], [[t] * 3 for t in HOSTILE])
        self.assertCountEqual([row[0] for row in page.rows(".owners")], HOSTILE)
        self.assertEqual(page.run("return document.querySelectorAll('bdi *, img').length"), 0)
        for text in HOSTILE:
            self.search(text)
            self.assertEqual(page.rows()[0][4:7], [text] * 3)
        self.assertEqual((page.driver.title, page.errors()), ("numberhub", []))

    async def test_of_a_thousand_zones_the_fullest_comes_first(self):
        client = await self.serve("".join(f"[zones.z{n}]\nmax = 10\n" for n in range(1000)))
        await client.ok("register", zone="z777", objects=["a", "b"])
        page.open(self.server.port)
        self.assertEqual((page.rows()[0][0], len(page.rows())), ("z777", 100))
        page.follow("Show all 1,000")
        page.until(lambda: len(page.rows()) == 1000)
        self.search("2")
        self.assertEqual([row[:5] for row in page.rows()],
                         [["z777", "2", "registered", "generic", "b"]])
        self.assertEqual(page.errors(), [])

    async def test_it_says_when_it_has_read_only_part_of_a_zone(self):
        client = await self.serve("[zones.world]\nmax = 200000\n")
        lease = (await client.ok("lease", owner="host", ttl_ms=600000))["lease"]
        await client.all_ok([("reserve", {"lease": lease, "count": 10000})] * 11)
        page.open(self.server.port, "zone=world")
        page.shows("only the lowest 100,000 held numbers")

    async def test_it_asks_for_a_token_and_shows_only_what_that_may_see(self):
        await self.serve(CONFIG + f'[[tokens]]\nsecret = "{READER}"\nzones = ["world"]\n')
        page.open(self.server.port)
        for guess in "a guess, and a wrong one", "too long " * 40:
            page.enter("token", guess)
            page.shows("The server does not know that token.")
            page.driver.refresh()
            page.shows("The server does not know that token.")
        page.enter("token", READER)
        self.assertEqual([row[0] for row in page.rows()], ["world"])
        page.driver.refresh()
        page.follow("Actors")
        page.shows("needs a token with the role admin")
        page.follow("Zones")
        page.shows("Fullest pool")
        await self.server.reload(CONFIG + '[[tokens]]\nsecret = "another-0123456789"\n')
        page.shows("This server needs a token.")
        self.assertNotIn("world", page.text())

    async def test_it_tells_of_a_dead_server_and_goes_on_when_that_is_back(self):
        await self.serve(CONFIG)
        page.open(self.server.port)
        page.rows()
        await self.server.stop(signal.SIGKILL)
        page.shows("Cannot update")
        await self.server.start(["serve", "--data", self.server.data,
                                 "--listen", f"127.0.0.1:{self.server.port}"])
        page.until(lambda: "Cannot update" not in page.text())

    async def test_its_policy_allows_nothing_from_elsewhere(self):
        await self.serve(CONFIG)
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request("GET", "/?from=bookmark")
        policy = connection.getresponse().headers["Content-Security-Policy"]
        self.assertIn("default-src 'none'", policy)
        self.assertEqual({source for rule in policy.split(";") for source in rule.split()[1:]},
                         {"'none'", "'self'", "'script'"})
        self.assertEqual(self.server.fetch("POST", "/")[0], 405)
        self.assertEqual(self.server.fetch("GET", "/status/none.js")[0], 404)


class InACluster(ClusterTest):
    async def test_a_zone_on_another_node_links_to_its_page(self):
        here, there = nodes = [self.add_node(name) for name in "ab"]
        for node in nodes:
            await node.start()
        zone = next(zone for zone, home in (await self.settled(nodes)).items() if home == "b")
        there.rest("POST", f"/v1/zones/{zone}/register", object="far")
        await until(lambda: here.metrics().get("numberhub_ownerless_zones") == 0)
        page.open(here.port, "view=nodes")
        self.assertCountEqual([row[:3] for row in page.rows()], [
            ["a (this one)", here.address, "serving"], ["b", there.address, "serving"]])
        page.open(here.port, f"zone={zone}")
        page.shows(f"This zone is on {there.address}")
        page.open(here.port, "find=far")
        self.assertEqual(page.rows()[0][0], zone)
        page.follow("Zones")
        page.shows("Fullest pool")
        page.follow(zone)
        self.assertEqual(page.rows(".oldest")[0][1], "far")
        self.assertEqual(page.driver.current_url, f"http://{there.address}/#zone={zone}")
