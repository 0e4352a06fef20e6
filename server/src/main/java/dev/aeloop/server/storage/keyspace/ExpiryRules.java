package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.time.Clock;
import java.util.HashSet;
import java.util.Set;

/** Says when keys count as expired, and whether the server may remove keys of its own accord. */
public final class ExpiryRules {
    private final Clock clock;
    private final Set<Object> keepers = new HashSet<>();
    private boolean keepsExpiredKeys;
    private boolean replica;
    private boolean replicaEvicts;
    private boolean paused;
    private boolean active = true;

    ExpiryRules(Clock clock) {
        this.clock = clock;
    }

    /** While {@code paused}, keys outlive their deadlines. */
    public void pause(boolean paused) {
        this.paused = paused;
    }

    /** Runs a task that sees every stored key, whatever its deadline. */
    public void suspendFor(Runnable task) {
        boolean wasPaused = paused;
        paused = true;
        try {
            task.run();
        } finally {
            paused = wasPaused;
        }
    }

    /** Says whether the cron removes expired keys, or only the commands that look them up. */
    public void setActive(boolean active) {
        this.active = active;
    }

    /** While anyone asks for it, expired keys stay, hidden, until something writes to them. */
    public void keepExpiredKeys(Object asker, boolean keep) {
        if (keep) {
            keepers.add(asker);
        } else {
            keepers.remove(asker);
        }
        keepsExpiredKeys = replica || !keepers.isEmpty();
    }

    /** A replica keeps expired keys until its primary deletes them. */
    void setReplica(boolean replica) {
        this.replica = replica;
        keepsExpiredKeys = replica || !keepers.isEmpty();
    }

    /** Says whether a replica evicts keys by its own {@code maxmemory}. */
    public void setReplicaEvicts(boolean evicts) {
        replicaEvicts = evicts;
    }

    /** Tells whether keys may be evicted just now. */
    public boolean mayEvict() {
        return keepers.isEmpty() && (replica ? replicaEvicts : !paused);
    }

    /**
     * Tells whether the cron may remove keys just now; on a replica, those with local deadlines.
     */
    boolean mayExpireActively() {
        return active && keepers.isEmpty();
    }

    boolean isReplica() {
        return replica;
    }

    /** Tells whether a change comes from a replica's own client, and not from its primary. */
    boolean isLocalWrite() {
        return replica && !paused;
    }

    boolean keepsExpiredKeys() {
        return keepsExpiredKeys;
    }

    /** Returns the Unix time that deadlines are judged by. */
    long millis() {
        return paused ? 0 : clock.millis();
    }
}
