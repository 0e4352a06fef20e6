package dev.aeloop.server.wire.commands;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import dev.aeloop.server.wire.commands.Transcript.Step;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the steps of one case on an emptied server, and then puts its settings back. */
final class Replay implements AutoCloseable {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");

    private final int port;
    private final Map<String, Reply> settings;
    private final Map<String, RespClient> connections = new HashMap<>();
    private final Map<String, String> variables = new HashMap<>();

    Replay(int port) {
        this.port = port;
        try (var client = RespClient.connect(port)) {
            settings = client.call("CONFIG", "GET", "*").fields();
            Await.untilEquals("1", () -> client.info("connected_clients"));
            client.ok("FLUSHALL");
            client.ok("CONFIG", "RESETSTAT");
            // A case may list the clients, so this one must be gone and not merely going.
            client.ok("QUIT");
            assertEquals(Reply.CLOSED, client.read());
        }
    }

    /** Returns the step's reply as a transcript spells it, which is empty if it reads none. */
    String run(Step step) {
        if (step.marks().contains(List.of("until"))) {
            if (step.reply().isEmpty()) {
                throw new IllegalArgumentException("write the reply to wait for");
            }
            return Await.poll(() -> runOnce(step), step.reply()::equals);
        }
        return runOnce(step);
    }

    @Override
    public void close() {
        connections.values().forEach(RespClient::close);
        try (var client = RespClient.connect(port)) {
            Map<String, Reply> changed = client.call("CONFIG", "GET", "*").fields();
            settings.forEach((name, value) -> {
                if (!value.equals(changed.get(name))) {
                    client.ok("CONFIG", "SET", name, value.text());
                }
            });
        }
    }

    private String runOnce(Step step) {
        var client =
                connections.computeIfAbsent(step.connection(), unused -> RespClient.connect(port));
        if (!step.command().isEmpty()) {
            client.sendRaw(RespClient.encode(substitute(step.command())));
        }
        if (!step.reads()) {
            return "";
        }
        Reply reply = client.read();
        for (List<String> mark : step.marks()) {
            if (mark.get(0).equals("save")) {
                variables.put(mark.get(1), reply.text());
            } else if (!mark.get(0).equals("until")) {
                reply = Marks.apply(substitute(mark), reply);
            }
        }
        return reply.toLines();
    }

    private List<String> substitute(List<String> words) {
        return words.stream()
                .map(word -> VARIABLE.matcher(word).replaceAll(name -> valueOf(name.group(1))))
                .toList();
    }

    private String valueOf(String name) {
        return Matcher.quoteReplacement(
                requireNonNull(variables.get(name), "never saved: " + name));
    }
}
