package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;

/** Formats IDs without allocating. Each result is valid until the next. */
final class StreamIdFormatter {
    private static final int MAX_PART_DIGITS = 20;

    private final byte[] digits = new byte[2 * MAX_PART_DIGITS + 1];
    private final Bytes text = new Bytes();

    // Neighbouring IDs mostly share their first part, so its digits are kept.
    private long formattedMillis;
    private int sequenceAt;

    Bytes of(StreamId id) {
        return of(id.millis(), id.sequence());
    }

    Bytes of(long millis, long sequence) {
        if (sequenceAt == 0 || millis != formattedMillis) {
            int dash = writeUnsigned(millis, 0);
            digits[dash] = '-';
            sequenceAt = dash + 1;
            formattedMillis = millis;
        }
        return text.point(digits, 0, writeUnsigned(sequence, sequenceAt));
    }

    private int writeUnsigned(long value, int at) {
        if (value >= 0) {
            return Integers.write(value, digits, at);
        }
        int lastAt = Integers.write(Long.divideUnsigned(value, 10), digits, at);
        return Integers.write(Long.remainderUnsigned(value, 10), digits, lastAt);
    }
}
