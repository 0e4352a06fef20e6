package dev.aeloop.net;

import static dev.aeloop.Fixture.Ability.REAL_TIME;
import static dev.aeloop.Testing.failureOf;
import static dev.aeloop.Testing.literal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.Backend;
import dev.aeloop.EventLoop;
import dev.aeloop.OnEveryBackend;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Names resolve through the probe, which knows only those that a test has given it. */
class HostNameTest extends OnEveryBackend {
    private static final InetAddress LISTENING = literal("127.0.0.1");

    /** An address that the probe makes fail before any packet is sent. */
    private static final InetAddress REFUSING = literal("127.0.0.2");

    private int port;

    @BeforeEach
    void listen() throws IOException {
        port =
                ((InetSocketAddress) Listener.open(loop, ANY_PORT, unused -> {}).address())
                        .getPort();
        probe.intercept(
                "connect",
                arguments -> {
                    InetAddress host = ((InetSocketAddress) arguments[0]).getAddress();
                    log.add(host.getHostAddress());
                    if (host.equals(REFUSING)) {
                        throw new ConnectException("refusal " + log.size());
                    }
                });
    }

    private CompletableFuture<Connection> connectTo(InetAddress... addresses) {
        probe.hosts.put("db.test", List.of(addresses));
        return Connection.connect(loop, "db.test", port, PATIENCE);
    }

    private Throwable awaitFailure(CompletableFuture<Connection> result) {
        tickUntil(result::isDone);
        return failureOf(result);
    }

    @Test
    void addressesAreTriedInTurnUntilOneAnswers() {
        Connection connection = await(connectTo(REFUSING, LISTENING, REFUSING));
        assertThat(connection.remoteAddress()).isEqualTo(new InetSocketAddress(LISTENING, port));
        assertThat(log).containsExactly("127.0.0.2", "127.0.0.1");
    }

    @Test
    void anAddressThatFailsLateIsPassedOverToo() {
        probe.intercept(
                "finishConnect",
                unused -> {
                    probe.restore("finishConnect");
                    throw new ConnectException("refused");
                });
        assertThat(await(connectTo(LISTENING, LISTENING)).isOpen()).isTrue();
        assertThat(log).hasSize(2);
    }

    @Test
    void theLastFailureCarriesTheEarlierOnes() {
        assertThat(awaitFailure(connectTo(REFUSING, REFUSING)))
                .hasMessage("refusal 2")
                .hasSuppressedException(new ConnectException("refusal 1"));
    }

    @Test
    void anUnknownNameFails() {
        assertThat(awaitFailure(Connection.connect(loop, "nobody.test", port, PATIENCE)))
                .isInstanceOf(UnknownHostException.class)
                .hasMessage("nobody.test");
    }

    @Test
    void silentAddressesShareTheTimeOut() {
        probe.freezeClock();
        var result = connectTo(LISTENING, LISTENING);
        int deaf = EventLoop.TIME_EVENTS; // No answer is heard without file events.
        tickUntil(deaf, () -> log.size() == 1);
        assertThat(timeoutOfTick(deaf)).isEqualTo(PATIENCE.toNanos() / 2);
        probe.advanceClock(PATIENCE.dividedBy(2));
        timeoutOfTick(deaf);
        assertThat(log).hasSize(2);
        assertThat(result).isNotDone();
        probe.advanceClock(PATIENCE.dividedBy(2));
        timeoutOfTick(deaf);
        assertThat(failureOf(result)).isInstanceOf(SocketTimeoutException.class);
        assertThat(probe.openDescriptors).hasSize(1);
    }

    /** Returns a gate that each look-up waits at. */
    private Semaphore stallLookUps() {
        assume(REAL_TIME);
        Semaphore gate = new Semaphore(0);
        probe.intercept(
                "resolve",
                unused -> {
                    try {
                        gate.acquire();
                    } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                    }
                });
        return gate;
    }

    @Test
    void aSlowLookUpLeavesTheLoopRunningAndCountsTowardsTheTimeOut() {
        Semaphore gate = stallLookUps();
        var result = connectTo(LISTENING);
        settle();
        probe.advanceClock(PATIENCE);
        tickNow();
        assertThat(failureOf(result))
                .isInstanceOf(SocketTimeoutException.class)
                .hasMessageContaining("no address for db.test");
        gate.release();
        settle();
        assertThat(log).isEmpty();
    }

    @Test
    void cancellingDuringTheLookUpOpensNoSocket() {
        connectTo(LISTENING).cancel(false);
        tickUntil(() -> loop.stats().tasks() == 1);
        assertThat(log).isEmpty();
    }

    @Test
    void closingTheLoopDuringTheLookUpFailsTheFuture() {
        stallLookUps();
        var result = connectTo(LISTENING);
        loop.close();
        assertThat(failureOf(result)).isInstanceOf(IOException.class);
    }

    @Test
    void theSystemsResolverFindsLocalhost() throws IOException {
        assumeTrue(Backend.available().contains(loop.backend()), "it opens the real back end");
        try (EventLoop real = EventLoop.open(loop.backend())) {
            var own = (InetSocketAddress) Listener.open(real, ANY_PORT, unused -> {}).address();
            var result = Connection.connect(real, "localhost", own.getPort(), PATIENCE);
            var unused = result.whenComplete((unusedConnection, unusedThrowable) -> real.stop());
            real.run();
            assertThat(result.join().remoteAddress()).isEqualTo(own);
        }
    }
}
