package dev.aeloop.server.storage.keyspace;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The buffers through which replies read a string. One with no bytes remaining has finished. */
final class Borrowers {
    private final List<ByteBuffer> loans = new ArrayList<>(1);

    /** Doubles with what a sweep leaves, so that adding takes constant time on average. */
    private int sweepSize = 1;

    void add(ByteBuffer loan) {
        if (loans.size() >= sweepSize) {
            sweep();
        }
        loans.add(loan);
    }

    boolean hasAny() {
        sweep();
        return !loans.isEmpty();
    }

    private void sweep() {
        loans.removeIf(loan -> !loan.hasRemaining());
        sweepSize = 2 * loans.size() + 1;
    }
}
