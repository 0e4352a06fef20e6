package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.slab.Budget;
import java.lang.ref.SoftReference;

/**
 * Refuses commands that add data when native memory or the Java heap is exhausted, whatever {@code
 * maxmemory} allows.
 *
 * <p>With no heap left the server could not even reply, so it holds a reserve through a soft
 * reference. The JVM clears that before any allocation fails. Such commands are then refused until
 * the reserve can be allocated again.
 */
final class OutOfMemoryCheck {
    /** At least two of G1's regions, since it hands out only whole ones. */
    private static final int RESERVE_BYTES =
            Arithmetic.clamp(Runtime.getRuntime().maxMemory() / 512, 4 << 20, 64 << 20);

    private static final long NO_FAILURE = -1;

    private final Keyspace keyspace;
    private final Budget nativeBudget;
    private final Clock clock;
    private SoftReference<byte[]> reserve = new SoftReference<>(null);
    private long changeCountAtFailure = NO_FAILURE;
    private long failureNanos;
    private long heapRefusalCount;

    OutOfMemoryCheck(Keyspace keyspace, Clock clock) {
        this.keyspace = keyspace;
        this.clock = clock;
        nativeBudget = keyspace.budget();
    }

    /** Refuses a DENYOOM command if there is no memory to spare. */
    void check(Call call) {

        if (nativeBudget.isExhausted() && !call.client().is(ClientFlag.REPLAYING)) {
            throw new CommandException(
                    "OOM command not allowed when native memory > 'max-native-memory'.");
        }
        if (reserve.refersTo(null) && !takeReserve()) {
            heapRefusalCount++;
            throw new CommandException("OOM command not allowed when the Java heap is full.");
        }
    }

    long heapRefusalCount() {
        return heapRefusalCount;
    }

    private boolean takeReserve() {
        // A failure costs a full collection, so retry only after a change or a second.
        if (keyspace.changeCount() == changeCountAtFailure
                && clock.secondsSince(failureNanos) == 0) {
            return false;
        }
        try {
            reserve = new SoftReference<>(new byte[RESERVE_BYTES]);
            changeCountAtFailure = NO_FAILURE;
            return true;
        } catch (OutOfMemoryError e) {
            changeCountAtFailure = keyspace.changeCount();
            failureNanos = clock.stopwatchNanos();
            return false;
        }
    }
}
