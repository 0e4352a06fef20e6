package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.storage.keyspace.StringValue;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads the commands of a log. Unlike a client, a file gets no leniency. */
final class AofCommandReader {
    private static final int MIN_BUFFER_BYTES = 256 * 1024;
    private static final int MAX_DIGITS = 10;
    private static final int INCOMPLETE = -1;
    private static final int MAX_ENDINGS_TRIED = 1000;

    /** Says that the bytes at an offset are not a command. */
    static final class Malformed extends Exception {
        private static final long serialVersionUID = 1;

        final long offset;

        Malformed(long offset, String reason) {
            super(reason);
            this.offset = offset;
        }
    }

    private final InputStream input;
    private final long endOffset;
    private final List<Bytes> words = new ArrayList<>();
    private byte[] buffer = new byte[MIN_BUFFER_BYTES];
    private long bufferOffset;
    private int start;
    private int limit;

    /** The number on the last line that {@link #numberLine} read. */
    private long number;

    /** Where the word begins that the last command was cut off in, if it was. */
    private int cutWordStart;

    /** The input is at {@code offset} of its file, and is read up to {@code endOffset}. */
    AofCommandReader(InputStream input, long offset, long endOffset) {
        this.input = input;
        this.endOffset = endOffset;
        bufferOffset = offset;
    }

    /** Returns where the next command begins. */
    long offset() {
        return bufferOffset + start;
    }

    /**
     * Returns a command, which is valid until the next; or null if no whole one is left.
     *
     * @param annotations is given the text of each {@code #} line before it
     */
    @Nullable Request next(Consumer<Bytes> annotations) throws IOException, Malformed {
        while (true) {
            cutWordStart = limit;
            boolean isComment = start < limit && buffer[start] == '#';
            int end = isComment ? endOfComment() : command(start);
            if (end != INCOMPLETE) {
                int first = start;
                start = end;
                if (!isComment) {
                    return Request.of(words);
                }
                int textEnd = buffer[end - 2] == '\r' ? end - 2 : end - 1;
                annotations.accept(new Bytes().point(buffer, first + 1, textEnd - first - 1));
            } else if (!fill()) {
                requireTruncatedTail();
                return null;
            }
        }
    }

    /**
     * A damaged length can swallow all later commands, and look like a write that was cut short.
     * But such a file still ends in a whole command.
     */
    private void requireTruncatedTail() throws Malformed {
        int tries = 0;
        int wordStart = cutWordStart;
        for (int at = limit - 1; at > wordStart && tries < MAX_ENDINGS_TRIED; at--) {
            if (buffer[at] == '*' && buffer[at - 1] == '\n') {
                tries++;
                if (isCommandUpToEnd(at)) {
                    throw new Malformed(
                            offset(), "a command runs past the end, over commands that follow it");
                }
            }
        }
    }

    private boolean isCommandUpToEnd(int from) {
        try {
            return command(from) == limit;
        } catch (Malformed e) {
            return false;
        }
    }

    private boolean fill() throws IOException, Malformed {
        long unread = endOffset - bufferOffset - limit;
        if (unread <= 0) {
            return false;
        }
        int kept = limit - start;
        if (kept == StringValue.MAX_BYTES) {
            throw new Malformed(offset(), "a command is longer than 2 GB");
        }
        long wanted = Math.max(Math.min(2L * kept, kept + unread), MIN_BUFFER_BYTES);
        int capacity = (int) Math.min(wanted, StringValue.MAX_BYTES);
        byte[] next = capacity == buffer.length ? buffer : new byte[capacity];
        System.arraycopy(buffer, start, next, 0, kept);
        buffer = next;
        bufferOffset += start;
        start = 0;
        limit = kept;
        int target = (int) Math.min(capacity, kept + unread);
        while (limit < target) {
            int count = input.read(buffer, limit, Math.min(target - limit, MIN_BUFFER_BYTES));
            if (count < 0) {
                throw new EOFException("the file shrank while it was being read");
            }
            limit += count;
        }
        return true;
    }

    private int endOfComment() {
        for (int at = start; at < limit; at++) {
            if (buffer[at] == '\n') {
                return at + 1;
            }
        }
        return INCOMPLETE;
    }

    private int command(int from) throws Malformed {
        words.clear();
        int at = numberLine(from, '*');
        if (at != INCOMPLETE && number == 0) {
            throw new Malformed(bufferOffset + from, "a command has no words");
        }
        for (long missing = number; at != INCOMPLETE && missing > 0; missing--) {
            at = numberLine(at, '$');
            if (at == INCOMPLETE) {
                return INCOMPLETE;
            }
            if (number + 2 > limit - at) {
                cutWordStart = at;
            }
            if (number > limit - at) {
                return INCOMPLETE;
            }
            words.add(new Bytes().point(buffer, at, (int) number));
            at = lineEnd(at + (int) number);
        }
        return at;
    }

    private int numberLine(int from, char type) throws Malformed {
        if (from == limit) {
            return INCOMPLETE;
        }
        if (buffer[from] != type) {
            throw new Malformed(bufferOffset + from, "expected '" + type + "'");
        }
        number = 0;
        int at = from + 1;
        for (; at < limit && buffer[at] >= '0' && buffer[at] <= '9'; at++) {
            number = number * 10 + buffer[at] - '0';
            if (at - from > MAX_DIGITS) {
                throw new Malformed(bufferOffset + from, "a length is too great");
            }
        }
        if (at == from + 1 && at < limit) {
            throw new Malformed(bufferOffset + at, "expected a length");
        }
        return lineEnd(at);
    }

    private int lineEnd(int at) throws Malformed {
        if ((at < limit && buffer[at] != '\r') || (at + 1 < limit && buffer[at + 1] != '\n')) {
            throw new Malformed(bufferOffset + at, "expected the end of a line");
        }
        return at + 1 < limit ? at + 2 : INCOMPLETE;
    }
}
