package dev.aeloop.server.durability.replication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RespClient;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The real twemproxy shards over three servers. */
class TwemproxyTest extends ReplicationFixture {
    private static final int KEYS = 300;

    @Test
    void keysAreSpreadAndCommandsFindThem() throws IOException {
        String program = nutcracker();
        List<Node> shards = List.of(ours(), ours(), ours());
        RespClient proxy = startProxy(program, shards);

        List<String> keys = IntStream.range(0, KEYS).mapToObj(i -> "key:" + i).toList();
        proxy.sendRaw(
                keys.stream()
                        .map(key -> RespClient.encode("SET", key, key))
                        .collect(Collectors.joining()));
        assertThat(proxy.read(KEYS)).containsOnly("+OK");
        List<List<String>> held =
                shards.stream().map(shard -> shard.client.call("KEYS", "*").texts()).toList();
        assertThat(held).allMatch(some -> some.size() > KEYS / 10);
        assertThat(held.stream().flatMap(List::stream)).containsExactlyInAnyOrderElementsOf(keys);
        assertThat(proxy.call(with("MGET", keys)).texts()).isEqualTo(keys);
        assertThat(proxy.call(with("DEL", keys)).integer()).isEqualTo(KEYS);

        proxy.call("RPUSH", "{user}:from", "a", "b");
        assertThat(proxy.call("RPOPLPUSH", "{user}:from", "{user}:to").text()).isEqualTo("b");
        assertThat(
                        proxy.call("EVAL", "return redis.call('LLEN', KEYS[1])", "1", "{user}:to")
                                .integer())
                .isOne();
        proxy.call("ZADD", "ranks", "1.5", "a");
        assertThat(proxy.call("ZRANGE", "ranks", "0", "-1", "WITHSCORES").texts())
                .containsExactly("a", "1.5");
        assertThat(proxy.call("GET", "ranks").toString()).startsWith("-WRONGTYPE");
        String large = "x".repeat(100_000);
        proxy.call("HSET", "hash", "field", large);
        assertThat(proxy.call("HGET", "hash", "field").text()).isEqualTo(large);
    }

    private RespClient startProxy(String program, List<Node> shards) throws IOException {
        int port = Loopback.freePort();
        var text =
                new StringBuilder(
                        """
                        shards:
                          listen: 127.0.0.1:%d
                          redis: true
                          hash: murmur
                          hash_tag: "{}"
                          distribution: ketama
                          servers:
                        """
                                .formatted(port));
        for (int i = 0; i < shards.size(); i++) {
            text.append("    - 127.0.0.1:%d:1 shard%d\n".formatted(shards.get(i).port(), i));
        }
        Path file = Files.writeString(root.resolve("nutcracker.yml"), text);
        var command =
                new ProcessBuilder(
                        program,
                        "--conf-file=" + file,
                        "--stats-addr=" + Loopback.HOST,
                        "--stats-port=" + Loopback.freePort(),
                        "--pid-file=" + root.resolve("pid"),
                        "--output=/dev/stderr");
        Program proxy = adopt(Program.start(command));
        Optional<RespClient> client = Await.poll(() -> tryConnect(port), Optional::isPresent);
        return adopt(client.orElseThrow(() -> new AssertionError(proxy.output())));
    }

    private static Optional<RespClient> tryConnect(int port) {
        try {
            return Optional.of(RespClient.connect(port));
        } catch (UncheckedIOException e) {
            return Optional.empty();
        }
    }

    private static String[] with(String command, List<String> keys) {
        return Stream.concat(Stream.of(command), keys.stream()).toArray(String[]::new);
    }

    /** Debian puts it in a folder that only root has on its path. */
    private static String nutcracker() {
        Optional<Path> found =
                Stream.concat(
                                Stream.of(System.getenv("PATH").split(File.pathSeparator)),
                                Stream.of("/usr/sbin"))
                        .map(folder -> Path.of(folder, "nutcracker"))
                        .filter(Files::isExecutable)
                        .findFirst();
        if (found.isEmpty() && System.getenv("CI") == null) {
            abort("install nutcracker");
        }
        return found.orElseThrow(() -> new AssertionError("install nutcracker")).toString();
    }
}
