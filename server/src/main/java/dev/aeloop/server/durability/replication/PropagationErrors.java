package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.PropagationErrorBehavior;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.log.LogFormat;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.services.CoreServices;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Replica side: applies {@code propagation-error-behavior} when a command from the primary fails.
 */
final class PropagationErrors {
    /** Thrown when the whole server must stop, and not only the link to the primary. */
    static final class Panic extends IOException {
        private static final long serialVersionUID = 1;

        Panic(String reason) {
            super(reason);
        }
    }

    private static final long QUIET_NANOS = 1_000_000_000;
    private static final int MAX_LINES_AT_ONCE = 8;

    private final EventLoop loop;
    private final Config config;
    private final Log log;

    /** The ignored commands that have been logged since {@link #quietSinceNanos}. */
    private final Set<String> logged = new HashSet<>();

    private long quietSinceNanos;

    PropagationErrors(CoreServices core) {
        loop = core.loop();
        config = core.config();
        log = core.log();
    }

    static boolean isError(RespWriter reply) {
        return reply.size() > 0 && reply.bytes()[0] == '-';
    }

    /** Handles a command whose reply is an error. Returns only if errors are to be ignored. */
    void handle(String command, RespWriter reply) throws IOException {
        handle(command, reply.bytes(), 0);
    }

    /** Handles each error in the reply of an EXEC that ran these commands. */
    void handleTransaction(List<String> commands, RespWriter reply) throws IOException {
        byte[] bytes = reply.bytes();
        int at = endOfLine(bytes, 0) + 2;
        for (int i = 0; i < commands.size() && at < reply.size(); i++) {
            if (bytes[at] == '-') {
                handle(commands.get(i), bytes, at);
            }
            at = endOfReply(bytes, at);
        }
    }

    private void handle(String command, byte[] reply, int start) throws IOException {
        // The arguments are left out, as they may be long or secret.
        String error =
                new String(reply, start + 1, endOfLine(reply, start) - start - 1, UTF_8)
                        .replaceFirst("(?s), with args.*", "");
        String reason =
                LogFormat.sanitize("its command '%s' failed here: %s".formatted(command, error));
        PropagationErrorBehavior behavior = config.get(Settings.PROPAGATION_ERROR_BEHAVIOR);
        if (behavior == PropagationErrorBehavior.IGNORE) {
            logIgnored(command, reason);
        } else if (behavior != PropagationErrorBehavior.STOP
                && config.get(Settings.REPLICA_READ_ONLY)) {
            // As in Redis, a writable replica never panics: its own clients can cause the error.
            throw new Panic(reason);
        } else {
            throw new IOException(reason);
        }
    }

    private void logIgnored(String command, String reason) {
        if (logged.isEmpty() || loop.nanoTime() - quietSinceNanos > QUIET_NANOS) {
            quietSinceNanos = loop.nanoTime();
            logged.clear();
        }
        if (logged.size() < MAX_LINES_AT_ONCE && logged.add(command)) {
            log.warning("== CRITICAL == The data may differ from the primary's, since " + reason);
        }
    }

    /** Skips one reply in RESP2. */
    private static int endOfReply(byte[] bytes, int start) {
        int at = start;
        for (long left = 1; left > 0; left--) {
            byte type = bytes[at];
            int end = endOfLine(bytes, at);
            int count =
                    type == '*' || type == '$'
                            ? Integer.parseInt(new String(bytes, at + 1, end - at - 1, ISO_8859_1))
                            : -1;
            at = end + 2;
            if (count >= 0 && type == '$') {
                at += count + 2;
            } else if (count >= 0) {
                left += count;
            }
        }
        return at;
    }

    private static int endOfLine(byte[] bytes, int from) {
        int at = from;
        while (bytes[at] != '\r') {
            at++;
        }
        return at;
    }
}
