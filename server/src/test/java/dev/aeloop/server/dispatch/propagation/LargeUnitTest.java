package dev.aeloop.server.dispatch.propagation;

import static dev.aeloop.server.testing.RespClient.encode;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.host.runtime.LocalServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LargeUnitTest {
    @Test
    void aLargeUnitArrivesInSmallPiecesOfWhichOnlyTheFirstBeginsACommand() throws IOException {
        List<StringBuilder> units = new ArrayList<>();
        List<Integer> lengths = new ArrayList<>();
        var sink =
                new Propagator.Sink() {
                    @Override
                    public void append(byte[] bytes, int length) {
                        units.add(new StringBuilder());
                        appendRest(bytes, length);
                    }

                    @Override
                    public void appendRest(byte[] bytes, int length) {
                        lengths.add(length);
                        units.get(units.size() - 1)
                                .append(new String(bytes, 0, length, ISO_8859_1));
                    }
                };
        String value = "0123456".repeat(300_000);
        try (var server = new LocalServer(TimeSource.SYSTEM)) {
            server.inside(core -> core.propagator().attach(sink, PropagationTarget.AOF));
            server.client.ok("MSET", "a", value, "b", "short");
            server.client.ok("SET", "c", value, "PXAT", "99999999999999");
        }

        assertThat(units)
                .map(StringBuilder::toString)
                .containsExactly(
                        encode("SELECT", "0") + encode("MSET", "a", value, "b", "short"),
                        encode("SET", "c", value, "PXAT", "99999999999999"));
        assertThat(lengths).allMatch(length -> length <= 256 * 1024);
    }
}
