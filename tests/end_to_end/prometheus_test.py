"""What packaging/prometheus ships, against promtool and a real Prometheus."""

import json
import math
import re
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request

from harness import PATIENCE, ROOT, ServerTest, until
from postgres import free_port

SHIPPED = ROOT / "packaging/prometheus"
CONFIG = """
[zones.world]
cooldown_ms = 0
pools.one = { ranges = [[1, 1]] }
sequences.item = {}
"""


def dashboard_queries():
    dashboard = json.loads((SHIPPED / "grafana-dashboard.json").read_text())
    return [target["expr"].replace("$zone", ".*").replace("$__rate_interval", "1m")
            for panel in dashboard["panels"] for target in panel["targets"]]


class Prometheus(ServerTest):
    def promtool(self, *arguments, **options):
        done = subprocess.run(["promtool", *arguments], cwd=SHIPPED, text=True, timeout=PATIENCE,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def start_prometheus(self):
        """With the shipped files, but for the server's port and a quicker pace."""
        shutil.copy(SHIPPED / "alerts.yml", self.folder)
        config = self.folder / "prometheus.yml"
        config.write_text((SHIPPED / config.name).read_text().replace("15s", "1s")
                          .replace(":7400", f":{self.server.port}"))
        self.address = f"127.0.0.1:{free_port()}"
        self.prometheus = subprocess.Popen([
            "prometheus", f"--config.file={config}", f"--storage.tsdb.path={self.folder}/series",
            f"--web.listen-address={self.address}", "--log.level=error"], cwd=self.folder)
        self.addCleanup(self.prometheus.wait)
        self.addCleanup(self.prometheus.kill)

    def values(self, query):
        self.assertIsNone(self.prometheus.poll())
        url = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
        try:
            with urllib.request.urlopen(url, timeout=PATIENCE) as response:
                values = [float(one["value"][1]) for one in json.load(response)["data"]["result"]]
        except urllib.error.URLError as error:
            # It is still starting.
            self.assertEqual(getattr(error, "code", 503), 503, query)
            return []
        return [value for value in values if math.isfinite(value)]

    def test_each_alert_fires_when_it_should_and_not_before(self):
        self.promtool("check", "config", "prometheus.yml")
        self.promtool("test", "rules", "alerts_test.yml")
        tests = (SHIPPED / "alerts_test.yml").read_text()
        self.assertEqual(set(re.findall(r"- alertname: (\w+)", tests)),
                         set(re.findall(r"- alert: (\w+)", (SHIPPED / "alerts.yml").read_text())))

    async def test_promtool_finds_no_fault_and_the_alerts_name_real_metrics(self):
        await (await self.serve(CONFIG)).ok("register", object="a")

        def whole_scrape():
            # A busy machine can make a scrape leave this series out.
            page = self.server.fetch("GET", "/metrics")[1]
            return "ownerless_zones" in page and page
        text = await until(whole_scrape)
        self.assertEqual(self.promtool("check", "metrics", input=text), "")
        for name in re.findall(r"numberhub_\w+", (SHIPPED / "alerts.yml").read_text()):
            self.assertRegex(text, rf"\n{name}[ {{]")

    async def test_prometheus_scrapes_raises_an_alert_and_fills_the_dashboard(self):
        client = await self.serve(CONFIG)
        await client.ok("register", object="only", pool="one")
        self.start_prometheus()
        alert = 'ALERTS{alertname="NumberhubPoolExhausted",alertstate="firing",pool="one"}'
        empty = [alert, *dashboard_queries()]

        async def all_have_data():
            self.assertEqual(await client.error("register", object="x", pool="one"), "exhausted")
            await client.ok("next", sequence="item")
            while empty and self.values(empty[-1]):
                empty.pop()
            return not empty
        try:
            await until(all_have_data)
        finally:
            self.assertEqual(empty[-1:], [], "this query has no data")
        self.assertEqual(self.values('numberhub_pool_numbers{pool="one",state="registered"}'), [1])
