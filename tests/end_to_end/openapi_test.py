"""/openapi.json: a standard validator accepts it, and real requests and replies fit it."""

import json
import re
import subprocess

import jsonschema

from harness import PATIENCE, ServerTest

TOKEN = "admin-0123456789abcdef"
CONFIG = f'[zones.world]\n[[tokens]]\nsecret = "{TOKEN}"\nrole = "admin"\n'
VALIDATE = """
use JSON::Validator::Schema::OpenAPIv3;
my @errors = @{JSON::Validator::Schema::OpenAPIv3->new($ARGV[0])->errors};
print "$_\\n" for @errors;
exit(@errors ? 1 : 0);
"""
LAYOUT = {
    "min": 1, "max": 999, "restricted": [[900, 909]], "cooldown_ms": 60000,
    "pools": {"one": {"ranges": [[1, 1]], "when_cooling": "refuse"},
              "bats": {"ranges": [[2, 99]], "selector": "lowest", "fallback": "generic",
                       "max_per_owner": 50, "cooldown_ms": 0}},
    "groups": {"all": {"pools": ["one", "bats"], "routing": "most-free"}},
    "sequences": {"item": {"start": 5, "max": 99}},
}


def closed(part):
    """The document leaves room for new fields. Here, one that it does not name is a fault."""
    if isinstance(part, list):
        return [closed(member) for member in part]
    if not isinstance(part, dict):
        return part
    made = {key: closed(value) for key, value in part.items()}
    return {"additionalProperties": False, **made} if "properties" in made else made


class OpenApi(ServerTest):
    async def asyncSetUp(self):
        await super().asyncSetUp()
        await self.serve(CONFIG)
        status, self.text = self.server.fetch("GET", "/openapi.json")
        self.assertEqual(status, 200)
        self.document = closed(json.loads(self.text))
        self.resolver = jsonschema.RefResolver.from_schema(self.document)
        self.routes = {route["operationId"]: (method.upper(), path, route)
                       for path, methods in self.document["paths"].items()
                       for method, route in methods.items()}
        self.succeeded = set()

    def check(self, value, described):
        schema = described["content"]["application/json"]["schema"]
        jsonschema.Draft4Validator(schema, resolver=self.resolver).validate(value)

    def call(self, name, expected=200, token=TOKEN, **fields):
        """Makes the request as the document says to, and checks both it and its reply."""
        method, path, route = self.routes[name]
        query = []
        for parameter in route.get("parameters", []):
            if (key := parameter["name"]) in fields:
                value = str(fields.pop(key)).lower()
                path = path.replace(f"{{{key}}}", value)
                query += [f"{key}={value}"] if parameter["in"] == "query" else []
        if fields:
            self.check(fields, route["requestBody"])
        status, body = self.server.fetch(method, path + "?" + "&".join(query), json.dumps(fields),
                                         {"Authorization": f"Bearer {token}"})
        self.assertEqual(status, expected, body)
        response = route["responses"][str(status)]
        reply = json.loads(body)
        if status == 200:
            self.succeeded.add(name)
        else:
            response = self.resolver.resolve(response["$ref"])[1]
            self.assertIn(f"`{reply['error']}`", response["description"])
        self.check(reply, response)
        return reply

    def validate(self, text):
        (file := self.folder / "openapi.json").write_text(text)
        return subprocess.run(["/usr/bin/perl", "-e", VALIDATE, file], text=True, timeout=PATIENCE,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def test_a_standard_validator_accepts_it_and_rejects_a_spoilt_copy(self):
        verdict = self.validate(self.text)
        self.assertEqual(verdict.returncode, 0, verdict.stdout)
        self.assertEqual(self.validate(self.text.replace('"query"', '"air"')).returncode, 1)
        for _, path, route in self.routes.values():
            named = {one["name"] for one in route.get("parameters", []) if one["in"] == "path"}
            self.assertEqual(named, set(re.findall(r"{(\w+)}", path)))

    def test_every_route_answers_as_described(self):
        def call(name, expected=200, **fields):
            return self.call(name, expected, zone="cave", **fields)
        call("create_zone", **LAYOUT)
        call("set_pool", pool="rats", ranges=[[100, 199]])
        for name in "suspend", "resume", "remove_pool":
            call(name, pool="rats")
        call("resume_all", force=True)
        lease = call("lease", owner="host", ttl_ms=600000)["lease"]
        call("lease", owner="heir", ttl_ms=600000, takeover="keep")
        call("renew", lease=lease)
        for _ in "first", "repeat":
            call("register", object="a", pool="one", lease=lease, tag="t", hash_key="h", wait_ms=1)
        call("register", objects=["b", {"object": "c", "pool": "bats", "number": 7}], lease=lease)
        call("reserve", lease=lease, count=2, pool="bats")
        call("transfer", lease=lease, objects=["b"], to="heir")
        call("lookup", object="a")
        call("lookup_by_number", number=500)
        self.assertIn("cursor", call("list", limit=4, older_than_ms=0))
        call("next", sequence="item", count=2)
        call("zone")
        self.call("find", object="a")
        for name in "zones", "health", "readiness", "actors", "dead_letters", "cluster":
            self.call(name)
        self.assertIn("conflicts", call("register", 409, objects=[{"object": "d", "number": 7}]))
        self.assertIn("since", call("unregister", 409, objects=["a"], lease=lease, if_seq=0))
        call("unregister", object="a", lease=lease)
        self.assertIn("retry_after_ms", call("register", 409, object="d", pool="one"))
        call("sweep", tag="t", keep=["b"], dry_run=True)
        self.call("sweep", zone="*", tag="t")
        call("revoke", lease=lease)
        call("renew", 410, lease=lease)
        call("lookup", 404, object="a")
        call("lookup_by_number", 400, number=900)
        call("list", 413, limit=10 ** 6)
        call("zone", 401, token="none")
        call("delete_zone", force=True)
        # Those two are not JSON.
        self.assertEqual(set(self.routes) - self.succeeded, {"metrics", "backup"})
