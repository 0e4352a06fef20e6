package dev.aeloop.server.durability.replication;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.OutputLimit;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.services.CoreServices;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Primary side: this server's replicas. It sends them the replication stream, and drops those that
 * fall behind or time out.
 */
final class ConnectedReplicas {
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private final EventLoop loop;
    private final Config config;
    private final Clock clock;
    private final Log log;
    private final ReplicationState replicationState;
    private final Map<Client, ConnectedReplica> byClient = new HashMap<>();

    /**
     * The replicas that have sent SYNC or PSYNC. Copy-on-write, so one can be dropped during a
     * loop.
     */
    private List<ConnectedReplica> all = List.of();

    private long outputBytes;

    ConnectedReplicas(CoreServices core, ReplicationState replicationState) {
        this.replicationState = replicationState;
        loop = core.loop();
        config = core.config();
        clock = core.clock();
        log = core.log();
        core.clients().onResetOrClose(this::forget);
        core.info().add(Info.Section.MEMORY, this::describeMemory);
    }

    List<ConnectedReplica> all() {
        return all;
    }

    boolean hasWaiting() {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).state == ConnectedReplica.State.WAITING) {
                return true;
            }
        }
        return false;
    }

    ConnectedReplica of(Client client) {
        return byClient.computeIfAbsent(client, ConnectedReplica::new);
    }

    void register(ConnectedReplica replica, ConnectedReplica.State state) {
        replica.state = state;
        replica.aliveNanos = loop.nanoTime();
        replica.client.set(ClientFlag.REPLICA);
        // Any reply would land in the middle of the stream.
        replica.client.set(ClientFlag.REPLY_OFF);
        all = Stream.concat(all.stream(), Stream.of(replica)).toList();
    }

    void acknowledge(ConnectedReplica replica, long offset, long fsyncedOffset) {
        if (replica.isOnline()) {
            replica.state = ConnectedReplica.State.ONLINE;
            replica.ackedOffset = Math.max(replica.ackedOffset, offset);
            replica.fsyncedOffset = Math.max(replica.fsyncedOffset, fsyncedOffset);
            replica.aliveNanos = loop.nanoTime();
        }
    }

    /**
     * Sends each online replica as much of the stream as it has room for, and trims the backlog.
     * Returns true if more could be sent at once.
     */
    boolean sendStream() {
        ReplicationBuffer backlog = replicationState.backlog();
        if (backlog == null) {
            return false;
        }
        boolean more = false;
        long keepFrom = backlog.end() - config.get(Settings.REPL_BACKLOG_SIZE);
        List<ConnectedReplica> present = all;
        for (int i = 0; i < present.size(); i++) {
            ConnectedReplica replica = present.get(i);
            if (replica.state == ConnectedReplica.State.ONLINE && replica.needsStream()) {
                long before = replica.sentOffset;
                replica.sentOffset = replica.send(backlog, before);
                outputBytes += replica.sentOffset - before;
                more |= replica.sentOffset > before && replica.sentOffset < backlog.end();
            }
            if (replica.needsStream() && enforceOutputLimit(replica)) {
                keepFrom = Math.min(keepFrom, replica.sentOffset);
            }
        }
        backlog.trimTo(keepFrom);
        return more;
    }

    void dropTimedOut() {
        for (ConnectedReplica replica : all) {
            boolean shouldBeHeard =
                    replica.state == ConnectedReplica.State.SYNCING
                            || (replica.isOnline() && replica.usesPsync);
            long silentSeconds = secondsSince(replica.aliveNanos);
            if (replica.isOnline()) {
                // While it loads its snapshot it sends only empty lines.
                silentSeconds =
                        Math.min(silentSeconds, clock.secondsSince(replica.client.activeNanos()));
            }
            if (shouldBeHeard && silentSeconds > config.get(Settings.REPL_TIMEOUT)) {
                log.warning(
                        "Disconnecting timedout replica (%s sync): %s"
                                .formatted(
                                        replica.isOnline() ? "streaming" : "full",
                                        replica.address()));
                replica.client.close();
            }
        }
    }

    /**
     * Called when a replica takes no bytes while its snapshot's buffer is full. Drops it after a
     * second.
     */
    void noteStall(ConnectedReplica replica) {
        if (secondsSince(replica.aliveNanos) > 0) {
            dropOverLimit(replica, "it fell too far behind its snapshot");
        }
    }

    void drop(ConnectedReplica replica, String reason) {
        log.warning("Dropping " + replica + ": " + reason);
        replica.client.close();
    }

    /** Logs Redis's phrase for this, which operators alert on. */
    private void dropOverLimit(ConnectedReplica replica, String reason) {
        drop(replica, reason + ", and is closed for overcoming of output buffer limits");
    }

    void dropAll(String reason) {
        all.forEach(replica -> drop(replica, reason));
    }

    int countOnline(Predicate<ConnectedReplica> test) {
        return (int) all.stream().filter(ConnectedReplica::isOnline).filter(test).count();
    }

    /** Counts the replicas that have acknowledged within {@code min-replicas-max-lag}. */
    int countGood() {
        int maxLag = config.get(Settings.MIN_REPLICAS_MAX_LAG);
        int count = 0;
        for (int i = 0; i < all.size(); i++) { // Runs for every write, so no iterator.
            ConnectedReplica replica = all.get(i);
            if (replica.isOnline() && secondsSince(replica.aliveNanos) <= maxLag) {
                count++;
            }
        }
        return count;
    }

    long secondsSince(long nanos) {
        return (loop.nanoTime() - nanos) / NANOS_PER_SECOND;
    }

    OutputLimit limit() {
        return config.get(Settings.CLIENT_OUTPUT_BUFFER_LIMIT).replica();
    }

    void countOutput(long bytes) {
        outputBytes += bytes;
    }

    long outputBytes() {
        return outputBytes;
    }

    void resetStatistics() {
        outputBytes = 0;
    }

    void describe(InfoFields out) {
        out.add("connected_slaves", all.size());
        if (config.get(Settings.MIN_REPLICAS_TO_WRITE) > 0
                && config.get(Settings.MIN_REPLICAS_MAX_LAG) > 0) {
            out.add("min_slaves_good_slaves", countGood());
        }
        for (int i = 0; i < all.size(); i++) {
            ConnectedReplica replica = all.get(i);
            long lag = replica.isOnline() ? secondsSince(replica.aliveNanos) : 0;
            out.add(
                    "slave" + i,
                    "ip=%s,port=%s,state=%s,offset=%s,lag=%s"
                            .formatted(
                                    replica.host,
                                    replica.port,
                                    replica.stateName(),
                                    Math.max(replica.ackedOffset, 0),
                                    lag));
        }
    }

    /** As in Redis, the bytes beyond {@code repl-backlog-size} count as the replicas' memory. */
    private void describeMemory(InfoFields out) {
        long backlog =
                Math.min(replicationState.backlogBytes(), config.get(Settings.REPL_BACKLOG_SIZE));
        out.add("mem_replication_backlog", backlog)
                .add("mem_clients_slaves", replicationState.backlogBytes() - backlog);
    }

    /**
     * Drops the replica and returns false if it is over its output buffer limit. Lag that fits in
     * {@code repl-backlog-size} costs no memory, and so breaks no limit.
     */
    private boolean enforceOutputLimit(ConnectedReplica replica) {
        OutputLimit limit = limit();
        long behind = replicationState.offset() - replica.sentOffset;
        boolean costs = behind > config.get(Settings.REPL_BACKLOG_SIZE);
        if (!costs || !limit.reachesSoft(behind)) {
            replica.laggingSinceNanos = -1;
        } else if (replica.laggingSinceNanos < 0) {
            replica.laggingSinceNanos = loop.nanoTime();
        }
        if ((costs && limit.reachesHard(behind))
                || (replica.laggingSinceNanos >= 0
                        && secondsSince(replica.laggingSinceNanos) > limit.softSeconds())) {
            dropOverLimit(replica, "it fell " + behind + " bytes behind");
            return false;
        }
        return true;
    }

    private void forget(Client client) {
        ConnectedReplica gone = byClient.remove(client);
        if (gone != null && gone.state != ConnectedReplica.State.HANDSHAKE) {
            all = all.stream().filter(replica -> replica != gone).toList();
            log.notice("Connection with " + gone + " lost");
            client.close();
        }
    }
}
