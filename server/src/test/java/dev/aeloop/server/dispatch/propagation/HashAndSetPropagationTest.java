package dev.aeloop.server.dispatch.propagation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HashAndSetPropagationTest {
    private final RecordingSink sink = new RecordingSink();

    @Test
    void onlyChangesArePropagatedAndAsTheirOutcome() throws IOException {
        try (var server = new LocalServer(new ManualTime())) {
            server.client.sendRaw("SADD one x\nSADD all x y\nHSET h f 1\n");
            server.client.read(3);
            server.inside(core -> core.propagator().attach(sink, PropagationTarget.AOF));
            server.client.sendRaw(
                    """
                    SADD one x
                    SREM one y
                    SMOVE one one x
                    SPOP one 0
                    SINTERSTORE none one none
                    HSETNX h f 2
                    HDEL h g
                    SPOP one
                    SPOP all 5
                    HINCRBYFLOAT h f 0.5
                    """);
            server.client.read(10);
        }
        assertThat(sink.commands())
                .containsExactly("SELECT 0", "SREM one x", "DEL all", "HSET h f 1.5");
    }

    /** The sizes and prefixes give each form of set, and more members than one SREM carries. */
    @ParameterizedTest
    @CsvSource({"'', 100, 60", "m, 100, 60", "m, 3000, 10", "m, 3000, 2500"})
    void poppedMembersAreTheOnesRemovedAndPropagated(String prefix, int size, int count)
            throws IOException {
        List<String> all = IntStream.range(0, size).mapToObj(i -> prefix + i).toList();
        List<String> popped;
        List<String> left;
        try (var server = new LocalServer(new ManualTime())) {
            server.client.call(
                    Stream.concat(Stream.of("SADD", "s"), all.stream()).toArray(String[]::new));
            server.inside(core -> core.propagator().attach(sink, PropagationTarget.AOF));
            popped = server.client.call("SPOP", "s", String.valueOf(count)).texts();
            left = server.client.call("SMEMBERS", "s").texts();
        }
        Stream<String> propagated =
                sink.commands().stream()
                        .filter(command -> command.startsWith("SREM s "))
                        .flatMap(command -> Stream.of(command.split(" ")).skip(2));
        assertEquals(count, popped.size());
        assertEquals(sorted(popped.stream()), sorted(propagated));
        assertEquals(sorted(all.stream()), sorted(Stream.concat(popped.stream(), left.stream())));
    }

    private static List<String> sorted(Stream<String> members) {
        return members.sorted().toList();
    }
}
