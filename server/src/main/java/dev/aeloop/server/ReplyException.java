package dev.aeloop.server;

/**
 * An error reply from the server. The message is the error's text, which begins with its code:
 * {@code WRONGTYPE Operation against a key holding the wrong kind of value}.
 */
public final class ReplyException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ReplyException(String text) {
        super(text);
    }
}
