package dev.aeloop.server.base.resp;

import dev.aeloop.server.base.resp.RequestParser.Progress;
import java.util.Arrays;

/**
 * Where the requests at the start of some input are, and their words. One thread traces it, so that
 * another need not parse. It holds only what is valid under any settings, and leaves the rest to
 * the parser that follows it.
 */
public final class ParsedOffsets {
    /** The lowest that {@code proto-max-bulk-len} can be. */
    public static final int MAX_BULK_BYTES = 1024 * 1024;

    private static final int FIRST_MARKS = 16;
    private static final int MAX_KEPT_MARKS = 1024;

    private final Progress progress = new Progress();

    /** For each request: its start, its end, its count of words, and each's offset and length. */
    private int[] marks = new int[FIRST_MARKS];

    private int size;

    /** Where in the marks the request that was last asked for is. */
    private int cursor;

    /** Returns the start of an unfinished request that ends the input, or else {@code to}. */
    public int scan(RequestParser parser, byte[] in, int from, int to) {
        int at = from;
        try {
            while (at < to && in[at] == '*') {
                progress.set(0, 0);
                int count = parser.parse(in, at, to, progress);
                if (count == 0) {
                    return at;
                }
                // An inline request's words are not in the input.
                for (int i = 0; i < count && in[at] == '*'; i++) {
                    add(at, parser.request(i));
                    at = parser.request(i).end;
                }
            }
            return to;
        } catch (ProtocolException e) {
            return to;
        } finally {
            parser.release();
        }
    }

    private void add(int start, Request request) {
        int needed = size + markCount(request.count());
        if (needed > marks.length) {
            marks = Arrays.copyOf(marks, Math.max(needed, 2 * marks.length));
        }
        marks[size++] = start;
        marks[size++] = request.end;
        marks[size++] = request.count();
        for (int i = 0; i < request.count(); i++) {
            marks[size++] = request.get(i).offset();
            marks[size++] = request.get(i).length();
        }
    }

    /** Fills a batch with the requests from {@code from} on, which never moves back. */
    int copyTo(Request[] batch, byte[] in, int from) {
        while (cursor < size && marks[cursor] < from) {
            cursor += markCount(marks[cursor + 2]);
        }
        int count = 0;
        if (cursor < size && marks[cursor] == from) {
            for (int at = cursor; at < size && count < batch.length; ) {
                Request request = batch[count++];
                request.clear();
                request.end = marks[at + 1];
                int next = at + markCount(marks[at + 2]);
                for (at += markCount(0); at < next; at += 2) {
                    request.add(in, marks[at], marks[at + 1]);
                }
            }
        }
        return count;
    }

    private static int markCount(int words) {
        return 3 + 2 * words;
    }

    public void clear() {
        size = 0;
        cursor = 0;
        if (marks.length > MAX_KEPT_MARKS) {
            marks = new int[FIRST_MARKS];
        }
    }
}
