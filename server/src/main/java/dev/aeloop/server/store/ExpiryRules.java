package dev.aeloop.server.store;

import dev.aeloop.server.time.Clock;
import java.util.HashSet;
import java.util.Set;

/** Says when keys count as expired, and whether the server may remove keys of its own accord. */
public final class ExpiryRules {
    private final Clock clock;
    private final Set<Object> keepers = new HashSet<>();
    private boolean keepsExpiredKeys;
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

    boolean isActive() {
        return active;
    }

    /** While anyone asks for it, expired keys stay, hidden, until something writes to them. */
    public void keepExpiredKeys(Object asker, boolean keep) {
        if (keep) {
            keepers.add(asker);
        } else {
            keepers.remove(asker);
        }
        keepsExpiredKeys = !keepers.isEmpty();
    }

    /** Tells whether the data is this server's own to change just now, as it is for expiry. */
    public boolean mayEvict() {
        return !keepsExpiredKeys && !paused;
    }

    boolean keepsExpiredKeys() {
        return keepsExpiredKeys;
    }

    /** Returns the Unix time that deadlines are judged by. */
    long millis() {
        return paused ? 0 : clock.millis();
    }
}
