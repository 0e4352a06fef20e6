"""The parts that measure the server. c/resp-load.c explains the commands' placeholders."""

import contextlib
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace

import build
import chart
import report
from race import Load, Server, Standings, started

OURS = "ours"  # aeloop, unless --server names another
PEERS = {"Redis 8.8": "redis8", "Valkey 9.1": "valkey9"}
CONNECTIONS = 50
PIPELINE = 16
ROUND_SECONDS = 0.2
KEYS = 1_000_000
VALUE_BYTES = 64
VALUE = "x" * VALUE_BYTES


@dataclass(frozen=True)
class Command:
    template: str
    reply_prefix: str
    connections: int = CONNECTIONS

    @property
    def name(self) -> str:
        return self.template.split()[0]

    def load(self, server: Server, pipeline: int) -> Load:
        return Load(server, "resp-load", self.connections, pipeline, self.reply_prefix, *self.template.split())

    def send(self, server: Server, requests: int) -> None:
        with self.load(server, min(PIPELINE, requests)) as load:
            load.run(requests=requests)


@contextlib.contextmanager
def redis_servers(commands: dict[str, list[object]], *, is_replica: bool = False) -> Iterator[list[Server]]:
    with contextlib.ExitStack() as stack:
        flags = ["--port", "{port}", "--bind", "127.0.0.1", "--save", "", "--dir"]
        # Not in /tmp, which may be in memory.
        folders = {name: stack.enter_context(tempfile.TemporaryDirectory(dir=build.TARGET)) for name in commands}
        whole = {name: [*commands[name], *flags, folders[name]] for name in commands}
        yield stack.enter_context(started(whole, is_replica=is_replica))


def contenders(options: Namespace, *flags: str) -> dict[str, list[object]]:
    programs = {OURS: options.server} | {name: build.peer(folder) for name, folder in PEERS.items()}
    return {name: [*program, *flags] for name, program in programs.items()}


def judge(standings: Standings, least: float) -> None:
    rival = standings.fastest([*PEERS])
    standings.print(rival)
    report.ratio_target(f"{OURS} over {rival}", standings.ratio(OURS, rival), least)
    chart.add(standings.title, standings.ratio(OURS, rival))


def timed(options: Namespace, title: str, command: Command, pipeline: int, servers: list[Server]) -> Standings:
    with contextlib.ExitStack() as stack:
        loads = [stack.enter_context(command.load(server, pipeline)) for server in servers]
        report.progress(f"{title}: warming")
        for load in loads:
            load.run(seconds=ROUND_SECONDS)
        servers[0].warm(lambda: loads[0].run(seconds=ROUND_SECONDS))
        return Standings(title, loads, options.rounds, seconds=ROUND_SECONDS)


def refill(servers: list[Server], keys: int, value_bytes: int) -> tuple[Command, Command]:
    """Leaves only so many strings, and returns a GET and a SET of any."""
    for server in servers:
        report.progress(f"filling {server.name}")
        Command("FLUSHALL SYNC", "+OK").send(server, 1)
        Command(f"SET key:{{serial:{keys}}} {{fill:{value_bytes}}}", "+OK", connections=4).send(server, keys)
    return (
        Command(f"GET key:{{random:{keys}}}", f"${value_bytes}\r"),
        Command(f"SET key:{{random:{keys}}} {{fill:{value_bytes}}}", "+OK"),
    )


def strings(options: Namespace) -> None:
    floor = {"kernel's limit": [build.PROGRAMS / "floor", "{port}", "resp", VALUE_BYTES]}
    with redis_servers(contenders(options)) as servers, started(floor) as limit:
        commands = refill(servers, KEYS, VALUE_BYTES)
        for pipeline, least in ((1, 1.3), (PIPELINE, 2.0)):
            for command in commands:
                standings = timed(options, f"{command.name}, pipeline {pipeline}", command, pipeline, servers + limit)
                judge(standings, least)
                p99 = max(standings.p99_ratio(OURS, peer) for peer in PEERS)
                report.target("p99 no higher than either peer's", f"{p99:.2f} of the lower", p99 <= 1)


