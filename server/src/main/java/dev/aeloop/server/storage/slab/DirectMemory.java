package dev.aeloop.server.storage.slab;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** The JVM's limit on direct buffers, which is also a limit on slabs before Java 22. */
public final class DirectMemory {
    static final boolean HOLDS_SLABS = Runtime.version().feature() < 22;

    private DirectMemory() {}

    /** Tells whether slabs are direct buffers, and so count against {@link #limitBytes}. */
    public static boolean holdsSlabs() {
        return HOLDS_SLABS;
    }

    /** Returns {@code -XX:MaxDirectMemorySize}, whose default is the size of the largest heap. */
    public static long limitBytes() {
        long given;
        try {
            var jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            given =
                    jvm == null
                            ? 0
                            : Long.parseLong(jvm.getVMOption("MaxDirectMemorySize").getValue());
        } catch (IllegalArgumentException notHotSpot) {
            given = 0;
        }
        return given > 0 ? given : Runtime.getRuntime().maxMemory();
    }
}
