package dev.aeloop.sys;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** The Linux kernel under a {@link StandIn}. Its failures are in Linux's numbers. */
final class Host {
    /** macOS refuses longer waits, and POSIX lets any system refuse those over 31 days. */
    private static final long MAX_WAIT_SECONDS = 100_000_000;

    static final Headers HEADERS = Headers.of(Platform.current().orElseThrow());

    private static final SystemCalls CALLS = Kernel.current().orElseThrow().calls();

    private Host() {}

    static long call(Call call, long... arguments) {
        long[] all = Arrays.copyOf(arguments, 6);
        return CALLS.call(call, all[0], all[1], all[2], all[3], all[4], all[5]);
    }

    static int failure(String errno) {
        return -HEADERS.get(errno);
    }

    static boolean isOpen(int descriptor) {
        return call(Call.FCNTL, descriptor, HEADERS.get("F_GETFD")) >= 0;
    }

    /** Returns an eventfd that is not close-on-exec, to be a new queue's or port's descriptor. */
    static int newHandle() {
        return (int) call(Call.EVENTFD, 0, HEADERS.get("O_NONBLOCK"));
    }

    static boolean isValidTimeout(long timespec) {
        return timespec == 0
                || (Long.compareUnsigned(Memory.getLong(timespec), MAX_WAIT_SECONDS) <= 0
                        && Long.compareUnsigned(Memory.getLong(timespec + 8), 1_000_000_000) < 0);
    }

    static int toMillis(long timespec) {
        if (timespec == 0) {
            return -1;
        }
        long millis = (Memory.getLong(timespec + 8) + 999_999) / 1_000_000;
        return (int) Math.min(Memory.getLong(timespec) * 1000 + millis, Integer.MAX_VALUE);
    }

    /** Returns the poll bits of the descriptors that have any, or null after a signal. */
    static Map<Integer, Integer> poll(Map<Integer, Integer> wanted, int millis) {
        long array = Memory.allocate(8L * wanted.size() + 8);
        try {
            long end = array;
            for (var entry : wanted.entrySet()) {
                Memory.putInt(end, entry.getKey());
                Memory.putShort(end + 4, entry.getValue());
                end += 8;
            }
            if (call(Call.POLL, array, wanted.size(), millis) < 0) {
                return null;
            }
            Map<Integer, Integer> found = new TreeMap<>();
            for (long pollfd = array; pollfd < end; pollfd += 8) {
                if (Memory.getShort(pollfd + 6) != 0) {
                    found.put(Memory.getInt(pollfd), (int) Memory.getShort(pollfd + 6));
                }
            }
            return found;
        } finally {
            Memory.free(array);
        }
    }
}
