package dev.aeloop.server.dispatch.propagation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.host.runtime.LocalServer;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class ListPropagationTest {
    @Test
    void nothingThatCouldBlockOrChangedNothingIsPropagated() throws IOException {
        var sink = new RecordingSink();
        try (var server = new LocalServer(new ManualTime())) {
            server.client.call("RPUSH", "a", "1", "2", "3", "4", "5", "6");
            server.inside(core -> core.propagator().attach(sink, PropagationTarget.AOF));
            String requests =
                    """
                    BLPOP missing a 0
                    BLMOVE a b left RIGHT 0
                    BRPOPLPUSH a b 0
                    LPOP a 0
                    LREM a 0 x
                    LINSERT a BEFORE x y
                    SORT a
                    BLMPOP 0 2 missing a RIGHT COUNT 9
                    LMPOP 1 b LEFT
                    """;
            server.client.sendRaw(requests);
            server.client.read((int) requests.lines().count());
        }
        assertThat(sink.commands())
                .containsExactly(
                        "SELECT 0",
                        "LPOP a",
                        "LMOVE a b LEFT RIGHT",
                        "RPOPLPUSH a b",
                        "RPOP a 3",
                        "LPOP b 1");
    }
}
