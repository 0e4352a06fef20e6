package dev.aeloop.server.base.stats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The CPU and memory fields of INFO that come from Linux's /proc. On other systems the fields are
 * left out.
 */
public final class ProcessUsage {
    /** Stands for a size that this system does not tell. */
    public static final long UNKNOWN = -1;

    private static final Path PROC = Path.of("/proc");

    /** The unit of the times in /proc (USER_HZ), whatever the kernel's own tick rate. */
    private static final double TICKS_PER_SECOND = 100;

    // Counted from the field after the name, as proc_pid_stat(5) lists them.
    private static final int USER_TICKS = 11;
    private static final int SYSTEM_TICKS = 12;

    private ProcessUsage() {}

    /** Adds the CPU times. Call it on the server's thread, which it reports as the main thread. */
    public static void describeCpu(InfoFields out) {
        addTimes(out, "", "self/stat");
        addTimes(out, "_main_thread", "thread-self/stat");
    }

    private static void addTimes(InfoFields out, String suffix, String file) {
        String stat = read(file);
        if (stat != null) {
            List<String> fields = List.of(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1));
            out.add("used_cpu_sys" + suffix, seconds(fields.get(SYSTEM_TICKS)));
            out.add("used_cpu_user" + suffix, seconds(fields.get(USER_TICKS)));
        }
    }

    public static void describeMemory(InfoFields out) {
        addIfKnown(out, "used_memory_rss", residentBytes());
        addIfKnown(out, "total_system_memory", readSize("meminfo", "MemTotal"));
    }

    /** Returns the process's resident memory, or {@link #UNKNOWN}. */
    public static long residentBytes() {
        return readSize("self/status", "VmRSS");
    }

    /**
     * Tells whether a few files could be opened. Ask before the first use of the JDK's management
     * beans: they load a library, and fail for good if there is no descriptor for it.
     */
    @SuppressWarnings("try") // Only the opening matters.
    public static boolean hasSpareDescriptors() {
        String file = System.getProperty("java.home") + "/lib/modules";
        try (var first = new FileInputStream(file);
                var second = new FileInputStream(file);
                var third = new FileInputStream(file)) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private static void addIfKnown(InfoFields out, String field, long bytes) {
        if (bytes != UNKNOWN) {
            out.addBytes(field, bytes);
        }
    }

    private static long readSize(String file, String label) {
        String text = read(file);
        Matcher size = Pattern.compile(label + ":\\s*(\\d+) kB").matcher(text == null ? "" : text);
        return size.find() ? Long.parseLong(size.group(1)) * 1024 : UNKNOWN;
    }

    private static String seconds(String ticks) {
        return InfoFields.fixed(Long.parseLong(ticks) / TICKS_PER_SECOND, 6);
    }

    private static @Nullable String read(String file) {
        try {
            return Files.readString(PROC.resolve(file), ISO_8859_1);
        } catch (IOException e) {
            return null;
        }
    }
}
