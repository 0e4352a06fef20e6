package dev.aeloop.server.features.memory;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.ProcessUsage;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.storage.slab.Budget;
import org.jspecify.annotations.Nullable;

/**
 * The ceiling on native memory: {@code max-native-memory}, or by default what the machine can
 * spare. Where slabs are direct buffers, it also stays under the JVM's limit on those.
 */
public final class MaxNativeMemory implements Budget.Ceiling {
    /** What is left for the JVM's code and threads, and for the system. */
    private static final long JVM_BYTES = 96 << 20;

    /** A heap that holds only buffers is expected to take up to this share of the machine. */
    private static final int BUFFERS_DIVISOR = 8;

    /** The data gets this share at least, since a heap seldom grows to nearly all the machine. */
    private static final int MIN_SHARE_DIVISOR = 8;

    /** The share of direct memory that is left for the loop's and the JDK's I/O buffers. */
    private static final int IO_DIVISOR = 16;

    private static final long MIN_IO_BYTES = 4 << 20;
    private static final long NOT_KNOWN = -1;

    private final Config config;
    private final Budget budget;
    private final boolean ownsJvm;
    private @Nullable JvmLimits limits;
    private long bytes = NOT_KNOWN;

    /**
     * The direct buffers of the rest of the process. They count only once the JVM has refused a
     * slab: until it collects, which it does before it refuses, they may all be garbage.
     */
    private long foreignBytes;

    private MaxNativeMemory(Config config, Budget budget, boolean ownsJvm) {
        this.config = config;
        this.budget = budget;
        this.ownsJvm = ownsJvm;
    }

    public static void install(CoreServices core, boolean ownsJvm) {
        Budget budget = core.keyspace().budget();
        var ceiling = new MaxNativeMemory(core.config(), budget, ownsJvm);
        core.config().onChange(Settings.MAX_NATIVE_MEMORY, ceiling::apply);
        ceiling.apply();
        core.cron().everySecond("direct memory", ceiling::recountForeign);
        core.info()
                .add(
                        Info.Section.MEMORY,
                        out -> out.addBytes("max_native_memory", budget.ceilingBytes()));
    }

    /** Returns the default ceiling. An embedding application may fill the whole heap. */
    static long automatic(JvmLimits limits, boolean ownsJvm) {
        long machineBytes = limits.machineBytes();
        long heapBytes =
                ownsJvm
                        ? Math.min(limits.heapBytes(), machineBytes / BUFFERS_DIVISOR)
                        : limits.heapBytes();
        return Math.max(
                Budget.ceilingWithin(machineBytes - heapBytes - JVM_BYTES),
                machineBytes / MIN_SHARE_DIVISOR);
    }

    @Override
    public long bytes() {
        if (bytes == NOT_KNOWN) {
            long given = config.get(Settings.MAX_NATIVE_MEMORY);
            if (limits == null && !ProcessUsage.hasSpareDescriptors()) {
                return given == 0 ? Long.MAX_VALUE : given; // The next slab asks again.
            }
            limits = limits == null ? JvmLimits.read() : limits;
            long wanted = given == 0 ? automatic(limits, ownsJvm) : given;
            bytes =
                    Budget.TAKES_DIRECT_BUFFERS
                            ? Math.min(wanted, underDirectLimit(limits))
                            : wanted;
        }
        return bytes;
    }

    @Override
    public void systemRefused() {
        if (Budget.TAKES_DIRECT_BUFFERS && ProcessUsage.hasSpareDescriptors()) {
            foreignBytes = Long.MAX_VALUE;
            recountForeign();
        }
    }

    private long underDirectLimit(JvmLimits jvm) {
        long ioBytes = Math.max(jvm.directBytes() / IO_DIVISOR, MIN_IO_BYTES);
        return Budget.ceilingWithin(jvm.directBytes() - Math.max(ioBytes, foreignBytes));
    }

    /** Raises the ceiling again as the rest of the process frees direct buffers. */
    private void recountForeign() {
        if (foreignBytes > 0) {
            long now = JvmLimits.directBytesInUse() - budget.heldBytes();
            foreignBytes = Math.min(foreignBytes, now);
            apply();
        }
    }

    private void apply() {
        bytes = NOT_KNOWN;
        budget.setCeiling(this);
    }
}
