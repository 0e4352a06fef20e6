package dev.aeloop.server.dispatch.command;

/**
 * Stops a read whose reply is turning out long while clients' output is full. The request leaves no
 * reply and no statistics, and runs again once there is room.
 */
final class PostponedReadException extends RuntimeException {
    private static final long serialVersionUID = 1;

    PostponedReadException() {
        super(null, null, false, false);
    }
}
