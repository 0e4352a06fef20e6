package dev.aeloop.server.base.resp;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/** The large bulk strings that a {@link RespWriter} refers to instead of copying them. */
final class ZeroCopyBulks {
    /**
     * A string, and the offset in the writer's buffer where it belongs. That lies between the
     * string's header and its CRLF, so it never equals a mark, which lies between replies.
     */
    private record Bulk(int offset, ByteBuffer content) {}

    private final Deque<Bulk> bulks = new ArrayDeque<>();
    private long bytes;

    long bytes() {
        return bytes;
    }

    void add(int offset, ByteBuffer content) {
        bulks.addLast(new Bulk(offset, content));
        bytes += content.remaining();
    }

    /**
     * Writes each string after the buffered bytes that precede it. Returns the offset of the first
     * buffered byte that is still unwritten.
     */
    int writeTo(byte[] buffer, RespWriter.Output output) {
        int start = 0;
        while (bytes > 0) {
            Bulk bulk = bulks.removeFirst();
            bytes -= bulk.content.remaining();
            output.write(buffer, start, bulk.offset - start);
            output.lend(bulk.content);
            start = bulk.offset;
        }
        return start;
    }

    void cancelAfter(int mark) {
        while (bytes > 0 && bulks.getLast().offset > mark) {
            ByteBuffer content = bulks.removeLast().content;
            bytes -= content.remaining();
            content.position(content.limit());
        }
    }

    void shiftAfter(int mark, int distance) {
        Deque<Bulk> later = new ArrayDeque<>();
        while (!bulks.isEmpty() && bulks.getLast().offset > mark) {
            Bulk bulk = bulks.removeLast();
            later.addFirst(new Bulk(bulk.offset + distance, bulk.content));
        }
        bulks.addAll(later);
    }
}
