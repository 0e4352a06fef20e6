package dev.aeloop.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads one whole reply of the server's own, in RESP2. */
final class ReplyConverter {
    private final byte[] input;
    private int position;

    private ReplyConverter(byte[] input) {
        this.input = input;
    }

    /** No bytes, which is how SHUTDOWN answers, are a null. */
    static Reply parse(byte[] input) {
        return input.length == 0 ? Reply.NULL : new ReplyConverter(input).next();
    }

    private Reply next() {
        byte type = input[position++];
        byte[] line = line();
        return switch (type) {
            case '+' -> Reply.scalar(Reply.Kind.STRING, line);
            case '-' -> Reply.scalar(Reply.Kind.ERROR, line);
            case ':' -> Reply.scalar(Reply.Kind.INTEGER, line);
            case '$' -> bulk(length(line));
            case '*' -> array(length(line));
            default -> throw new IllegalStateException("no reply begins with " + (char) type);
        };
    }

    private Reply bulk(int length) {
        return length < 0 ? Reply.NULL : Reply.scalar(Reply.Kind.STRING, take(length));
    }

    private Reply array(int count) {
        if (count < 0) {
            return Reply.NULL;
        }
        List<Reply> items = new ArrayList<>(count);
        while (items.size() < count) {
            items.add(next());
        }
        return Reply.array(items);
    }

    private byte[] line() {
        int length = 0;
        while (input[position + length] != '\r') {
            length++;
        }
        return take(length);
    }

    /** Skips the line end that follows. */
    private byte[] take(int length) {
        byte[] bytes = Arrays.copyOfRange(input, position, position + length);
        position += length + 2;
        return bytes;
    }

    private static int length(byte[] line) {
        return Integer.parseInt(new String(line, US_ASCII));
    }
}
