package dev.aeloop.server;

import dev.aeloop.server.base.resp.ReplyParser;
import java.util.ArrayList;
import java.util.List;

/** Converts one whole RESP2 reply of the server's own to a {@link Reply}. */
final class ReplyConverter {
    private ReplyConverter() {}

    /** Empty input, which is how SHUTDOWN answers, gives a null reply. */
    static Reply parse(byte[] input) {
        return next(new ReplyParser(input, 0, input.length));
    }

    private static Reply next(ReplyParser parser) {
        if (!parser.next()) {
            return Reply.NULL;
        }
        return switch (parser.type()) {
            case STATUS, BULK -> Reply.scalar(Reply.Kind.STRING, parser.textBytes());
            case ERROR -> Reply.scalar(Reply.Kind.ERROR, parser.textBytes());
            case INTEGER -> Reply.scalar(Reply.Kind.INTEGER, parser.textBytes());
            case NULL_BULK -> Reply.NULL;
            case ARRAY -> array(parser);
            default -> throw new IllegalStateException("not a RESP2 reply: " + parser.type());
        };
    }

    private static Reply array(ReplyParser parser) {
        int count = parser.length();
        if (count < 0) {
            return Reply.NULL;
        }
        List<Reply> items = new ArrayList<>(count);
        while (items.size() < count) {
            items.add(next(parser));
        }
        return Reply.array(items);
    }
}
