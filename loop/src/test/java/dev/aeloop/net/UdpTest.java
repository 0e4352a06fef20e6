package dev.aeloop.net;

import static dev.aeloop.Fixture.Ability.REAL_SOCKETS;
import static dev.aeloop.Fixture.Ability.SYSTEM_CALLS;
import static dev.aeloop.Testing.literal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.Backend;
import dev.aeloop.EventLoop;
import dev.aeloop.OnEveryBackend;
import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class UdpTest extends OnEveryBackend {
    private static final InetSocketAddress ANY = (InetSocketAddress) ANY_PORT;

    private UdpSocket server;
    private UdpSocket client;

    @BeforeEach
    void openSockets() throws IOException {
        server = UdpSocket.open(loop, ANY);
        client = UdpSocket.open(loop, ANY);
        server.onData((datagram, unused) -> log.add(take(datagram)));
    }

    private void send(String text) {
        assertThat(client.send(bytes(text), server.address())).isTrue();
    }

    private void expect(String... datagrams) {
        tickUntil(() -> log.size() >= datagrams.length);
        settle();
        assertThat(log).containsExactlyInAnyOrder(datagrams);
    }

    @Test
    void datagramsKeepTheirBoundsAndNameTheirSender() {
        server.onData(server::send);
        client.onData((datagram, from) -> log.add(take(datagram) + from.equals(server.address())));
        String large = "x".repeat(9000);
        List.of("one", "", large).forEach(this::send);
        expect("onetrue", "true", large + "true");
    }

    @Test
    void theLargestDatagramArrivesAndALargerOneIsRefused() {
        assumeTrue(System.getProperty("os.name").equals("Linux"), "others have lower defaults");
        String largest = "x".repeat(UdpSocket.MAX_DATAGRAM_BYTES);
        send(largest);
        assertThatThrownBy(() -> send(largest + "x")).hasMessageContaining("65508 bytes");
        expect(largest);
    }

    @Test
    void eachOfManyPeersGetsItsOwnReply() throws IOException {
        server.onData(server::send);
        for (int i = 0; i < 100; i++) {
            UdpSocket peer = UdpSocket.open(loop, ANY);
            String name = "peer " + i;
            peer.onData((datagram, unused) -> log.add("" + take(datagram).equals(name)));
            peer.send(bytes(name), server.address());
            peer.send(bytes(name), server.address());
            tickUntil(() -> log.size() == 2);
            assertThat(log).containsOnly("true");
            log.clear();
        }
    }

    @Test
    void anUnresolvedPeerAndABusyPortAreRefused() {
        var name = InetSocketAddress.createUnresolved("localhost", 1);
        assertThatThrownBy(() -> client.send(bytes("x"), name))
                .hasMessageEndingWith("not resolved");
        assertThatThrownBy(() -> UdpSocket.open(loop, name))
                .isInstanceOf(UnknownHostException.class);
        assertThatThrownBy(() -> UdpSocket.open(loop, server.address()))
                .isInstanceOf(BindException.class);
    }

    @Test
    void socketsThatAllAskForItShareAPort() throws IOException {
        assume(REAL_SOCKETS);
        assumeTrue(System.getProperty("os.name").equals("Linux"), "not every system can");
        assumeTrue(loop.backend() != Backend.EVPORT, "illumos has no SO_REUSEPORT");
        var shared = UdpSocket.Options.DEFAULT.reusePort(true);
        InetSocketAddress address = UdpSocket.open(loop, ANY, shared).address();
        assertThat(UdpSocket.open(loop, address, shared).address()).isEqualTo(address);
    }

    @Test
    void rule31ADatagramLeavesOnlyAfterBeforeSleep() {
        loop.beforeSleep(() -> {});
        send("held");
        settle(EventLoop.ALL_EVENTS);
        assertThat(log).isEmpty();
        expect("held");
    }

    @Test
    void rule31AFullSocketSendsOnlyWhatWasReleasedOnceItHasRoom() {
        assume(SYSTEM_CALLS);
        loop.beforeSleep(() -> {});
        int full = -probe.kernel().value(Constant.EAGAIN);
        probe.replace(Call.SENDTO, (call, a, b, c, d, e, f) -> full);
        send("released");
        settle();
        send("held");
        probe.restore(Call.SENDTO);
        tickUntil(EventLoop.ALL_EVENTS, () -> !log.isEmpty());
        settle(EventLoop.ALL_EVENTS);
        assertThat(log).containsExactly("released");
        expect("released", "held");
        assertThat(timeoutOfTick(FULL_TICK)).isPositive();
        assertThat(tickNow()).isZero();
    }

    @Test
    void aFullQueueTakesNothingUntilItHasDrained() {
        for (int i = 0; i < 512; i++) {
            send("x".repeat(8192));
        }
        ByteBuffer extra = ByteBuffer.allocate(1);
        assertThat(client.send(extra, server.address())).isFalse();
        assertThat(extra.remaining()).isOne();
        tickUntil(() -> client.send(extra, server.address()));
        assertThat(extra.remaining()).isZero();
    }

    @Test
    void aFailedSendCostsOneDatagram() {
        probe.intercept(
                "sendTo",
                unused -> {
                    probe.restore("sendTo");
                    throw new IOException("no route");
                });
        send("lost");
        send("next");
        expect("next");
        assertThat(takeErrors())
                .singleElement()
                .asString()
                .contains(server.address() + ": no route");
    }

    @Test
    void aHandlerThatThrowsCostsOneDatagram() {
        server.onData((datagram, unused) -> log.add("" + Integer.parseInt(take(datagram))));
        send("junk");
        send("7");
        expect("7");
        assertThat(takeErrors()).singleElement().isInstanceOf(NumberFormatException.class);
    }

    @Test
    void rule29ATickTakesABoundedNumberOfDatagrams() {
        server.onData(
                (unusedByteBuffer, unusedInetSocketAddress) -> log.add("" + loop.stats().ticks()));
        IntStream.range(0, 100).forEach(unused -> send("x"));
        tickUntil(() -> log.size() == 100);
        assertThat(log).allMatch(tick -> Collections.frequency(log, tick) <= 64);
    }

    @Test
    void rule19ADatagramOutlastsANestedTick() throws IOException {
        UdpSocket other = UdpSocket.open(loop, ANY);
        other.onData((datagram, unused) -> log.add(take(datagram)));
        server.onData((datagram, unused) -> {
            client.send(bytes("inner"), other.address());
            tickUntil(() -> !log.isEmpty());
            log.add(take(datagram));
        });
        send("outer");
        expect("inner", "outer");
    }

    @Test
    void closeAfterFlushSendsTheQueueAndCloseDropsIt() {
        send("sent");
        client.closeAfterFlush();
        assertThat(client.send(bytes("late"), server.address())).isFalse();
        expect("sent");
        assertThat(probe.openDescriptors).hasSize(1);
        server.send(bytes("dropped"), server.address());
        probe.refuse("sendTo", "it was closed");
        server.close();
        settle();
        assertThat(probe.openDescriptors).isEmpty();
    }

    @Test
    void aHandlerThatClosesItsSocketHearsNoMore() {
        server.onData((unusedByteBuffer, unusedInetSocketAddress) -> {
            log.add("heard");
            server.close();
        });
        send("one");
        send("two");
        expect("heard");
    }

    @Test
    void anIpv6SocketTalksToAnIpv4Peer() throws IOException {
        assume(REAL_SOCKETS);
        assumeTrue(NetworkInterface.getByInetAddress(literal("::1")) != null);
        UdpSocket dual = UdpSocket.open(loop, new InetSocketAddress("::", 0));
        dual.onData((datagram, from) -> log.add(take(datagram) + from.equals(server.address())));
        server.onData(server::send);
        dual.send(bytes("echo"), server.address());
        expect("echotrue");
    }

    @Test
    void theJdksSocketIsUnderstood() throws IOException {
        assume(REAL_SOCKETS);
        try (DatagramSocket peer = new DatagramSocket(ANY)) {
            server.onData((datagram, from) -> log.add(take(datagram) + from));
            peer.send(new DatagramPacket(bytes("from "), 5, server.address()));
            expect("from " + peer.getLocalSocketAddress());
        }
    }
}
