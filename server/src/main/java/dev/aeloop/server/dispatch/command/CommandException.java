package dev.aeloop.server.dispatch.command;

/** An error reply. It takes the place of anything that the command had replied so far. */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /**
     * Takes the error's text, which begins with a code such as {@code ERR} and holds one byte in
     * each char.
     */
    public CommandException(String reply) {
        super(reply, null, false, false);
    }
}
