package dev.aeloop.server.features.memory;

import com.sun.management.OperatingSystemMXBean;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.ProcessUsage;
import dev.aeloop.server.storage.slab.Budget;
import dev.aeloop.server.storage.slab.DirectMemory;
import java.lang.management.ManagementFactory;

/**
 * Limits the slabs' native memory to {@code max-native-memory}, or by default to what the machine
 * can spare.
 */
public final class MaxNativeMemory {
    /** The least that is left for the JVM's code and threads, and for the system. */
    private static final long MIN_SPARE_BYTES = 96 << 20;

    private static final int SPARE_DIVISOR = 8;

    private final Config config;
    private long automaticBytes;
    private long directLimitBytes;

    private MaxNativeMemory(Config config) {
        this.config = config;
    }

    public static void install(Config config, Budget budget, Info info) {
        var ceiling = new MaxNativeMemory(config);
        Runnable apply = () -> budget.setCeiling(ceiling::bytes);
        config.onChange(Settings.MAX_NATIVE_MEMORY, apply);
        apply.run();
        info.add(
                Info.Section.MEMORY,
                out -> out.addBytes("max_native_memory", budget.ceilingBytes()));
    }

    /**
     * Returns the default limit. The slabs get at least an eighth of the machine, since a heap that
     * is allowed nearly all of it seldom grows that far.
     */
    static long automatic(long machineBytes, long heapBytes) {
        long share = machineBytes / SPARE_DIVISOR;
        return Math.max(machineBytes - heapBytes - Math.max(share, MIN_SPARE_BYTES), share);
    }

    /**
     * Stays under the JVM's limit by enough for the budget's margin and the JDK's I/O buffers. By
     * default it also leaves half to the application that embeds the server.
     */
    private static long shareOfDirectMemory(long limitBytes, boolean automatic) {
        long most = limitBytes - Math.max(limitBytes / SPARE_DIVISOR, 2 * Budget.MIN_BYTES);
        return automatic ? Math.min(most, limitBytes / 2) : most;
    }

    private long bytes() {
        long wanted = wantedBytes();
        if (!DirectMemory.holdsSlabs()) {
            return wanted;
        }
        if (directLimitBytes == 0) {
            if (!ProcessUsage.hasSpareDescriptors()) {
                return wanted; // The next slab asks again.
            }
            directLimitBytes = DirectMemory.limitBytes();
        }
        boolean automatic = config.get(Settings.MAX_NATIVE_MEMORY) == 0;
        return Math.min(wanted, shareOfDirectMemory(directLimitBytes, automatic));
    }

    private long wantedBytes() {
        long given = config.get(Settings.MAX_NATIVE_MEMORY);
        if (given == 0 && automaticBytes == 0) {
            if (!ProcessUsage.hasSpareDescriptors()) {
                return Long.MAX_VALUE; // The next slab asks again.
            }
            // In a container, this is the container's limit.
            long machineBytes =
                    ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                            .getTotalMemorySize();
            automaticBytes = automatic(machineBytes, Runtime.getRuntime().maxMemory());
        }
        return given == 0 ? automaticBytes : given;
    }
}
