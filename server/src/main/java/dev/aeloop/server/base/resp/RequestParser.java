package dev.aeloop.server.base.resp;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.bytes.Words;
import java.util.Arrays;
import java.util.List;

/**
 * Parses requests a batch at a time, as arrays of bulk strings or as inline lines. The words point
 * into the input, and nothing is allocated for a length that is only declared.
 */
public final class RequestParser {
    public static final int MAX_BATCH = 32;

    private static final int MAX_LINE_BYTES = 64 * 1024;
    private static final int MAX_KEPT_INPUT_BYTES = 256 * 1024;
    private static final int MAX_SMALL_WORDS = 10;
    private static final int MAX_SMALL_BULK_BYTES = 16 * 1024;
    private static final int INCOMPLETE = -1;
    private static final long NOT_A_NUMBER = Long.MIN_VALUE;
    private static final int CRLF_BYTES = 2;

    private final Request[] batch = new Request[MAX_BATCH];

    /** Stands in for the client's, for a request that is not yet the first in line. */
    private final Progress lookAhead = new Progress();

    private long maxBulkBytes;
    private boolean holdsMuch;

    /** The number on the last line that {@link #numberLine} read. */
    private long number;

    public RequestParser(long maxBulkBytes) {
        this.maxBulkBytes = maxBulkBytes;
        Arrays.setAll(batch, unused -> new Request());
    }

    public void setMaxBulkBytes(long bytes) {
        maxBulkBytes = bytes;
    }

    /**
     * Parses the whole requests at the start of the input, and returns how many it has. A blank one
     * counts, and has no words. A malformed one ends the batch, and so fails only when it is first.
     *
     * @throws ProtocolException if the first request is malformed
     */
    public int parse(byte[] in, int from, int to, Progress progress) {
        holdsMuch |= in.length > MAX_KEPT_INPUT_BYTES;
        int count = 0;
        try {
            for (int at = from; at < to && count < MAX_BATCH; at = batch[count++].end) {
                lookAhead.set(0, 0);
                if (!parseOne(in, at, to, count == 0 ? progress : lookAhead, batch[count])) {
                    break;
                }
            }
        } catch (ProtocolException e) {
            if (count == 0) {
                throw e;
            }
        }
        return count;
    }

    /** Is {@link #parse} by an outline of the input. It returns 0 if that has nothing there. */
    public int parseFromOffsets(ParsedOffsets outline, byte[] in, int from, Progress progress) {
        holdsMuch |= in.length > MAX_KEPT_INPUT_BYTES;
        int count = outline.copyTo(batch, in, from);
        for (int i = 0; i < count; i++) {
            holdsMuch |= batch[i].isOversized();
            progress.set(0, 0);
        }
        return count;
    }

    /**
     * Is {@link #parse} for a client that has yet to log in. It takes only the first request, which
     * may be the one that lifts the limits.
     */
    public int parseUnauthenticated(byte[] in, int from, int to, Progress progress) {
        holdsMuch |= in.length > MAX_KEPT_INPUT_BYTES;
        if (in[from] == '*') {
            checkSmall(in, from, to);
        }
        return parseOne(in, from, to, progress, batch[0]) ? 1 : 0;
    }

    /** Checks the declared lengths that have arrived, and leaves other faults to the parse. */
    private void checkSmall(byte[] in, int from, int to) {
        int at = numberLine(in, from, to, "too big mbulk count string");
        if (at == INCOMPLETE || number > Integer.MAX_VALUE) {
            return;
        }
        if (number > MAX_SMALL_WORDS) {
            throw new ProtocolException("unauthenticated multibulk length");
        }
        for (long missing = number; missing > 0 && at != INCOMPLETE; missing--) {
            number = 0;
            at = bulk(in, at, to);
            if (number > MAX_SMALL_BULK_BYTES) {
                throw new ProtocolException("unauthenticated bulk length");
            }
        }
    }

    public Request request(int index) {
        return batch[index];
    }

    /** Lets go of any large input. The last batch is then no longer valid. */
    public void release() {
        if (holdsMuch) {
            holdsMuch = false;
            for (Request request : batch) {
                request.release();
            }
        }
    }

