package dev.aeloop.server.base.resp;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/** The long strings that belong among a {@link RespWriter}'s bytes, but were not copied there. */
final class ZeroCopyBulks {
    /** The place is after the string's header and before its line's end, so it is never a mark. */
    private record Bulk(int place, ByteBuffer content) {}

    private final Deque<Bulk> loans = new ArrayDeque<>();
    private long bytes;

    long bytes() {
        return bytes;
    }

    void add(int place, ByteBuffer content) {
        loans.addLast(new Bulk(place, content));
        bytes += content.remaining();
    }

    /** Writes each loan behind the bytes that lead up to it, and returns the last one's place. */
    int writeTo(byte[] around, RespWriter.Output output) {
        int start = 0;
        while (bytes > 0) {
            Bulk loan = loans.removeFirst();
            bytes -= loan.content.remaining();
            output.write(around, start, loan.place - start);
            output.lend(loan.content);
            start = loan.place;
        }
        return start;
    }

    void cancelAfter(int mark) {
        while (bytes > 0 && loans.getLast().place > mark) {
            ByteBuffer content = loans.removeLast().content;
            bytes -= content.remaining();
            content.position(content.limit());
        }
    }

    void shiftAfter(int mark, int distance) {
        Deque<Bulk> later = new ArrayDeque<>();
        while (!loans.isEmpty() && loans.getLast().place > mark) {
            Bulk loan = loans.removeLast();
            later.addFirst(new Bulk(loan.place + distance, loan.content));
        }
        loans.addAll(later);
    }
}
