package dev.aeloop.server.base.resp;

/** Input that is no request. Nothing after it can be trusted, so the connection has to close. */
public final class ProtocolException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ProtocolException(String cause) {
        super("Protocol error: " + cause, null, false, false);
    }
}
