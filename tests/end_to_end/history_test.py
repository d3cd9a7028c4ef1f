"""Many connections at once must look like one queue of requests."""

import asyncio
import collections
import itertools
import random

from harness import ServerTest, until

SIZE = 24
NUMBERS = range(1, SIZE + 1)


def random_request(chance, fresh_keys, seen_seq):
    key, number = f"shared-{chance.randrange(SIZE)}", chance.choice(NUMBERS)
    return chance.choice([
        ("register", {"object": key}),
        ("register", {"object": key, "number": number}),
        ("register", {"objects": [next(fresh_keys), next(fresh_keys)]}),
        ("unregister", {"object": key}),
        ("unregister", {"number": number, "if_seq": seen_seq}),
        ("unregister", {"number": number, "if_seq": seen_seq}),
        ("lookup", {"object": key})])


def is_change(op, reply):
    return op == "register" or reply.get("released", 0) > 0


class State:
    """What a zone holds at one seq: `holders` gives each number's object and `since`."""

    def __init__(self, holders):
        self.holders = holders
        self.numbers = {key: number for number, (key, _) in holders.items()}

    def errors(self, op, fields):
        """The errors that would be right for a request."""
        held, named = self.numbers.get(fields.get("object")), fields.get("number")
        if op == "lookup":
            return set() if held else {"not_found"}
        if op == "unregister":
            is_newer = named in self.holders and self.holders[named][1] > fields["if_seq"]
            return {"stale"} if is_newer else set()
        if held:
            return set() if named in (None, held) else {"already_registered"}
        if named:
            return {"number_taken"} if named in self.holders else set()
        wanted = len(fields["objects"]) if "objects" in fields else 1
        return {"exhausted"} if len(self.holders) + wanted > SIZE else set()

    def after(self, op, fields, reply):
        assert not self.errors(op, fields), (op, fields, reply)
        holders = dict(self.holders)
        if op == "unregister":
            del holders[fields.get("number") or self.numbers[fields["object"]]]
            return State(holders)
        if reply.get("existing"):
            holders[self.numbers[fields["object"]]] = (fields["object"], reply["seq"])
            assert reply["number"] == self.numbers[fields["object"]], (fields, reply)
            return State(holders)
        for key, number in zip(fields.get("objects") or [fields["object"]],
                               reply.get("numbers") or [reply["number"]], strict=True):
            assert key not in self.numbers and number not in holders, (fields, reply)
            assert number in NUMBERS and number == fields.get("number", number), (fields, reply)
            holders[number] = (key, reply["seq"])
        return State(holders)

    def explains(self, op, fields, reply):
        """Whether a request that changed nothing could get this reply here."""
        if errors := self.errors(op, fields):
            return reply.get("error") in errors
        held = self.numbers.get(fields.get("object"))
        if op == "unregister":
            return reply["ok"] and not held and fields.get("number") not in self.holders
        return reply["ok"] and reply["number"] == held


class HistoryTest(ServerTest):
    async def over_websocket(self, zone, name):
        client, chance, calls = await self.connect(zone), random.Random(name), []
        fresh_keys = (f"{name}-{index}" for index in itertools.count())
        seen_seq = 0
        while len(calls) < 1000:
            requests = [random_request(chance, fresh_keys, seen_seq)
                        for _ in range(chance.choice([1, 4, 32]))]
            futures = [await client.send(op, **fields) for op, fields in requests]
            for (op, fields), future in zip(requests, futures):
                calls.append((op, fields, await future))
                seen_seq = calls[-1][2].get("seq", seen_seq)
        return calls

    def over_rest(self, zone):
        chance, calls, seen_seq = random.Random(zone), [], 0
        fresh_keys = (f"rest-{index}" for index in itertools.count())
        for _ in range(150):
            op, fields = random_request(chance, fresh_keys, seen_seq)
            if op == "lookup":
                reply = self.server.rest("GET", f"/v1/zones/{zone}/objects/{fields['object']}")
            else:
                reply = self.server.rest("POST", f"/v1/zones/{zone}/{op}", **fields)
            calls.append((op, fields, reply))
            seen_seq = reply.get("seq", seen_seq)
        return calls

    def replay(self, connections):
        """Returns the state at each seq."""
        changes = sorted((call for calls in connections for call in calls
                          if call[2]["ok"] and is_change(call[0], call[2])),
                         key=lambda call: call[2]["seq"])
        self.assertEqual([reply["seq"] for _, _, reply in changes],
                         list(range(1, len(changes) + 1)))
        states = [State({})]
        for change in changes:
            states.append(states[-1].after(*change))
        return states

    def check_connection(self, calls, states):
        """A refusal has no seq, so it takes the earliest state that the order sent allows."""
        seq = 0
        for op, fields, reply in calls:
            if not reply["ok"]:
                seq = next((at for at in range(seq, len(states))
                            if states[at].explains(op, fields, reply)), None)
                self.assertIsNotNone(seq, (op, fields, reply))
            elif is_change(op, reply):
                self.assertGreater(reply["seq"], seq)
            else:
                self.assertGreaterEqual(reply["seq"], seq)
                self.assertTrue(states[reply["seq"]].explains(op, fields, reply), (fields, reply))
            seq = reply.get("seq", seq)

    async def check_zone(self, zone):
        watcher = await self.connect(zone)
        await watcher.ok("watch")
        connections = await asyncio.gather(
            asyncio.to_thread(self.over_rest, zone),
            *(self.over_websocket(zone, f"{zone}-{index}") for index in range(6)))

        states = self.replay(connections)
        for calls in connections:
            self.check_connection(calls, states)
        outcomes = collections.Counter(reply.get("error") for calls in connections
                                       for _, _, reply in calls)
        self.assertLessEqual({None, "exhausted", "number_taken", "stale"}, set(outcomes))
        self.assertEqual(await watcher.holdings(), states[-1].numbers)
        await until(lambda: len(watcher.events) >= len(states) - 1)
        self.assertEqual(
            [(event["seq"], set(event["numbers"])) for event in watcher.events],
            [(seq, {number for number, _ in
                    states[seq].holders.items() ^ states[seq - 1].holders.items()})
             for seq in range(1, len(states))])

    async def test_concurrent_replies_form_one_gapless_history_that_the_model_accepts(self):
        selectors = ["next-free", "random", "shuffled"]
        await self.serve("server.threads = 3\n" + "".join(
            f"[zones.{name}]\nmax = {SIZE}\ncooldown_ms = 0\npools.generic.selector = '{name}'\n"
            for name in selectors))
        await asyncio.gather(*map(self.check_zone, selectors))
