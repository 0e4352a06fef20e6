package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.ProtocolException;
import dev.aeloop.server.base.resp.ReplyParser;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RequestParser;
import dev.aeloop.server.storage.keyspace.StringValue;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the commands and annotations of an AOF file, and tells a truncated tail from corruption.
 */
final class AofCommandReader {
    private static final int MIN_BUFFER_BYTES = 256 * 1024;
    private static final int GROWTH_DIVISOR = 4;
    private static final int MAX_ENDINGS_TRIED = 1000;

    /** Thrown when the bytes at a file offset are not a command. */
    static final class Malformed extends Exception {
        private static final long serialVersionUID = 1;

        final long offset;

        Malformed(long offset, String reason) {
            super(reason);
            this.offset = offset;
        }
    }

    /** Reads at a position of the file, as {@link FileChannel#read(ByteBuffer, long)} does. */
    interface Input {
        int read(ByteBuffer into, long position) throws IOException;
    }

    private final Input file;
    private final long endOffset;
    private final RequestParser parser = RequestParser.strict();
    private byte[] buffer = new byte[MIN_BUFFER_BYTES];
    private long bufferOffset;
    private int start;
    private int limit;

    /** Reads the file from {@code offset} up to {@code endOffset}. */
    AofCommandReader(Input file, long offset, long endOffset) {
        this.file = file;
        this.endOffset = endOffset;
        bufferOffset = offset;
    }

    /** Returns the file offset of the next command. */
    long offset() {
        return bufferOffset + start;
    }

    /** Goes back to an earlier {@link #offset}. */
    void rewind(long offset) {
        if (offset >= bufferOffset) {
            start = (int) (offset - bufferOffset);
        } else {
            bufferOffset = offset;
            start = 0;
            limit = 0;
        }
    }

    /**
     * Returns the next command, which is valid until the next call, or null if no complete one is
     * left.
     *
     * @param annotations receives the text of each {@code #} line before the command
     */
    @Nullable Request next(Consumer<Bytes> annotations) throws IOException, Malformed {
        while (true) {
            if (start < limit && buffer[start] == '#') {
                if (!readAnnotation(annotations) && !fill()) {
                    return null;
                }
            } else {
                Request command = parseCommand();
                if (command != null) {
                    start = command.end();
                    return command;
                }
                if (!fill()) {
                    requireTruncatedTail();
                    return null;
                }
            }
        }
    }

    private @Nullable Request parseCommand() throws Malformed {
        try {
            return parser.parseArray(buffer, start, limit);
        } catch (ProtocolException e) {
            throw new Malformed(bufferOffset + e.position(), e.reason());
        }
    }

    /** Consumes a {@code #} line, or returns false if it is incomplete. */
    private boolean readAnnotation(Consumer<Bytes> annotations) {
        var line = new ReplyParser(buffer, start, limit);
        if (!line.nextLine()) {
            return false;
        }
        start = line.position();
        annotations.accept(Bytes.of(line.textBytes()));
        return true;
    }

    /**
     * A corrupt length can swallow all later commands, and so look like a write that was cut short.
     * But such a file still ends in a complete command.
     */
    private void requireTruncatedTail() throws Malformed {
        int tries = 0;
        int wordStart = parser.truncatedBulkStart();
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
            Request command = parser.parseArray(buffer, from, limit);
            return command != null && command.end() == limit;
        } catch (ProtocolException e) {
            return false;
        }
    }

    /**
     * Reads more, and returns false at the end. The buffer grows by a factor, so that parsing a
     * long command again and again takes linear time. It grows by little and is filled anew, since
     * the heap may have had room for that command only once.
     */
    private boolean fill() throws IOException, Malformed {
        long unread = endOffset - bufferOffset - limit;
        if (unread <= 0) {
            return false;
        }
        int kept = limit - start;
        if (kept == StringValue.MAX_BYTES) {
            throw new Malformed(offset(), "a command is longer than 2 GB");
        }
        long growth = kept / GROWTH_DIVISOR;
        if (kept > 0 && buffer[start] != '#' && parser.expectedBytes() - kept > MIN_BUFFER_BYTES) {
            // A long word gets its room at once, and the words after it a little more.
            growth = Math.max(growth, (long) parser.expectedBytes() - kept + MIN_BUFFER_BYTES);
        }
        long wanted = Math.max(kept + Math.min(growth, unread), MIN_BUFFER_BYTES);
        int capacity = (int) Math.min(wanted, StringValue.MAX_BYTES);
        parser.release();
        if (capacity == buffer.length) {
            System.arraycopy(buffer, start, buffer, 0, kept);
            limit = kept;
        } else {
            buffer = new byte[0]; // Or both would be alive during the allocation.
            buffer = new byte[capacity];
            limit = 0;
        }
        bufferOffset += start;
        start = 0;
        readUpTo((int) Math.min(capacity, kept + unread));
        return true;
    }

    private void readUpTo(int target) throws IOException {
        while (limit < target) {
            var room = ByteBuffer.wrap(buffer, limit, Math.min(target - limit, MIN_BUFFER_BYTES));
            if (file.read(room, bufferOffset + limit) < 0) {
                throw new EOFException("the file shrank while it was being read");
            }
            limit = room.position();
        }
    }
}
