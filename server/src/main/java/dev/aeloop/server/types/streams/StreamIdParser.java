package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.CommandException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses IDs from a request, in each of the forms that commands take. */
final class StreamIdParser {
    private static final int MAX_BYTES = 127;
    private static final long MAX_TENTH = Long.divideUnsigned(StreamId.MAX_PART, 10);

    private StreamIdParser() {}

    /** Parses {@code 5-1}, or {@code 5} for {@code 5-0}. */
    static StreamId exact(Bytes word) {
        return required(exactOrNull(word));
    }

    static @Nullable StreamId exactOrNull(Bytes word) {
        return parse(word, 0, end(word), 0);
    }

    static List<StreamId> allExact(List<Bytes> words) {
        List<StreamId> ids = new ArrayList<>(words.size());
        for (Bytes word : words) {
            ids.add(exact(word));
        }
        return ids;
    }

    /** Parses {@code 5-*} as {@code 5-0}, and returns null for a word of another form. */
    static @Nullable StreamId withOpenSequence(Bytes word) {
        int dash = end(word) - 2;
        if (dash < 0 || word.at(dash) != '-' || word.at(dash + 1) != '*') {
            return null;
        }
        if (!isNumber(word, 0, dash)) {
            throw invalid();
        }
        return parse(word, 0, dash, 0);
    }

    /** Parses an {@link #exact} ID, or {@code -} or {@code +} for the least or greatest. */
    static StreamId orExtreme(Bytes word) {
        return orExtreme(word, 0);
    }

    /** Returns the first ID within a range that starts at this word, which may begin with "(". */
    static StreamId rangeStart(Bytes word) {
        if (!isExclusive(word)) {
            return orExtreme(word, 0);
        }
        StreamId id = required(parse(word, 1, end(word), 0));
        if (id.equals(StreamId.MAX)) {
            throw new CommandException("ERR invalid start ID for the interval");
        }
        return id.next();
    }

    /** Returns the last ID within a range that ends at this word, which may begin with "(". */
    static StreamId rangeEnd(Bytes word) {
        if (!isExclusive(word)) {
            return orExtreme(word, StreamId.MAX_PART);
        }
        StreamId id = required(parse(word, 1, end(word), StreamId.MAX_PART));
        if (id.equals(StreamId.MIN)) {
            throw new CommandException("ERR invalid end ID for the interval");
        }
        return id.previous();
    }

    private static StreamId orExtreme(Bytes word, long defaultSequence) {
        if (word.is("-")) {
            return StreamId.MIN;
        }
        return word.is("+") ? StreamId.MAX : required(parse(word, 0, end(word), defaultSequence));
    }

    private static boolean isExclusive(Bytes word) {
        return word.length() > 1 && word.at(0) == '(';
    }

    /**
     * Returns how many bytes to parse. Redis stops at a zero byte, and rejects a word that is too
     * long.
     */
    private static int end(Bytes word) {
        return word.length() > MAX_BYTES ? 0 : indexOf(word, 0, 0, word.length());
    }

    private static @Nullable StreamId parse(Bytes word, int from, int to, long defaultSequence) {
        int dash = indexOf(word, '-', from, to);
        if (!isNumber(word, from, dash) || (dash < to && !isNumber(word, dash + 1, to))) {
            return null;
        }
        long sequence = dash < to ? number(word, dash + 1, to) : defaultSequence;
        return new StreamId(number(word, from, dash), sequence);
    }

    private static boolean isNumber(Bytes word, int from, int to) {
        int start = firstDigit(word, from, to);
        long value = 0;
        for (int i = start; i < to; i++) {
            int digit = word.at(i) - '0';
            long limit = digit > 5 ? MAX_TENTH - 1 : MAX_TENTH;
            if (digit < 0 || digit > 9 || Long.compareUnsigned(value, limit) > 0) {
                return false;
            }
            value = value * 10 + digit;
        }
        return start < to;
    }

    private static long number(Bytes word, int from, int to) {
        long value = 0;
        for (int i = firstDigit(word, from, to); i < to; i++) {
            value = value * 10 + (word.at(i) - '0');
        }
        return value;
    }

    /** Unlike other integers, an ID's parts may begin with white space, a plus sign and zeros. */
    private static int firstDigit(Bytes word, int from, int to) {
        int at = from;
        while (at < to && (word.at(at) == ' ' || (word.at(at) >= '\t' && word.at(at) <= '\r'))) {
            at++;
        }
        return at < to && word.at(at) == '+' ? at + 1 : at;
    }

    private static int indexOf(Bytes word, int wanted, int from, int to) {
        int at = from;
        while (at < to && word.at(at) != wanted) {
            at++;
        }
        return at;
    }

    private static StreamId required(@Nullable StreamId id) {
        if (id == null) {
            throw invalid();
        }
        return id;
    }

    private static CommandException invalid() {
        return new CommandException("ERR Invalid stream ID specified as stream command argument");
    }
}
