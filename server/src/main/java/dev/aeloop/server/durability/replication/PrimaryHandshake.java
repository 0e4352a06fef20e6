package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.net.Connection;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a replica says to a primary before any data flows, one question at a time. */
final class PrimaryHandshake {
    /** What the primary has agreed to. */
    sealed interface Outcome {}

    /** The stream goes on from the replica's offset, under this id if there is one. */
    record Continue(@Nullable String id) implements Outcome {}

    /** A snapshot follows, which ends with the mark if there is one, or else has this size. */
    record FullResync(String id, long offset, @Nullable String mark, long size)
            implements Outcome {}

    private static final int MAX_LINE_BYTES = 4096;
    private static final Pattern CONTINUE = Pattern.compile("\\+CONTINUE(?: (\\w{40}))?");
    private static final Pattern FULL = Pattern.compile("\\+FULLRESYNC (\\w{40}) (\\d{1,18})");
    private static final Pattern HEADER = Pattern.compile("\\$(?:EOF:(.{40})|(\\d{1,18}))");

    private final Connection connection;
    private final Deque<List<String>> questions = new ArrayDeque<>();
    private @Nullable Matcher full;

    PrimaryHandshake(
            Connection connection, Config config, ReplicationState history, boolean failingOver) {
        this.connection = connection;
        questions.add(List.of("PING"));
        String password = config.get(Settings.MASTERAUTH).bytes();
        String user = config.print(Settings.MASTERUSER);
        if (!password.isEmpty()) {
            questions.add(
                    user.isEmpty() ? List.of("AUTH", password) : List.of("AUTH", user, password));
        }
        questions.add(List.of("REPLCONF", "listening-port", String.valueOf(portOf(config))));
        String host = config.print(Settings.REPLICA_ANNOUNCE_IP);
        if (!host.isEmpty()) {
            questions.add(List.of("REPLCONF", "ip-address", host));
        }
        questions.add(List.of("REPLCONF", "capa", "eof", "capa", "psync2"));
        List<String> psync = new ArrayList<>(List.of("PSYNC"));
        psync.add(history.backlog() == null ? "?" : history.id());
        psync.add(String.valueOf(history.backlog() == null ? -1 : history.offset() + 1));
        if (failingOver) {
            psync.add("FAILOVER");
        }
        questions.add(psync);
        ask();
    }

    /** Takes the whole lines that have come, and returns null until the last. */
    @Nullable Outcome receive(ByteBuffer input) throws IOException {
        for (String line = takeLine(input); line != null; line = takeLine(input)) {
            // A primary that is preparing a snapshot sends empty lines.
            Outcome outcome = line.isEmpty() ? null : hear(line);
            if (outcome != null) {
                return outcome;
            }
        }
        return null;
    }

    /** Tells whether the primary has agreed to send a snapshot. */
    boolean awaitsSnapshot() {
        return full != null;
    }

    private @Nullable Outcome hear(String line) throws IOException {
        if (full != null) {
            Matcher header = require(HEADER, line);
            long size = header.group(2) == null ? -1 : Long.parseLong(header.group(2));
            return new FullResync(
                    full.group(1), Long.parseLong(full.group(2)), header.group(1), size);
        }
        String question = questions.remove().get(0);
        if (question.equals("PSYNC")) {
            if (line.startsWith("+CONTINUE")) {
                return new Continue(require(CONTINUE, line).group(1));
            }
            full = require(FULL, line);
            return null;
        }
        // PING may come too early to be allowed, and an old primary may not know an option.
        boolean harmless =
                question.equals("REPLCONF")
                        || (question.equals("PING") && line.matches("-(NOAUTH|NOPERM).*"));
        if (!line.startsWith("+") && !(harmless && line.startsWith("-"))) {
            throw new IOException("it answered " + question + " with " + withoutEcho(line));
        }
        ask();
        return null;
    }

    private void ask() {
        connection.write(CommandEncoder.command(questions.element().toArray(String[]::new)));
    }

    /** The error for an unknown command quotes the arguments, which may be the password. */
    private static String withoutEcho(String error) {
        return error.replaceFirst(", with args beginning with.*", "");
    }

    private static Matcher require(Pattern pattern, String line) throws IOException {
        Matcher matcher = pattern.matcher(line);
        if (!matcher.matches()) {
            throw new IOException("it answered PSYNC with " + line);
        }
        return matcher;
    }

    private static @Nullable String takeLine(ByteBuffer input) throws IOException {
        for (int length = 0; length < input.remaining(); length++) {
            if (length > MAX_LINE_BYTES) {
                throw new IOException("it does not speak Redis's protocol");
            }
            if (input.get(input.position() + length) == '\n') {
                byte[] line = new byte[length + 1];
                input.get(line);
                return new String(line, ISO_8859_1).strip();
            }
        }
        return null;
    }

    private static int portOf(Config config) {
        int announced = config.get(Settings.REPLICA_ANNOUNCE_PORT);
        if (announced != 0) {
            return announced;
        }
        int tlsPort = config.get(Settings.TLS_PORT);
        return config.get(Settings.TLS_REPLICATION) && tlsPort != 0
                ? tlsPort
                : config.get(Settings.PORT);
    }
}
