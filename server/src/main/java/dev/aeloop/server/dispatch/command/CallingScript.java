package dev.aeloop.server.dispatch.command;

/** What a {@link CommandCheck} may have to know of the script that gives a command. */
public interface CallingScript {
    /** Once it has, stopping it would leave its work half done. */
    boolean hasWritten();

    boolean allowsOom();

    boolean allowsStale();
}
