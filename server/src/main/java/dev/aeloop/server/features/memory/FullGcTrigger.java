package dev.aeloop.server.features.memory;

import dev.aeloop.server.base.stats.ProcessUsage;
import dev.aeloop.server.base.stats.ServerStats;
import dev.aeloop.server.features.diagnostics.LatencyMonitor;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Requests a full collection once the old generation must be mostly garbage. The serial collector
 * leaves that generation alone until it cannot grow, so even a small dataset would come to fill the
 * largest heap allowed. A full collection stalls every client, so a busy server tolerates more
 * garbage than an idle one.
 */
public final class FullGcTrigger {
    private static final long TOLERATED_BYTES = 64 << 20;
    private static final int MAX_IDLE_COMMANDS_PER_SECOND = 100;
    private static final String SERIAL_POOL = "Tenured Gen";

    private final Keyspace keyspace;
    private final ServerStats stats;
    private final LatencyMonitor latency;

    /**
     * The serial collector's old generation, or empty under any other collector. It is looked up
     * lazily, because that is slow.
     */
    private @Nullable List<MemoryPoolMXBean> pools;

    /** The live heap that the keyspace did not account for, as of the last collection. */
    private long uncountedBytes;

    public FullGcTrigger(Keyspace keyspace, ServerStats stats, LatencyMonitor latency) {
        this.stats = stats;
        this.keyspace = keyspace;
        this.latency = latency;
    }

    public void collectIfMostlyGarbage() {
        long dataBytes = keyspace.heapBytes();
        boolean isIdle = stats.commandsPerSecond() <= MAX_IDLE_COMMANDS_PER_SECOND;
        long mostBytes = (isIdle ? 2 : 3) * (dataBytes + uncountedBytes) + TOLERATED_BYTES;
        if (Runtime.getRuntime().totalMemory() <= mostBytes
                || (pools == null && !ProcessUsage.hasSpareDescriptors())) {
            return;
        }
        for (MemoryPoolMXBean pool : pools()) {
            MemoryUsage usage = pool.getUsage();
            // What -Xms asked for is meant to be used.
            if (usage.getUsed() > Math.max(mostBytes, usage.getInit())) {
                latency.time("heap-collection", FullGcTrigger::collect);
                uncountedBytes = Math.max(pool.getUsage().getUsed() - dataBytes, 0);
            }
        }
    }

    private List<MemoryPoolMXBean> pools() {
        if (pools == null) {
            pools =
                    ManagementFactory.getMemoryPoolMXBeans().stream()
                            .filter(pool -> pool.getName().equals(SERIAL_POOL))
                            .toList();
        }
        return pools;
    }

    private static boolean collect() {
        System.gc();
        return false;
    }
}
