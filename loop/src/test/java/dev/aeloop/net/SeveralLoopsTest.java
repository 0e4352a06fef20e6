package dev.aeloop.net;

import static dev.aeloop.Fixture.Ability.REAL_SOCKETS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.Backend;
import dev.aeloop.EventLoop;
import dev.aeloop.OnEveryBackend;
import dev.aeloop.Probe;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SeveralLoopsTest extends OnEveryBackend {
    private final Probe otherProbe = new Probe();
    private EventLoop other;

    @BeforeEach
    void openOtherLoop() throws IOException {
        assume(REAL_SOCKETS);
        other = openAnotherLoop(otherProbe);
    }

    @AfterEach
    void closeOtherLoop() {
        if (other != null) {
            other.close();
            assertThat(otherProbe.openDescriptors).isEmpty();
        }
    }

    private void runOtherLoopDuring(Runnable test) throws InterruptedException {
        Runnable body =
                () -> {
                    try (EventLoop owned = other) {
                        owned.run();
                    }
                };
        var thread = new Thread(body, "other");
        thread.start();
        try {
            test.run();
        } finally {
            other.stop();
            thread.join();
        }
    }

    @Test
    void loopsThatShareAPortBothGetClients() throws IOException, InterruptedException {
        assumeTrue(System.getProperty("os.name").equals("Linux"), "others do not spread clients");
        assumeTrue(loop.backend() != Backend.EVPORT, "illumos has no SO_REUSEPORT");
        var shared = Listener.Options.DEFAULT.reusePort(true).backlog(128);
        SocketAddress address =
                Listener.open(loop, ANY_PORT, shared, c -> c.write(bytes("a"))).address();
        assertThatThrownBy(() -> Listener.open(other, address, unused -> {}))
                .isInstanceOf(BindException.class);
        Listener.open(other, address, shared, c -> c.write(bytes("b")));
        runOtherLoopDuring(() -> {
            for (int i = 0; i < 200 && !log.containsAll(List.of("a", "b")); i++) {
                StringBuilder greeting = collect(connect(address));
                tickUntil(() -> !greeting.isEmpty());
                log.add(greeting.toString());
            }
        });
        assertThat(log).contains("a", "b");
    }

    @Test
    void aUnixSocketHasNoPortToShare(@TempDir Path folder) {
        var path = UnixDomainSocketAddress.of(folder.resolve("s"));
        var shared = Listener.Options.DEFAULT.reusePort(true);
        assertThatThrownBy(() -> Listener.open(loop, path, shared, unused -> {}))
                .hasMessage("a Unix socket has no port to share");
    }

    @Test
    void aMovedConnectionKeepsWhatHadArrived() throws IOException, InterruptedException {
        Link link = link();
        link.far().write(bytes("hello from "));
        settle();
        link.near().onClose(note("closed"));
        Consumer<Connection> serve =
                moved ->
                        moved.onData(bytes -> {
                            moved.write(bytes);
                            moved.write(bytes(Thread.currentThread().getName()));
                        });
        runOtherLoopDuring(() -> {
            assertThat(link.near().moveTo(other, serve)).isTrue();
            link.near().close();
            awaitText(collect(link.far()), "hello from other");
        });
        assertThat(log).containsExactly("closed");
        tickUntil(() -> !link.far().isOpen());
    }

    @Test
    void anOutgoingConnectionCanMoveAndComeBack() throws IOException {
        Link link = link();
        link.far().moveTo(other, away -> away.moveTo(loop, back -> back.onData(back::write)));
        other.tick(FULL_TICK | EventLoop.DONT_WAIT);
        link.near().write(bytes("echo"));
        awaitText(collect(link.near()), "echo");
    }

    private void awaitDisconnect(Connection connection) {
        collect(connection);
        tickUntil(() -> !connection.isOpen());
    }

    @Test
    void movingToAClosedLoopClosesTheSocket() throws IOException {
        Link link = link();
        other.close();
        assertThat(link.near().moveTo(other, unused -> log.add("arrived"))).isFalse();
        awaitDisconnect(link.far());
        assertThat(log).isEmpty();
    }

    @Test
    void aLoopThatClosesBeforeItsNextTickClosesTheSocket() throws IOException {
        Link link = link();
        assertThat(link.near().moveTo(other, moved -> moved.onClose(note("closed")))).isTrue();
        other.close();
        awaitDisconnect(link.far());
        assertThat(log).containsExactly("closed");
    }

    @Test
    void aHandlerThatThrowsClosesTheSocket() throws IOException {
        Link link = link();
        other.onError(e -> log.add(e.getMessage()));
        link.near()
                .moveTo(
                        other,
                        unused -> {
                            throw new IllegalStateException("no room");
                        });
        other.tick(FULL_TICK | EventLoop.DONT_WAIT);
        awaitDisconnect(link.far());
        assertThat(log).containsExactly("no room");
    }

    @Test
    void aConnectionThatIsInUseOrClosedStays() throws IOException {
        Link link = link();
        StringBuilder received = collect(link.near());
        link.far().write(bytes("x"));
        awaitText(received, "x");
        for (Connection used : List.of(link.near(), link.far())) {
            assertThatThrownBy(() -> used.moveTo(other, unused -> {}))
                    .hasMessageContaining("only before");
            assertThat(used.isOpen()).isTrue();
        }
        link.near().close();
        assertThat(link.near().moveTo(other, unused -> {})).isFalse();
    }

    @Test
    void anotherBackEndIsRefusedWithNothingLost() throws IOException {
        assumeTrue(loop.backend() != Backend.JDK);
        Connection connection = link().near();
        try (EventLoop jdk = EventLoop.open(Backend.JDK)) {
            assertThatThrownBy(() -> connection.moveTo(jdk, unused -> {}))
                    .hasMessageEndingWith("to jdk");
        }
        assertThat(connection.isOpen()).isTrue();
    }
}
