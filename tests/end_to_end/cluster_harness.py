"""Nodes on one database, a wire to it that can be cut, and load whose history is checked."""

import asyncio
import itertools
import signal
import time

import websockets

from harness import PATIENCE, Client, Server, ServerTest, until
from postgres import Postgres, free_port, url_of

ZONES = [f"z{index}" for index in range(12)]
CONFIG = "[templates.small]\nmax = 5000\ncooldown_ms = 0\n" + "".join(
    f'[zones.{zone}]\ntemplate = "small"\n' for zone in ZONES)


class Wire:
    """Carries a node's connections to the database."""

    def __init__(self, port):
        self.target = port
        self.flowing = asyncio.Event()
        self.flowing.set()
        # What happens to the next statement that holds this text: "lose reply" or "stall".
        self.trap = None
        self.writers = []

    async def open(self):
        self.listener = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        self.url = url_of(self.listener.sockets[0].getsockname()[1])

    def close(self):
        self.listener.close()
        for writer in self.writers:
            writer.transport.abort()

    async def _carry(self, reader, writer):
        self.writers.append(writer)
        await self.flowing.wait()
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
        self.writers.append(far_writer)
        await asyncio.gather(self._pump(reader, far_writer, writer),
                             self._pump(far_reader, writer, None), return_exceptions=True)

    async def _pump(self, reader, writer, node):
        try:
            while data := await reader.read(1 << 16):
                await self.flowing.wait()
                if node and self.trap and self.trap[0] in data:
                    (_, effect), self.trap = self.trap, None
                    if effect == "lose reply":
                        node.transport.abort()
                    else:
                        # Without its last message, Sync, the statement runs and keeps its locks.
                        self.flowing.clear()
                        writer.write(data[:-5])
                        await self.flowing.wait()
                        data = data[-5:]
                writer.write(data)
                await writer.drain()
        finally:
            writer.close()


class Node(Server):
    def __init__(self, folder, name, url):
        (folder / name).mkdir()
        super().__init__(folder / name)
        self.name, self.url, self.port = name, url, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.config.write_text(CONFIG)

    def arguments(self):
        return ["serve", "--listen", self.address, "--config", self.config, "--threads", "2",
                "--postgres", self.url, "--node", self.name]


class Player:
    """Registers and unregisters in one zone, follows it from node to node, and repeats what had no
    answer."""

    def __init__(self, zone, addresses):
        self.zone, self.addresses = zone, itertools.cycle(addresses)
        self.client, self.address = None, next(self.addresses)
        self.held, self.seq = {}, 0
        # A register that had no answer may have been applied, and its repeat is a change too.
        self.unanswered_registers = 0
        self.longest_wait = 0
        self.is_done = False
        self.task = asyncio.create_task(self._play())

    async def ask(self, op, **fields):
        start = time.monotonic()
        while time.monotonic() < start + PATIENCE:
            reply = None
            try:
                self.client = self.client or Client(await websockets.connect(
                    f"ws://{self.address}/v1/ws", open_timeout=0.3, close_timeout=0,
                    ping_interval=None), self.zone)
                reply = await asyncio.wait_for(
                    asyncio.shield(await self.client.send(op, **fields)), 0.3)
            except (OSError, asyncio.TimeoutError, websockets.WebSocketException):
                pass
            if reply and reply["ok"]:
                self.longest_wait = max(self.longest_wait, time.monotonic() - start)
                return reply
            assert not reply or reply["error"] in ("moved", "unavailable"), reply
            self.unanswered_registers += op == "register" and "address" not in (reply or {})
            self.hang_up()
            self.address = (reply or {}).get("address") or next(self.addresses)
            await asyncio.sleep(0.01)
        raise AssertionError(f"zone {self.zone} never answered")

    def hang_up(self):
        if self.client:
            self.client.socket.transport.abort()
        self.client = None

    async def _play(self):
        for turn in itertools.count():
            if self.is_done:
                return
            if turn % 3 == 2:
                name = next(iter(self.held))
                reply = await self.ask("unregister", object=name, if_seq=self.seq)
                del self.held[name]
            else:
                reply = await self.ask("register", object=f"{self.zone}-{turn}")
                assert reply["number"] not in self.held.values(), "a number was given twice"
                self.held[f"{self.zone}-{turn}"] = reply["number"]
            # It is the zone's only writer, so a lost or doubled change would show here.
            repeats = reply["seq"] - self.seq - 1
            assert 0 <= repeats <= self.unanswered_registers, (reply, self.seq)
            assert repeats > 0 or not reply.get("existing"), (reply, self.seq)
            self.unanswered_registers -= repeats
            self.seq = reply["seq"]
            await asyncio.sleep(0.01)

    async def finish(self):
        self.is_done = True
        await self.task
        entries = (await self.ask("list", limit=10000))["entries"]
        assert {entry["object"]: entry["number"] for entry in entries} == self.held
        self.hang_up()


