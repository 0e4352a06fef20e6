package dev.aeloop.server.base.resp;

import dev.aeloop.server.base.resp.RequestParser.Progress;
import java.util.Arrays;

/**
 * The offsets of the requests at the start of some input, and of their words. An I/O thread records
 * them, so that the command thread need not parse. Only requests that are valid under any settings
 * are recorded; the command thread parses the rest.
 */
public final class ParsedOffsets {
    /** The lowest that {@code proto-max-bulk-len} can be. */
    public static final int MAX_BULK_BYTES = 1024 * 1024;

    private static final int INITIAL_CAPACITY = 16;
    private static final int MAX_KEPT_CAPACITY = 1024;

    private final Progress progress = new Progress();

    /** For each request: its start, its end, its word count, and each word's offset and length. */
    private int[] offsets = new int[INITIAL_CAPACITY];

    private int size;

    /** The index in {@link #offsets} of the request that was last asked for. */
    private int cursor;

    /**
     * Parses the input and records its requests. Returns the start of an incomplete request at the
     * end of the input, or else {@code to}.
     */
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
        int needed = size + slotCount(request.count());
        if (needed > offsets.length) {
            offsets = Arrays.copyOf(offsets, Math.max(needed, 2 * offsets.length));
        }
        offsets[size++] = start;
        offsets[size++] = request.end;
        offsets[size++] = request.count();
        for (int i = 0; i < request.count(); i++) {
            offsets[size++] = request.get(i).offset();
            offsets[size++] = request.get(i).length();
        }
    }

    /**
     * Fills a batch with the requests that start at {@code from}, and returns their number. Each
     * call's {@code from} must be at least the previous one's.
     */
    int copyTo(Request[] batch, byte[] in, int from) {
        while (cursor < size && offsets[cursor] < from) {
            cursor += slotCount(offsets[cursor + 2]);
        }
        int count = 0;
        if (cursor < size && offsets[cursor] == from) {
            for (int at = cursor; at < size && count < batch.length; ) {
                Request request = batch[count++];
                request.clear();
                request.end = offsets[at + 1];
                int next = at + slotCount(offsets[at + 2]);
                for (at += slotCount(0); at < next; at += 2) {
                    request.add(in, offsets[at], offsets[at + 1]);
                }
            }
        }
        return count;
    }

    private static int slotCount(int words) {
        return 3 + 2 * words;
    }

    public void clear() {
        size = 0;
        cursor = 0;
        if (offsets.length > MAX_KEPT_CAPACITY) {
            offsets = new int[INITIAL_CAPACITY];
        }
    }
}
