package dev.aeloop;

import static dev.aeloop.Fixture.Ability.REAL_SOCKETS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Looks for leaked descriptors in the kernel, since the probe cannot see inside a back end. */
@EnabledOnOs(OS.LINUX)
class LeakTest extends OnEveryBackend {
    @Test
    void rule6AClosedLoopLeavesNoDescriptorInTheProcess() throws IOException {
        assume(REAL_SOCKETS);
        link(); // The JDK opens a descriptor of its own for its first socket.
        loop.close();
        Map<Integer, String> before = ProcessDescriptors.list();

        loop = fixture.open(new Probe(), 16);
        Descriptor.pipe(loop);
        Descriptor.socketPair(loop).first().await(Descriptor.WRITABLE, PATIENCE);
        Listener listener = Listener.open(loop, ANY_PORT, unused -> {});
        assertThatIOException()
                .isThrownBy(() -> Listener.open(loop, listener.address(), unused -> {}));
        Connection.connect(loop, listener.address(), PATIENCE);
        loop.close();
        assertThat(before).containsAllEntriesOf(ProcessDescriptors.list());
    }

    @Test
    void connectionsThatComeAndGoLeaveNoDescriptorInTheProcess() throws IOException {
        assume(REAL_SOCKETS);
        Listener listener = Listener.open(loop, ANY_PORT, c -> c.onData(c::write));
        Map<Integer, String> before = ProcessDescriptors.list();
        for (int i = 0; i < 30; i++) {
            Connection client = connect(listener.address());
            client.write(bytes("x"));
            awaitText(collect(client), "x");
            client.write(bytes("y"));
            switch (i % 3) {
                case 0 -> client.close();
                case 1 -> client.closeAfterFlush();
                default -> client.shutdownOutput();
            }
        }
        tickUntil(() -> probe.openDescriptors.size() == 1);
        tickNow(); // A selector lets go of a closed channel in its next selection.
        assertThat(before).containsAllEntriesOf(ProcessDescriptors.list());
    }
}
