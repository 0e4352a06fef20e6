package dev.aeloop.server.base.resp;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/** The long strings that belong among a {@link ReplyWriter}'s bytes, but were not copied there. */
final class Loans {
    /** The place is after the string's header and before its line's end, so it is never a mark. */
    private record Loan(int place, ByteBuffer content) {}

    private final Deque<Loan> loans = new ArrayDeque<>();
    private long bytes;

    long bytes() {
        return bytes;
    }

    void add(int place, ByteBuffer content) {
        loans.addLast(new Loan(place, content));
        bytes += content.remaining();
    }

    /** Writes each loan behind the bytes that lead up to it, and returns the last one's place. */
    int passOn(byte[] around, ReplyWriter.Output output) {
        int start = 0;
        while (bytes > 0) {
            Loan loan = loans.removeFirst();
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
        Deque<Loan> later = new ArrayDeque<>();
        while (!loans.isEmpty() && loans.getLast().place > mark) {
            Loan loan = loans.removeLast();
            later.addFirst(new Loan(loan.place + distance, loan.content));
        }
        loans.addAll(later);
    }
}
