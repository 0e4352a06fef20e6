package dev.aeloop.server.features.memory;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import com.sun.management.VMOption;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;

/**
 * What the JVM may take.
 *
 * @param machineBytes the memory of the machine or container, or {@code -XX:MaxRAM} if that is less
 * @param heapBytes the size of the largest heap
 * @param directBytes the limit on direct buffers
 */
record JvmLimits(long machineBytes, long heapBytes, long directBytes) {
    /** Asks the JVM. The first call is slow, since it loads the management beans. */
    static JvmLimits read() {
        long totalBytes =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                        .getTotalMemorySize();
        long heapBytes = Runtime.getRuntime().maxMemory();
        return new JvmLimits(
                Math.min(totalBytes, option("MaxRAM", totalBytes)),
                heapBytes,
                option("MaxDirectMemorySize", heapBytes));
    }

    /** Counts all of this JVM's direct buffers. */
    static long directBytesInUse() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .mapToLong(BufferPoolMXBean::getTotalCapacity)
                .sum();
    }

    /** Returns the size that an option was set to, or else a default. */
    private static long option(String name, long defaultBytes) {
        try {
            var jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            VMOption option = jvm == null ? null : jvm.getVMOption(name);
            boolean isSet = option != null && option.getOrigin() != VMOption.Origin.DEFAULT;
            long bytes = option != null && isSet ? Long.parseLong(option.getValue()) : 0;
            return bytes > 0 ? bytes : defaultBytes;
        } catch (IllegalArgumentException noSuchOption) {
            return defaultBytes;
        }
    }
}
