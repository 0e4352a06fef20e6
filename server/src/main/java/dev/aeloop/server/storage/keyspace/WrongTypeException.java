package dev.aeloop.server.storage.keyspace;

/** Thrown when a key holds a different type from the one that a command needs. */
public final class WrongTypeException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public WrongTypeException() {
        super(
                "WRONGTYPE Operation against a key holding the wrong kind of value",
                null,
                false,
                false);
    }
}