class ClusterTest(ServerTest):
    async def asyncSetUp(self):
        await super().asyncSetUp()
        self.database = self.add_database().start()
        self.nodes, self.players = [], []
        self.addAsyncCleanup(self._end_nodes)

    def add_database(self, **options):
        database = Postgres(**options)
        self.addCleanup(database.remove)
        return database

    async def add_wire(self):
        wire = Wire(self.database.port)
        await wire.open()
        self.addCleanup(wire.close)
        return wire

    def add_node(self, name, url=None):
        self.nodes.append(Node(self.folder, name, url or self.database.url))
        return self.nodes[-1]

    async def start_cluster(self, *urls):
        """Starts three nodes at once, on an empty database."""
        nodes = [self.add_node(name, url) for name, url in itertools.zip_longest("abc", urls)]
        await asyncio.gather(*(node.start() for node in nodes))
        await self.settled(nodes)
        return nodes

    async def settled(self, nodes):
        """Waits until these nodes share the zones, and returns each zone's node."""
        async def look():
            first = await asyncio.to_thread(nodes[0].rest, "GET", "/v1/cluster")
            await asyncio.sleep(0.5)
            view = await asyncio.to_thread(nodes[0].rest, "GET", "/v1/cluster")
            serving = {node["name"] for node in view.get("nodes", []) if node["serving"]}
            if (view == first and serving == {node.name for node in nodes}
                    and not view["ownerless_zones"] and all(n["zones"] for n in view["nodes"])):
                return {zone: node["name"] for node in view["nodes"] for zone in node["zones"]}
        return await until(look)

    async def client_of(self, node, zone):
        socket = await websockets.connect(f"ws://{node.address}/v1/ws", ping_interval=None)
        self.addCleanup(socket.transport.abort)
        return Client(socket, zone)

    async def start_load(self, zones=ZONES):
        self.players = [Player(zone, [node.address for node in self.nodes]) for zone in zones]
        await self.all_zones_serve()

    async def all_zones_serve(self, after=None):
        """Waits for three more changes in each zone, and tells how long the slowest waited."""
        goals = [(player, player.seq + 3) for player in self.players]
        await until(lambda: all(player.task.result() if player.task.done() else player.seq >= goal
                                for player, goal in goals))
        if after:
            print(f"after {after}, a request waited at most "
                  f"{max(player.longest_wait for player in self.players):.3f} s")
        for player in self.players:
            player.longest_wait = 0

    async def finish_load(self):
        await asyncio.gather(*(player.finish() for player in self.players))

    async def _end_nodes(self):
        for player in self.players:
            player.task.cancel()
        # Not poll(), so that a node which has died unseen fails its stop.
        running = [node for node in self.nodes if node.process and node.process.returncode is None]
        try:
            for node in running:
                node.process.send_signal(signal.SIGCONT)
            await asyncio.gather(*(node.stop() for node in running))
        finally:
            for node in filter(lambda node: node.process, self.nodes):
                node.process.kill()
                node.process.wait()
                print(f"-- {node.name}\n{node.log()[-2000:]}", end="")
