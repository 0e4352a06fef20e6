package dev.aeloop.server.durability.dump;

import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.stats.OpenFiles;
import dev.aeloop.server.base.time.Clock;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps MIGRATE's connections for a while, since keys are usually moved a few at a time. */
public final class MigrateConnectionCache implements AutoCloseable {
    private static final int MAX_COUNT = 64;
    private static final long MAX_IDLE_MILLIS = 10_000;

    private record Idle(MigrateConnection connection, long sinceMillis) {}

    private final Clock clock;
    private @Nullable OpenFiles openFiles;

    /** By address, the longest idle first. */
    private final Map<String, Idle> idle = new LinkedHashMap<>();

    public MigrateConnectionCache(Clock clock) {
        this.clock = clock;
    }

    @Nullable MigrateConnection take(String address) {
        Idle found = idle.remove(address);
        return found == null ? null : found.connection;
    }

    /** Caches a connection; or closes it, if file descriptors are short. */
    void keep(String address, MigrateConnection connection) {
        if (openFiles == null) {
            openFiles = new OpenFiles();
        }
        if (!openFiles.hasRoomForSocket()) {
            connection.close();
            return;
        }
        if (idle.size() == MAX_COUNT) {
            closeFirst();
        }
        idle.put(address, new Idle(connection, clock.millis()));
    }

    public void closeIdle() {
        while (!idle.isEmpty()
                && clock.millis() - idle.values().iterator().next().sinceMillis > MAX_IDLE_MILLIS) {
            closeFirst();
        }
    }

    public void describe(InfoFields out) {
        out.add("migrate_cached_sockets", idle.size());
    }

    @Override
    public void close() {
        while (!idle.isEmpty()) {
            closeFirst();
        }
    }

    private void closeFirst() {
        Iterator<Idle> oldestFirst = idle.values().iterator();
        MigrateConnection oldest = oldestFirst.next().connection;
        oldestFirst.remove();
        oldest.close();
    }
}
