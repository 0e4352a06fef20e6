package dev.aeloop.server.wire.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.Server;
import dev.aeloop.server.testing.RealRedis;
import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients route and check commands by what COMMAND says, so it must say what Redis says. */
class CommandInfoTest {
    private static final int KEY_SPECS = 8;
    private static final int SUBCOMMANDS = 9;

    @ParameterizedTest(name = "RESP{0}")
    @ValueSource(strings = {"2", "3"})
    void everyCommandIsDescribedAsByRealRedis(String protocol) throws IOException {
        try (var redis = RealRedis.start();
                var server = Server.start();
                var theirs = RespClient.connect(redis.port());
                var ours = RespClient.connect(server.port())) {
            theirs.call("HELLO", protocol);
            ours.call("HELLO", protocol);
            List<String> names = ours.call("COMMAND", "LIST").texts();
            assertThat(names).contains("get", "client|id").doesNotHaveDuplicates();

            List<Executable> checks = new ArrayList<>();
            for (String name : names) {
                Reply expected = comparable(theirs.call("COMMAND", "INFO", name).item(0), names);
                Reply actual = comparable(ours.call("COMMAND", "INFO", name).item(0), names);
                checks.add(() -> assertEquals(expected, actual, name));
            }
            assertAll(checks);
        }
    }

    /** redis-cli builds its hints from these, and shows none past a part that does not fit. */
    @Test
    void argumentsNestAsInRealRedis() throws IOException {
        // Redis gives the first two no arguments, and groups those of the third differently.
        Set<String> ownWay = Set.of("debug", "replconf", "client|kill");
        try (var redis = RealRedis.start();
                var server = Server.start();
                var theirs = RespClient.connect(redis.port());
                var ours = RespClient.connect(server.port())) {
            for (String name : ours.call("COMMAND", "LIST").texts()) {
                if (!ownWay.contains(name)) {
                    assertEquals(
                            outline(theirs.call("COMMAND", "DOCS", name).item(1)),
                            outline(ours.call("COMMAND", "DOCS", name).item(1)),
                            name);
                }
            }
        }
    }

    /** Spells a syntax without its values' names, which are our own. */
    private static String outline(Reply described) {
        Map<String, Reply> fields = described.fields();
        String type = fields.containsKey("type") ? fields.get("type").text() : "";
        String token =
                fields.containsKey("token") ? fields.get("token").text().replace("\"", "") : "";
        var parts =
                fields.containsKey("arguments")
                        ? fields.get("arguments").items().stream()
                                .map(CommandInfoTest::outline)
                                .toList()
                        : List.of("_");
        String body =
                type.equals("oneof")
                        ? "<" + String.join("|", parts) + ">"
                        : String.join(" ", parts);
        boolean optional =
                fields.containsKey("flags") && fields.get("flags").texts().contains("optional");
        return optional ? "[" + token + body + "]" : token + body;
    }

    /** Drops the prose, which is our own, and the subcommands that we lack. */
    private static Reply comparable(Reply info, List<String> ourNames) {
        if (info.items().isEmpty()) {
            return info;
        }
        List<Reply> specs =
                info.item(KEY_SPECS).items().stream().map(CommandInfoTest::withoutNotes).toList();
        List<Reply> subcommands =
                info.item(SUBCOMMANDS).items().stream()
                        .filter(subcommand -> ourNames.contains(subcommand.item(0).text()))
                        .map(subcommand -> comparable(subcommand, ourNames))
                        .sorted(Comparator.comparing(Reply::toString))
                        .toList();
        List<Reply> parts = new ArrayList<>(info.items());
        parts.set(KEY_SPECS, info.item(KEY_SPECS).withItems(specs));
        parts.set(SUBCOMMANDS, info.item(SUBCOMMANDS).withItems(subcommands));
        return info.withItems(parts);
    }

    private static Reply withoutNotes(Reply spec) {
        List<Reply> fields = spec.items();
        boolean hasNotes = spec.item(0).text().equals("notes");
        return hasNotes ? spec.withItems(fields.subList(2, fields.size())) : spec;
    }
}
