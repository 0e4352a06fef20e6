package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.net.UdpSocket;
import dev.aeloop.sys.Call;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What is particular to io_uring. */
class UringTest extends OnEveryBackend {
    private static final int EPERM = 1;

    /** More than the ring has requests for, and than it has buffers. */
    private static final int CROWD = 600;

    @BeforeEach
    void requireIoUring() {
        assumeTrue(fixture == Fixture.IO_URING);
    }

    @Test
    void aTickOfEchoesIsOneSystemCall() throws IOException {
        int[] echoes = {0};
        for (int i = 0; i < 8; i++) {
            Link link = link();
            link.near().onData(link.near()::write);
            link.far().onData(bytes -> echoes[0] += link.far().write(bytes) ? 1 : 0);
            link.far().write(bytes("ping"));
        }
        tickUntil(() -> echoes[0] > 100);
        probe.systemCalls.clear();
        int before = echoes[0];
        for (int i = 0; i < 50; i++) {
            loop.tick(FULL_TICK);
        }
        assertThat(probe.systemCalls).hasSize(50).containsOnly(Call.IO_URING_ENTER);
        assertThat(echoes[0]).isGreaterThan(before);
    }

    @Test
    void pausingLeavesTheBytesWithTheKernel() throws IOException {
        Link link = warmLink();
        StringBuilder received = collect(link.near());
        link.near().pauseReading();
        settle();
        link.far().write(bytes("waiting"));
        settle();
        Descriptor raw = Descriptor.wrap(loop, link.near().descriptorNumber());
        assertThat(raw.await(Descriptor.READABLE, PATIENCE)).isEqualTo(Descriptor.READABLE);
        link.near().resumeReading();
        awaitText(received, "waiting");
    }

    @Test
    void batchedSendsThatFindTheSocketFullLeaveInOrderBeforeTheClose() throws IOException {
        Link link = warmLink();
        link.far().pauseReading();
        var sent = new StringBuilder();
        for (int i = 0; link.near().queuedBytes() == 0; i++) {
            String block = (i + ",").repeat(3001);
            sent.append(block);
            link.near().write(bytes(block));
            tickNow();
        }
        link.near().closeAfterFlush();
        StringBuilder received = collect(link.far());
        link.far().onEnd(note("end"));
        link.far().resumeReading();
        tickUntil(() -> !log.isEmpty());
        assertThat(received.compareTo(sent)).isZero();
    }

    @Test
    void aCrowdOutgrowsTheRingAndItsBuffersAndLosesNothing() throws IOException {
        List<Link> links = crowdWithInputOnItsWay();
        List<StringBuilder> received = links.stream().map(link -> collect(link.near())).toList();
        // Such ticks fill buffers, and serve nobody.
        for (int i = 0; i < CROWD; i++) {
            loop.tick(EventLoop.TIME_EVENTS | EventLoop.DONT_WAIT);
        }
        for (int i = 0; i < CROWD; i++) {
            awaitText(received.get(i), "for " + i);
        }
    }

    @Test
    void buffersThatPausedConnectionsHoldDoNotMakeTheOthersSpin() throws IOException {
        List<Link> links = crowdWithInputOnItsWay();
        for (int i = 0; i < CROWD; i++) {
            loop.tick(EventLoop.TIME_EVENTS | EventLoop.DONT_WAIT);
        }
        links.forEach(link -> link.near().pauseReading());
        Link late = warmLink();
        settle();
        assertThat(tickNow()).isZero();

        StringBuilder received = collect(late.near());
        late.far().write(bytes("served"));
        awaitText(received, "served");
    }

    @Test
    void waitingToWriteToAPeerThatHasFinishedSendingDoesNotSpin() throws IOException {
        Link link = warmLink();
        link.near().onEnd(note("end"));
        int written = stall(link.near());
        link.far().shutdownOutput();
        tickUntil(() -> !log.isEmpty());
        settle();
        probe.systemCalls.clear();
        loop.after(Duration.ofMillis(50), note("waited"));
        tickUntil(() -> log.contains("waited"));
        assertThat(probe.systemCalls.size()).isLessThan(50);

        StringBuilder received = collect(link.far());
        tickUntil(() -> received.length() == written);
    }

    @Test
    void aPortIsFreeOnceItsSocketIsClosedHoweverBusyTheRingIs() throws IOException {
        UdpSocket socket = UdpSocket.open(loop, new InetSocketAddress("127.0.0.1", 0));
        socket.onData((unusedByteBuffer, unusedInetSocketAddress) -> {});
        crowdWithInputOnItsWay();
        socket.close();
        assertThat(UdpSocket.open(loop, socket.address()).address()).isEqualTo(socket.address());
    }

    @Test
    void aRingThatFailsDuringACloseEndsTheNextTickAndNotTheClose() throws IOException {
        Link link = warmLink();
        settle();
        link.near().onClose(note("closed"));
        probe.replace(Call.IO_URING_ENTER, (call, a, b, c, d, e, f) -> -EPERM);
        link.near().close();
        assertThat(log).containsExactly("closed");

        // What is still queued names a descriptor that may be another client's by now.
        probe.restore(Call.IO_URING_ENTER);
        assertThatThrownBy(this::tickNow).hasMessageContaining("io_uring_enter");
    }

    @Test
    void aRefusalNamesTheCallAndTheCause() {
        Probe refusing = new Probe();
        refusing.replace(Call.IO_URING_SETUP, (call, a, b, c, d, e, f) -> -EPERM);
        assertThatThrownBy(() -> fixture.open(refusing, 16))
                .isInstanceOf(IOException.class)
                .hasMessage("io_uring_setup: Operation not permitted (errno 1)");
    }

    /** Returns links whose near ends have bytes that the ring has yet to receive. */
    private List<Link> crowdWithInputOnItsWay() throws IOException {
        List<Link> links = new ArrayList<>();
        for (int i = 0; i < CROWD; i++) {
            links.add(warmLink());
        }
        settle();
        for (int i = 0; i < CROWD; i++) {
            int far = links.get(i).far().descriptorNumber();
            Descriptor.wrap(loop, far).write(ByteBuffer.wrap(bytes("for " + i)));
        }
        return links;
    }

    /** Returns a link whose near end has read once, and so receives through the ring. */
    private Link warmLink() throws IOException {
        Link link = link();
        StringBuilder received = collect(link.near());
        link.far().write(bytes("hello"));
        awaitText(received, "hello");
        return link;
    }
}