    private boolean parseOne(byte[] in, int from, int to, Progress progress, Request request) {
        request.clear();
        int end =
                in[from] == '*'
                        ? array(in, from, to, progress, request)
                        : inline(in, from, to, progress, request);
        holdsMuch |= request.isOversized();
        if (end == INCOMPLETE) {
            return false;
        }
        progress.set(0, 0);
        request.end = end;
        return true;
    }

    private int array(byte[] in, int from, int to, Progress progress, Request request) {
        if (progress.missingWords > 0 && !hasArrived(in, from, to, progress)) {
            return INCOMPLETE;
        }
        int at = numberLine(in, from, to, "too big mbulk count string");
        if (at == INCOMPLETE) {
            return INCOMPLETE;
        }
        if (number == NOT_A_NUMBER || number > Integer.MAX_VALUE) {
            throw new ProtocolException("invalid multibulk length");
        }
        for (int missing = (int) Math.max(number, 0); missing > 0; missing--) {
            int end = bulk(in, at, to);
            if (end == INCOMPLETE) {
                progress.set(at - from, missing);
                return INCOMPLETE;
            }
            request.add(in, end - CRLF_BYTES - (int) number, (int) number);
            at = end;
        }
        return at;
    }

    private boolean hasArrived(byte[] in, int from, int to, Progress progress) {
        while (progress.missingWords > 0) {
            int end = bulk(in, from + progress.checkedBytes, to);
            if (end == INCOMPLETE) {
                return false;
            }
            progress.set(end - from, progress.missingWords - 1);
        }
        return true;
    }

    /** Returns the end of a bulk string, and leaves its length in {@link #number}. */
    private int bulk(byte[] in, int from, int to) {
        int start = numberLine(in, from, to, "too big bulk count string");
        if (start == INCOMPLETE) {
            return INCOMPLETE;
        }
        if (in[from] != '$') {
            throw new ProtocolException("expected '$', got '" + (char) (in[from] & 0xff) + "'");
        }
        if (number < 0 || number > maxBulkBytes) {
            throw new ProtocolException("invalid bulk length");
        }
        return number > to - start - CRLF_BYTES ? INCOMPLETE : start + (int) number + CRLF_BYTES;
    }

    /** Reads a type byte and a {@link #number}, and returns the start of the next line. */
    private int numberLine(byte[] in, int from, int to, String tooLong) {
        // Nearly every line has one or two digits.
        if (to - from > 4) {
            int first = in[from + 1] - '0';
            int second = in[from + 2] - '0';
            if (first > 0 && first <= 9 && in[from + 2] == '\r') {
                number = first;
                return from + 4;
            }
            if (first > 0 && first <= 9 && second >= 0 && second <= 9 && in[from + 3] == '\r') {
                number = first * 10L + second;
                return from + 5;
            }
        }
        return anyNumberLine(in, from, to, tooLong);
    }

    private int anyNumberLine(byte[] in, int from, int to, String tooLong) {
        int end = indexOf('\r', in, from, to);
        if (end == INCOMPLETE && to - from > MAX_LINE_BYTES) {
            throw new ProtocolException(tooLong);
        }
        if (end == INCOMPLETE || end + CRLF_BYTES > to) {
            return INCOMPLETE;
        }
        int digits = Math.max(end - from - 1, 0);
        boolean valid = Integers.isLong(in, from + 1, digits);
        number = valid ? Integers.parse(in, from + 1, digits) : NOT_A_NUMBER;
        return end + CRLF_BYTES;
    }

    private static int inline(byte[] in, int from, int to, Progress progress, Request request) {
        int end = indexOf('\n', in, from + progress.checkedBytes, to);
        if ((end == INCOMPLETE ? to : end) - from > MAX_LINE_BYTES) {
            throw new ProtocolException("too big inline request");
        }
        if (end == INCOMPLETE) {
            progress.set(to - from, 0);
            return INCOMPLETE;
        }
        int textEnd = end > from && in[end - 1] == '\r' ? end - 1 : end;
        List<Bytes> words = Words.split(in, from, textEnd);
        if (words == null) {
            throw new ProtocolException("unbalanced quotes in request");
        }
        for (Bytes word : words) {
            request.add(word.array(), word.offset(), word.length());
        }
        return end + 1;
    }

    private static int indexOf(char wanted, byte[] in, int from, int to) {
        for (int i = from; i < to; i++) {
            if (in[i] == wanted) {
                return i;
            }
        }
        return INCOMPLETE;
    }
}