def sizes(options: Namespace) -> None:
    with redis_servers(contenders(options)) as servers:
        for title, keys, value_bytes, pipeline in [
            ("8 B, 10,000 keys, pipeline 16", 10_000, 8, PIPELINE),
            ("1 KB, pipeline 16", 200_000, 1024, PIPELINE),
            ("16 KB", 10_000, 16 << 10, 1),
            ("1 MB", 200, 1 << 20, 1),
        ]:
            for command in refill(servers, keys, value_bytes):
                judge(timed(options, f"{command.name} {title}", command, pipeline, servers), 1.0)
        for command in refill(servers, KEYS, VALUE_BYTES):
            crowd = replace(command, connections=5000)
            judge(timed(options, f"{command.name}, 5,000 connections", crowd, 1, servers), 1.0)


def durable(options: Namespace) -> None:
    flags = ["--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0"]
    with redis_servers(contenders(options, *flags)) as servers:
        _, command = refill(servers, KEYS, VALUE_BYTES)
        for pipeline in (1, PIPELINE):
            judge(timed(options, f"SET, fsync always, pipeline {pipeline}", command, pipeline, servers), 1.0)


@dataclass(frozen=True)
class Workload:
    """Its rounds are counted in requests, not time, so that every server holds the same data."""

    command: Command
    round_requests: int = 200_000
    list_elements: int = 0  # what each list starts with, beyond all that will be popped
    pops: bool = False
    name: str = ""


LISTS = 1000
FILL_LISTS = Command(f"LPUSH list:{{serial:{LISTS}}} item:{{random:1000000}}", ":")
WORKLOADS = [
    Workload(Command(f"SET key:{{random:{KEYS}}} {VALUE} EX 3600", "+OK"), name="SET with a TTL"),
    Workload(Command(f"LPUSH list:{{random:{LISTS}}} item:{{random:1000000}}", ":")),
    Workload(Command(f"LPOP list:{{random:{LISTS}}}", "$"), list_elements=1000, pops=True),
    Workload(Command(f"LRANGE list:{{random:{LISTS}}} 0 99", "*100\r"), round_requests=40_000, list_elements=200),
    Workload(Command("SADD set:{random:1000} member:{random:1000}", ":")),
    Workload(Command("HSET hash:{random:1000} field:{random:1000} value:{random:1000000}", ":")),
    Workload(Command("ZADD zset:{random:1000} {random:1000000} member:{random:1000}", ":"), round_requests=100_000),
    Workload(Command("XADD stream:{random:1000} * field value:{random:1000000}", "$")),
    Workload(Command(f"PUBLISH news {VALUE}", ":"), round_requests=24_000, name=f"PUBLISH to {CONNECTIONS}"),
]
WARM_ROUNDS = 12


def prepare(workload: Workload, load: Load, rounds: int) -> None:
    """Leaves only the workload's data, which is enough for so many more rounds."""
    Command("FLUSHALL SYNC", "+OK").send(load.server, 1)
    if workload.list_elements:
        popped = (WARM_ROUNDS + rounds) * workload.round_requests if workload.pops else 0
        FILL_LISTS.send(load.server, LISTS * workload.list_elements + popped)
    for _ in range(WARM_ROUNDS):
        load.run(requests=workload.round_requests)
        load.server.await_compiled()


def types(options: Namespace) -> None:
    with redis_servers(contenders(options)) as servers:
        for workload in WORKLOADS:
            title = f"{workload.name or workload.command.name}, pipeline {PIPELINE}"
            with contextlib.ExitStack() as stack:
                loads = [stack.enter_context(workload.command.load(server, PIPELINE)) for server in servers]
                for load in loads:
                    report.progress(f"{title}: warming {load.server.name}")
                    # One pass leaves the JIT still compiling.
                    for _ in range(2 if load.server.name == OURS else 1):
                        prepare(workload, load, options.rounds)
                judge(Standings(title, loads, options.rounds, requests=workload.round_requests), 1.3)
