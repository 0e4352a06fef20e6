package dev.aeloop.server.base.stats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.StringTokenizer;

/**
 * Keeps sockets from taking the last of the process's file descriptors, which snapshots and the AOF
 * need. It looks at the whole process, so it sees what an embedding application has open too. An
 * instance is for one thread.
 */
public final class OpenFiles {
    private static final int MAX_SHARE = 32;
    private static final long RECOUNT_NANOS = 100_000_000;
    private static final String LIMIT_LABEL = "Max open files";
    private static final File LINUX_FOLDER = new File("/proc/self/fd");
    private static final File FOLDER = LINUX_FOLDER.exists() ? LINUX_FOLDER : new File("/dev/fd");

    private long limit = limit();
    private long limitReadNanos = System.nanoTime();

    /** How many more sockets the last count left room for. */
    private long room;

    private boolean counted;

    /** Returns the most descriptors that the process may have open. */
    public static long limit() {
        if (FOLDER.equals(LINUX_FOLDER)) {
            // The JDK's bean would slow a cold start down.
            try (var in = new FileInputStream("/proc/self/limits")) {
                String text = new String(in.readAllBytes(), ISO_8859_1);
                String rest = text.substring(text.indexOf(LIMIT_LABEL) + LIMIT_LABEL.length());
                return Long.parseLong(new StringTokenizer(rest).nextToken());
            } catch (IOException | NumberFormatException e) {
                return Long.MAX_VALUE;
            }
        }
        return FOLDER.exists()
                        && ManagementFactory.getOperatingSystemMXBean()
                                instanceof UnixOperatingSystemMXBean unix
                        && unix.getMaxFileDescriptorCount() > 0
                ? unix.getMaxFileDescriptorCount()
                : Long.MAX_VALUE;
    }

    /** Returns how many are open, or {@code otherwise} if they cannot be listed. */
    public static long count(long otherwise) {
        String[] numbers = FOLDER.list();
        return numbers == null ? otherwise : numbers.length - 1; // Less the listing's own.
    }

    /** Returns how many descriptors are kept for files, and for the link to a primary. */
    public static int reserve(long limit) {
        return (int) Math.min(MAX_SHARE, limit / 4);
    }

    /** Returns how many are allowed for sockets that are not clients, such as TLS handshakes. */
    public static int margin(long limit) {
        return (int) Math.min(MAX_SHARE, limit / 8);
    }

    /** Tells whether a socket that has just been opened may stay open without using the reserve. */
    public boolean hasRoomForSocket() {
        if (System.nanoTime() - limitReadNanos > RECOUNT_NANOS) {
            long current = limit();
            limit = current == Long.MAX_VALUE ? limit : current; // Reading it takes a descriptor.
            limitReadNanos = System.nanoTime();
            counted = false;
        }
        // A new descriptor gets the lowest free number. So if the first reserved number is still
        // free, the socket got a lower one, and the slow count is not needed.
        long firstReserved = limit - reserve(limit);
        if (limit == Long.MAX_VALUE || !new File(FOLDER, Long.toString(firstReserved)).exists()) {
            counted = false;
            return true;
        }
        if (!counted) {
            room = firstReserved - count(limit);
            counted = true;
        }
        return room-- >= 0;
    }
}
