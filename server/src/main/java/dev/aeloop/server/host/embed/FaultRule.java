package dev.aeloop.server.host.embed;

import java.time.Duration;

/**
 * What happens to the requests for a command.
 *
 * @param command a name as the command table has it: {@code get}, {@code client}, {@code
 *     client|list}
 * @param times how many requests it strikes, or {@link #ALWAYS}
 */
public record FaultRule(String command, Effect effect, long times) {
    public static final long ALWAYS = Long.MAX_VALUE;

    /** What a request meets. */
    public sealed interface Effect {}

    /** An error in place of the command. */
    public record ErrorReply(String text) implements Effect {}

    /** A wait before the command. */
    public record Delay(Duration time) implements Effect {}

    /** The end of the connection in place of the command. */
    public record Disconnection() implements Effect {}

    boolean covers(String name) {
        return name.startsWith(command)
                && (name.length() == command.length() || name.charAt(command.length()) == '|');
    }
}
