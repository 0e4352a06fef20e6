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
 * Keeps the heap in proportion to the data. The serial collector leaves its old generation alone
 * until that cannot grow, so a small cache of collections would come to fill the largest heap
 * allowed. This asks for a collection once most of the generation must be garbage. That stalls
 * every client, so a busy server puts up with more, in the hope of a lull.
 */
public final class FullGcTrigger {
    private static final long TOLERATED_BYTES = 64 << 20;
    private static final int MAX_IDLE_COMMANDS_PER_SECOND = 100;
    private static final String SERIAL_POOL = "Tenured Gen";

    private final Keyspace keyspace;
    private final ServerStats traffic;
    private final LatencyMonitor latency;

    /** Is slow to find, and empty under any other collector. */
    private @Nullable List<MemoryPoolMXBean> pools;

    /** By how much the last collection found the data's own count of the heap to fall short. */
    private long uncountedBytes;

    public FullGcTrigger(Keyspace keyspace, ServerStats traffic, LatencyMonitor latency) {
        this.traffic = traffic;
        this.keyspace = keyspace;
        this.latency = latency;
    }

    public void collectIfMostlyGarbage() {
        long dataBytes = keyspace.heapBytes();
        boolean isLull = traffic.commandsPerSecond() <= MAX_IDLE_COMMANDS_PER_SECOND;
        long mostBytes = (isLull ? 2 : 3) * (dataBytes + uncountedBytes) + TOLERATED_BYTES;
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
