package dev.aeloop.server.durability.replication;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.dispatch.client.Hold;
import dev.aeloop.server.dispatch.core.Core;
import dev.aeloop.server.durability.disk.Storage;
import dev.aeloop.server.durability.persistence.Persistence;
import dev.aeloop.server.durability.snapshot.Snapshots;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.Stream;

/** Gets a snapshot to each replica that cannot continue from the backlog. */
final class FullSyncs {
    private static final long MIN_SLACK_BYTES = 8 << 20;

    private final EventLoop loop;
    private final Config config;
    private final Log log;
    private final Persistence persistence;
    private final History history;
    private final Replicas replicas;
    private final IntSupplier streamDatabase;
    private final List<FullSync> running = new ArrayList<>();

    /**
     * @param streamDatabase says which database the stream's next command is for
     */
    FullSyncs(
            Core core,
            Persistence persistence,
            History history,
            Replicas replicas,
            IntSupplier streamDatabase) {
        this.persistence = persistence;
        this.history = history;
        this.replicas = replicas;
        this.streamDatabase = streamDatabase;
        loop = core.loop();
        config = core.config();
        log = core.log();
    }

    /** Returns the replicas whose snapshot should begin now, if any. */
    List<Replica> due() {
        if (!persistence.maySnapshot() || running.stream().anyMatch(FullSync::isSpooling)) {
            return List.of();
        }
        List<Replica> all =
                replicas.all().stream().filter(r -> r.state == Replica.State.WAITING).toList();
        // A snapshot has one layout, so those who need the other wait for the next.
        List<Replica> waiting =
                all.stream().filter(r -> layoutFor(r) == layoutFor(all.get(0))).toList();
        if (waiting.isEmpty() || !isDiskless(waiting)) {
            return waiting;
        }
        // Others may come meanwhile, and none can join once it has begun.
        int enough = config.get(Settings.REPL_DISKLESS_SYNC_MAX_REPLICAS);
        long waitedSeconds = replicas.secondsSince(waiting.get(0).aliveNanos);
        return waitedSeconds >= config.get(Settings.REPL_DISKLESS_SYNC_DELAY)
                        || (enough > 0 && all.size() >= enough)
                ? waiting
                : List.of();
    }

    void begin(List<Replica> waiting) {
        boolean diskless = isDiskless(waiting);
        long limit = replicas.limit().hardBytes();
        long slackBytes = limit == 0 ? Long.MAX_VALUE : Math.max(limit, MIN_SLACK_BYTES);
        FullSync sync =
                diskless
                        ? FullSync.diskless(waiting, history.newId(), slackBytes)
                        : FullSync.sized(waiting, newSpool(), slackBytes);
        running.add(sync);
        for (Replica replica : waiting) {
            replica.state = Replica.State.SYNCING;
            replica.sentOffset = history.offset();
            replica.aliveNanos = loop.nanoTime();
            if (replica.acknowledges) {
                replica.send("+FULLRESYNC " + history.id() + " " + history.offset() + "\r\n");
            }
            log.notice("Sending a snapshot to " + replica + (diskless ? ", diskless" : ""));
        }
        var position = new Position(history.id(), history.offset(), streamDatabase.getAsInt());
        Snapshots snapshots = persistence.snapshots();
        snapshots.begin(
                sync.destination(), snapshots.rdb(position.notes(), layoutFor(waiting.get(0))));
    }

    /**
     * The setting decides where the handshake does not: Redis changed its layout within version 8,
     * and a tool that fetches a snapshot is not its reader.
     */
    private ListpackLayout layoutFor(Replica replica) {
        if (replica.valkeyLayout != null) {
            return replica.valkeyLayout;
        }
        boolean isTool = !replica.acknowledges || replica.wantsSnapshotOnly;
        return replica.isRedis8OrLater || isTool ? ListpackLayout.of(config) : ListpackLayout.WIDE;
    }

    /** Sends what there is room for, and tells whether it sent anything. */
    boolean feed() {
        boolean sent = false;
        for (int i = running.size() - 1; i >= 0; i--) {
            FullSync sync = running.get(i);
            sync.replicas.removeIf(replica -> replica.client.isHeld(Hold.CLOSING));
            sync.advance();
            for (Replica replica : List.copyOf(sync.replicas)) {
                sent |= feed(sync, replica);
            }
            if (sync.replicas.isEmpty()) {
                running.remove(i).close();
            }
        }
        return sent;
    }

    /** Tells those who are sent nothing yet that the link is alive. */
    void keepWaitersAlive() {
        Stream<Replica> spooling =
                running.stream().filter(FullSync::isSpooling).flatMap(s -> s.replicas.stream());
        Stream<Replica> waiting =
                replicas.all().stream().filter(r -> r.state == Replica.State.WAITING);
        Stream.concat(spooling, waiting).forEach(replica -> replica.send("\n"));
    }

    boolean isIdle() {
        return running.isEmpty();
    }

    void close() {
        for (FullSync sync : running) {
            if (sync.spool != null) {
                sync.spool.closeNow();
            }
            sync.close();
        }
        running.clear();
    }

    private boolean feed(FullSync sync, Replica replica) {
        IOException failure = sync.failure();
        if (failure != null) {
            sync.replicas.remove(replica);
            replicas.drop(replica, "its snapshot failed: " + Storage.explain(failure));
            return false;
        }
        long before = replica.snapshotPosition;
        replica.snapshotPosition = replica.send(sync.tape, before);
        replicas.countOutput(replica.snapshotPosition - before);
        if (replica.snapshotPosition > before || before == sync.tape.end()) {
            replica.aliveNanos = loop.nanoTime();
        } else if (sync.tape.end() - before >= sync.slackBytes()
                && replica.client.queuedBytes() > 0) {
            replicas.noteStall(replica);
        }
        if (sync.isWhole() && replica.snapshotPosition == sync.tape.end()) {
            sync.replicas.remove(replica);
            replica.state = sync.isSized() ? Replica.State.ONLINE : Replica.State.LOADING;
            log.notice("Synchronization with " + replica + " succeeded");
            if (replica.wantsSnapshotOnly) {
                replica.client.closeAfterReply();
            }
            return true;
        }
        return replica.snapshotPosition > before;
    }

    private boolean isDiskless(List<Replica> waiting) {
        return config.get(Settings.REPL_DISKLESS_SYNC)
                && waiting.stream().allMatch(replica -> replica.takesEndMark);
    }

    private Spool newSpool() {
        String name = "temp-sync-" + history.newId() + ".rdb";
        return new Spool(loop, config.get(Settings.DIR).resolve(name));
    }
}
