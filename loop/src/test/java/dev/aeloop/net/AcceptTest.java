package dev.aeloop.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.Fixture.Ability;
import dev.aeloop.OnEveryBackend;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;

/** Accepting and refusing new connections. */
class AcceptTest extends OnEveryBackend {
    private final List<Connection> accepted = new ArrayList<>();

    @Test
    void connectionsThatFailAsTheyAreAcceptedDoNotPauseTheListener() throws IOException {
        int[] calls = {0};
        probe.intercept(
                "accept",
                unused -> {
                    if (++calls[0] % 4 != 0) {
                        throw new IOException("Software caused connection abort");
                    }
                });
        var listener = Listener.open(loop, ANY_PORT, accepted::add);
        for (int i = 0; i < 20; i++) {
            var unused = Connection.connect(loop, listener.address(), PATIENCE);
        }
        tickUntil(() -> accepted.size() == 20);
        assertThat(takeErrors()).as("a pause is reported").isEmpty();
    }

    @Test
    void aRefusalFreesTheDescriptorAtOnceAndIsRead() throws IOException {
        var listener =
                Listener.open(
                        loop,
                        ANY_PORT,
                        connection -> {
                            connection.refuse(new byte[] {'n', 'o'});
                            boolean isOpen =
                                    probe.openDescriptors.contains(connection.descriptorNumber());
                            log.add(isOpen ? "open" : "closed");
                        });
        var connecting = Connection.connect(loop, listener.address(), PATIENCE);
        tickUntil(connecting::isDone);
        StringBuilder received = collect(connecting.join());
        tickUntil(() -> !connecting.join().isOpen());
        assertThat(received).hasToString("no");
        assertThat(log).containsExactly("closed");
    }

    @Test
    void aRefusalCannotOvertakeHeldOutput() throws IOException {
        Connection used = link().near();
        used.write(bytes("held"));
        assertThatThrownBy(() -> used.refuse(new byte[1]))
                .isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aConnectionComesFromTheSourceThatWasAskedFor() throws IOException {
        assumeTrue(OS.LINUX.isCurrentOs() || !fixture.has(Ability.REAL_SOCKETS));
        var target = (InetSocketAddress) Listener.open(loop, ANY_PORT, accepted::add).address();
        InetAddress source = InetAddress.getByName("127.0.0.2");
        var unused = Connection.connect(loop, target, source, PATIENCE);
        tickUntil(() -> !accepted.isEmpty());
        assertThat(((InetSocketAddress) accepted.get(0).remoteAddress()).getAddress())
                .isEqualTo(source);

        var mixed = Connection.connect(loop, target, InetAddress.getByName("::1"), PATIENCE);
        assertThatThrownBy(mixed::join).cause().isInstanceOf(ConnectException.class);
    }
}
