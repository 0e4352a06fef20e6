"""The part that measures SET with one replica attached."""

import contextlib
import dataclasses
import re
import sys
import time
from argparse import Namespace
from collections.abc import Iterator

import build
import report
from race import Load, Round, Server, Standings
from server import KEYS, OURS, PIPELINE, ROUND_SECONDS, VALUE, Command, redis_servers
from snapshots import Client

PEER = "Redis 8.8"
WAIT_MILLIS = 60_000


class Replicated:
    """A load whose rounds end only once the replica has every write, so that lagging gains nothing."""

    def __init__(self, load: Load) -> None:
        self.load = load
        self.server = load.server
        self.admin = Client(load.server)

    def run(self, **limit: float) -> Round:
        result = self.load.run(**limit)
        start = time.perf_counter()
        catch_up(self.admin)
        return dataclasses.replace(result, seconds=result.seconds + time.perf_counter() - start)


def catch_up(admin: Client) -> None:
    admin.call("INCR rounds")  # WAIT covers the stream up to its own client's last write.
    if admin.call(f"WAIT 1 {WAIT_MILLIS}") != "1":
        sys.exit(f"The replica of {admin.server.name} did not catch up.")


def sync_counts(primary: Server) -> list[str]:
    return re.findall(r"sync_(?:full|partial_ok):\d+", Client(primary).call("INFO stats"))


@contextlib.contextmanager
def pairs(commands: dict[str, list[object]]) -> Iterator[tuple[list[Server], list[Server]]]:
    """Yields the primaries and their replicas. A replica is of its primary's kind, and never shares its core."""
    eager = {name: [*command, "--repl-diskless-sync-delay", 0] for name, command in commands.items()}
    copies = {f"the replica of {name}": command for name, command in commands.items()}
    with redis_servers(eager) as primaries, redis_servers(copies, is_replica=True) as replicas:
        for primary, replica in zip(primaries, replicas):
            Client(replica).call(f"REPLICAOF 127.0.0.1 {primary.port}")
            catch_up(Client(primary))
        before = [sync_counts(primary) for primary in primaries]
        yield primaries, replicas
        if [sync_counts(primary) for primary in primaries] != before:
            sys.exit("A replica lost its link during the run.")


def with_replica(options: Namespace) -> None:
    command = Command(f"SET key:{{random:{KEYS}}} {VALUE}", "+OK")
    with pairs({OURS: options.server, PEER: build.peer("redis8")}) as (primaries, replicas):
        for primary in primaries:
            report.progress(f"filling {primary.name}")
            with Command(f"SET key:{{serial:{KEYS}}} {VALUE}", "+OK").load(primary, PIPELINE) as load:
                Replicated(load).run(requests=KEYS)
        for pipeline in (1, PIPELINE):
            with contextlib.ExitStack() as stack:
                loads = [Replicated(stack.enter_context(command.load(primary, pipeline))) for primary in primaries]
                report.progress(f"warming {OURS}")
                for server in primaries[0], replicas[0]:
                    server.warm(lambda: loads[0].run(seconds=ROUND_SECONDS))
                title = f"SET with a replica, pipeline {pipeline}"
                standings = Standings(title, loads, options.rounds, seconds=ROUND_SECONDS)
            standings.print(PEER)
            report.ratio_target(f"{OURS} over {PEER}", standings.ratio(OURS, PEER), 1.0)
