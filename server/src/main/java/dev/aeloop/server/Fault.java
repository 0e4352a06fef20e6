package dev.aeloop.server;

import dev.aeloop.server.host.embed.FaultRule;
import java.time.Duration;
import java.util.Locale;

/**
 * An error, a delay or a disconnect to {@linkplain Server#inject inject} into a command. A fault is
 * immutable, and may be injected into any number of servers.
 *
 * {@snippet :
 * server.inject(Fault.error("SET", "READONLY You can't write against a read only replica.").times(2));
 * server.inject(Fault.delay("GET", Duration.ofSeconds(3)));
 * server.inject(Fault.disconnect("EXEC").times(1));
 * }
 *
 * <p>Command names are case-insensitive. {@code "CLIENT LIST"} names one subcommand, and {@code
 * "CLIENT"} all of them.
 *
 * <p>A fault applies when a request arrives from a client's socket, which in a transaction is when
 * the command is queued. It does not apply to {@link Server#call} and the commands that scripts
 * run.
 */
public final class Fault {
    final FaultRule rule;

    private Fault(FaultRule rule) {
        this.rule = rule;
    }

    private Fault(String command, FaultRule.Effect effect) {
        this(
                new FaultRule(
                        command.strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", "|"),
                        effect,
                        FaultRule.ALWAYS));
    }

    /**
     * {@return a fault that replies with an error instead of running the command}
     *
     * @param command the command's name
     * @param text the error, beginning with its code: {@code "ERR no luck"}, {@code "LOADING wait"}
     * @throws IllegalArgumentException if the text is blank, or more than one line
     */
    public static Fault error(String command, String text) {
        if (text.isBlank() || text.contains("\r") || text.contains("\n")) {
            throw new IllegalArgumentException("an error is one line of text, such as ERR no luck");
        }
        return new Fault(command, new FaultRule.ErrorReply(text));
    }

    /**
     * {@return a fault that delays a command} Other clients are served as usual. If the client
     * disconnects during the delay, the command does not run.
     *
     * @param command the command's name
     * @param time the delay, in real time: {@link Server#advanceTime} does not shorten it
     * @throws IllegalArgumentException if the time is negative
     */
    public static Fault delay(String command, Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException("the delay " + time + " is negative");
        }
        return new Fault(command, new FaultRule.Delay(time));
    }

    /**
     * {@return a fault that closes the connection instead of running the command} The replies to
     * earlier commands are sent first.
     *
     * @param command the command's name
     */
    public static Fault disconnect(String command) {
        return new Fault(command, new FaultRule.Disconnection());
    }

    /**
     * {@return a copy of this fault that applies to a limited number of requests} Without this, a
     * fault lasts until {@link Server#clearFaults}.
     *
     * @param count the number of requests, counted over all clients
     * @throws IllegalArgumentException if the count is not positive
     */
    public Fault times(int count) {
        if (count < 1) {
            throw new IllegalArgumentException("the count " + count + " is not positive");
        }
        return new Fault(new FaultRule(rule.command(), rule.effect(), count));
    }

    /** {@return a description, such as {@code delay(get, PT3S).times(2)}} */
    @Override
    public String toString() {
        String fault;
        if (rule.effect() instanceof FaultRule.ErrorReply refusal) {
            fault = "error(" + rule.command() + ", " + refusal.text() + ")";
        } else if (rule.effect() instanceof FaultRule.Delay delay) {
            fault = "delay(" + rule.command() + ", " + delay.time() + ")";
        } else {
            fault = "disconnect(" + rule.command() + ")";
        }
        return rule.times() == FaultRule.ALWAYS ? fault : fault + ".times(" + rule.times() + ")";
    }
}
