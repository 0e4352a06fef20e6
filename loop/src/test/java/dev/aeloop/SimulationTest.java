package dev.aeloop;

import static dev.aeloop.Testing.failureOf;
import static dev.aeloop.Testing.literal;
import static dev.aeloop.Testing.resultOf;
import static dev.aeloop.Testing.startDaemon;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import dev.aeloop.net.UdpSocket;
import dev.aeloop.sim.Faults;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the simulated back end promises beyond the contract. */
class SimulationTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final SocketAddress SERVER = new InetSocketAddress("192.0.2.1", 80);

    private final Simulation simulation = Simulation.open(1);
    private final EventLoop loop = simulation.loop();

    /** Opens the back end with the faults that lose nothing, under which the contract holds. */
    static OpenBackend withHarmlessFaults() {
        Faults faults = new Faults(1);
        faults.shortReadChance = 0.5;
        faults.shortWriteChance = 0.5;
        faults.maxDelayNanos = 500_000;
        return Simulation.openBackend(faults);
    }

    @AfterEach
    void close() {
        simulation.close();
    }

    private Connection connect(SocketAddress address) {
        var attempt = Connection.connect(loop, address, HOUR);
        simulation.runFor(ofSeconds(10));
        return resultOf(attempt);
    }

    /** Returns the size of each read. */
    private static List<Integer> drain(Connection connection) {
        List<Integer> sizes = new ArrayList<>();
        connection.onData(bytes -> {
            sizes.add(bytes.remaining());
            bytes.position(bytes.limit());
        });
        return sizes;
    }

    @Test
    void timersRunExactlyOnTimeAndAYearTakesNoWaiting() {
        List<Long> times = new ArrayList<>();
        loop.every(Duration.ofDays(1), () -> times.add(loop.nanoTime()));
        simulation.runFor(Duration.ofDays(365));
        assertThat(times).hasSize(365).allMatch(time -> time % Duration.ofDays(1).toNanos() == 0);
        assertThat(loop.nanoTime()).isEqualTo(Duration.ofDays(365).toNanos());
    }

    @Test
    void runForReturnsWithNothingToWaitForAndSoonerOnAStop() {
        simulation.runFor(HOUR);
        loop.after(HOUR, loop::stop);
        simulation.runFor(HOUR.multipliedBy(2));
        assertThat(loop.nanoTime()).isEqualTo(2 * HOUR.toNanos());
        simulation.runFor(HOUR.multipliedBy(5));
        assertThat(loop.nanoTime()).isEqualTo(7 * HOUR.toNanos());
    }

    @Test
    void aLoopThatNeverWaitsStillMovesTheClock() {
        loop.every(ZERO, () -> {});
        simulation.runFor(ofMillis(1));
        assertThat(loop.stats().ticks()).isEqualTo(1000);
    }

    @Test
    void runWithNothingToWaitForBlocksUntilAnotherThreadActs() throws InterruptedException {
        loop.after(ChronoUnit.FOREVER.getDuration(), loop::stop);
        Thread runner = startDaemon(loop::run);
        awaitBlocked(runner);
        CompletableFuture<Long> time = CompletableFuture.supplyAsync(loop::nanoTime, loop);
        assertThat(time.join()).isLessThan(1_000_000);
        awaitBlocked(runner);
        runner.interrupt();
        runner.join();
    }

    private static void awaitBlocked(Thread thread) throws InterruptedException {
        while (thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
    }

    /** Has ten clients echo random bytes, checks what they get, and returns all that happened. */
    private static List<String> echoRun(long seed, Consumer<Simulation> faults) throws IOException {
        List<String> trace = new ArrayList<>();
        byte[] message = new byte[200_000];
        new Random(0).nextBytes(message);
        try (Simulation run = Simulation.open(seed)) {
            faults.accept(run);
            EventLoop loop = run.loop();
            Listener.open(loop, SERVER, server -> server.onData(server::write));
            List<Runnable> checks = new ArrayList<>();
            for (int i = 0; i < 10; i++) {
                Connection.connect(loop, SERVER, HOUR)
                        .thenAccept(client -> checks.add(talk(loop, client, message, trace)));
            }
            run.runFor(HOUR);
            assertThat(checks).hasSize(10).allSatisfy(Runnable::run);
        }
        return trace;
    }

    private static Runnable talk(
            EventLoop loop, Connection client, byte[] message, List<String> trace) {
        var received = new ByteArrayOutputStream();
        client.write(message);
        client.shutdownOutput();
        client.onData(bytes -> {
            trace.add(loop.nanoTime() + " " + client.descriptorNumber() + " " + bytes.remaining());
            received.write(bytes.array(), bytes.position(), bytes.remaining());
            bytes.position(bytes.limit());
        });
        client.onClose(() -> trace.add(client.failure().map(Exception::getMessage).orElse("done")));
        return () -> {
            assertThat(client.isOpen()).isFalse();
            int length = client.failure().isPresent() ? received.size() : message.length;
            assertThat(Arrays.mismatch(received.toByteArray(), Arrays.copyOf(message, length)))
                    .isEqualTo(-1);
        };
    }

    private static void allFaults(Simulation simulation) {
        simulation.setShortReads(0.5);
        simulation.setShortWrites(0.5);
        simulation.setDelay(ofMillis(1), ofMillis(200));
        simulation.setResets(0.02);
    }

    @Test
    void theSameSeedGivesTheSameRunAndAnotherADifferentOne() throws IOException {
        List<String> previous = List.of();
        List<String> everything = new ArrayList<>();
        for (long seed = 0; seed < 10; seed++) {
            List<String> trace = echoRun(seed, SimulationTest::allFaults);
            assertThat(echoRun(seed, SimulationTest::allFaults)).isEqualTo(trace);
            assertThat(trace).isNotEqualTo(previous);
            previous = trace;
            everything.addAll(trace);
        }
        assertThat(everything).contains("done", "Connection reset");
    }

    @Test
    void shortReadsAndShortWritesEachCutTheStreamAndLoseNothing() throws IOException {
        int whole = echoRun(1, unused -> {}).size();
        assertThat(echoRun(1, run -> run.setShortReads(1))).hasSizeGreaterThan(2 * whole);
        assertThat(echoRun(1, run -> run.setShortWrites(1))).hasSizeGreaterThan(2 * whole);
    }

    @Test
    void connectingAndAnEchoEachTakeTwoDelays() throws IOException {
        simulation.setDelay(ofMillis(50), ofMillis(50));
        List<Long> millis = new ArrayList<>();
        Listener.open(loop, SERVER, server -> server.onData(server::write));
        Connection.connect(loop, SERVER, HOUR)
                .thenAccept(client -> {
                    millis.add(loop.nanoTime() / 1_000_000);
                    client.write(new byte[1]);
                    client.onData(unused -> millis.add(loop.nanoTime() / 1_000_000));
                });
        simulation.runFor(HOUR);
        assertThat(millis).containsExactly(100L, 200L);
    }

    @Test
    void aDelayCanTimeAnAttemptOut() throws IOException {
        simulation.setDelay(ofSeconds(3), ofSeconds(3));
        List<Connection> accepted = new ArrayList<>();
        Listener.open(loop, SERVER, accepted::add);
        var attempt = Connection.connect(loop, SERVER, ofSeconds(5));
        simulation.runFor(ofSeconds(4));
        drain(accepted.get(0));
        simulation.runFor(HOUR);
        assertThat(failureOf(attempt)).hasMessageContaining("within 5000 ms");
        assertThat(accepted.get(0).isOpen()).isFalse();
    }

    @Test
    void aResetFailsBothEnds() throws IOException {
        List<Connection> ends = new ArrayList<>();
        Listener.open(loop, SERVER, ends::add);
        Connection client = connect(SERVER);
        ends.add(client);
        ends.forEach(SimulationTest::drain);
        simulation.setResets(1);
        client.write(new byte[1]);
        simulation.runFor(HOUR);
        assertThat(ends)
                .hasSize(2)
                .allSatisfy(end -> assertThat(end.failure().get()).hasMessage("Connection reset"));
    }

    @Test
    void aConnectionHoldsSixtyFourKibibytes() throws IOException {
        Listener.open(loop, SERVER, unused -> {});
        Connection client = connect(SERVER);
        client.write(new byte[64 * 1024 + 7]);
        simulation.runFor(HOUR);
        assertThat(client.queuedBytes()).isEqualTo(7);
    }

    @Test
    void clientsBeyondTheBacklogGetInASecondLater() throws IOException {
        List<Long> seconds = new ArrayList<>();
        var options = Listener.Options.DEFAULT.backlog(2);
        Listener.open(
                loop, SERVER, options, unused -> seconds.add(loop.nanoTime() / 1_000_000_000));
        for (int i = 0; i < 5; i++) {
            Connection.connect(loop, SERVER, HOUR);
        }
        simulation.runFor(HOUR);
        assertThat(seconds).containsExactly(0L, 0L, 1L, 1L, 2L);
    }

    /** Sends numbered datagrams at one moment, and returns the numbers in order of arrival. */
    private List<Byte> sendDatagrams(int count, int bytesEach) throws IOException {
        List<Byte> arrived = new ArrayList<>();
        var anyPort = new InetSocketAddress("127.0.0.1", 0);
        UdpSocket receiver = UdpSocket.open(loop, anyPort);
        receiver.onData((bytes, unused) -> arrived.add(bytes.get()));
        UdpSocket sender = UdpSocket.open(loop, anyPort);
        for (int i = 0; i < count; i++) {
            sender.send(Arrays.copyOf(new byte[] {(byte) i}, bytesEach), receiver.address());
        }
        simulation.runFor(HOUR);
        return arrived;
    }

    @Test
    void datagramsOvertakeEachOtherAndGetLost() throws IOException {
        List<Byte> inOrder = sendDatagrams(100, 1);
        assertThat(inOrder).hasSize(100).isSorted();
        simulation.setDelay(ZERO, ofSeconds(1));
        assertThat(sendDatagrams(100, 1)).hasSameElementsAs(inOrder).isNotEqualTo(inOrder);
        simulation.setDatagramLoss(0.5);
        assertThat(sendDatagrams(100, 1)).hasSizeBetween(30, 70).doesNotHaveDuplicates();
    }

    @Test
    void datagramsThatDoNotFitTheReceiversBufferAreDropped() throws IOException {
        assertThat(sendDatagrams(4, 65_500)).hasSize(3);
    }

    @Test
    void namesResolveWithoutAResolver() throws IOException {
        var transport = loop.context().transport();
        assertThat(transport.resolve("db.test")).containsExactly(literal("127.0.0.1"));
        assertThat(transport.resolve("::1")).containsExactly(literal("::1"));
        assertThatThrownBy(() -> transport.resolve("db.invalid"))
                .isInstanceOf(UnknownHostException.class);
    }

    @Test
    void aWildcardTakesEveryAddressOfItsFamily() throws IOException {
        Listener.open(loop, new InetSocketAddress("0.0.0.0", 80), unused -> {});
        Listener.open(loop, new InetSocketAddress("::1", 80), unused -> {});
        Listener.open(loop, new InetSocketAddress("::", 81), unused -> {});
        assertThat(connect(SERVER).isOpen()).isTrue();
        assertThat(connect(new InetSocketAddress("192.0.2.9", 81)).isOpen()).isTrue();
        assertThatThrownBy(() -> Listener.open(loop, SERVER, unused -> {}))
                .isInstanceOf(BindException.class);
    }

    @Test
    void aUnixListenerLeavesARealFileAlone(@TempDir Path folder) throws IOException {
        Path path = Files.writeString(folder.resolve("s"), "precious");
        Listener.open(loop, UnixDomainSocketAddress.of(path), unused -> {}).close();
        assertThat(path).hasContent("precious");
    }

    @Test
    void itIsChosenOnlyByName() throws IOException {
        assertThat(Backend.available()).doesNotContain(Backend.SIMULATED);
        try (EventLoop named = EventLoop.open(Backend.named("simulated"))) {
            named.after(HOUR, named::stop);
            named.run();
            assertThat(named.nanoTime()).isEqualTo(HOUR.toNanos());
        }
    }

    @Test
    void badSettingsAreRefusedByName() {
        for (double chance : new double[] {-0.1, 1.1, Double.NaN}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> simulation.setResets(chance))
                    .withMessage("chance %s is not between 0 and 1", chance);
        }
        assertThatIllegalArgumentException().isThrownBy(() -> simulation.setDelay(HOUR, ZERO));
        assertThatIllegalArgumentException().isThrownBy(() -> simulation.runFor(HOUR.negated()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> simulation.runFor(ChronoUnit.FOREVER.getDuration()))
                .withMessageContaining("292 years");
        simulation.close();
        assertThatIllegalStateException().isThrownBy(() -> simulation.setShortReads(1));
    }
}
