package dev.aeloop.server.host.embed;

import java.time.Duration;

/**
 * An injected fault: what happens to the requests for one command.
 *
 * @param command a name as the command table has it: {@code get}, {@code client}, {@code
 *     client|list}
 * @param times how many requests it applies to, or {@link #ALWAYS}
 */
public record FaultRule(String command, Effect effect, long times) {
    public static final long ALWAYS = Long.MAX_VALUE;

    /** What the fault does to a request. */
    public sealed interface Effect {}

    /** Replies with an error instead of running the command. */
    public record ErrorReply(String text) implements Effect {}

    /** Runs the command after a delay. */
    public record Delay(Duration time) implements Effect {}

    /** Closes the connection instead of running the command. */
    public record Disconnection() implements Effect {}

    boolean covers(String name) {
        return name.startsWith(command)
                && (name.length() == command.length() || name.charAt(command.length()) == '|');
    }
}
