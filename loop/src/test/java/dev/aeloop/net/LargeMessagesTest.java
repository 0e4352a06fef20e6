package dev.aeloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.OnEveryBackend;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Lent buffers, and how much one connection may move in a tick. */
class LargeMessagesTest extends OnEveryBackend {
    private static final int KIB = 1024;

    private Connection near;
    private Connection far;

    @BeforeEach
    void openLink() throws IOException {
        Link link = link();
        near = link.near();
        far = link.far();
    }

    @Test
    void aLoanKeepsItsPlaceAmongWritesAndHasNoneRemainingOnceItHasLeft() {
        String text = "0123456789".repeat(60 * KIB);
        ByteBuffer heap = ByteBuffer.wrap(bytes(text));
        ByteBuffer direct = ByteBuffer.allocateDirect(6).put(bytes("direct")).flip();
        StringBuilder received = collect(far);
        near.write(bytes("<"));
        assertThat(near.lend(heap)).as("room in the queue").isFalse();
        near.lend(ByteBuffer.allocate(0));
        near.lend(direct);
        near.write(bytes(">"));
        assertThat(heap.remaining()).isEqualTo(text.length());
        assertThat(near.queuedBytes()).isEqualTo(text.length() + 8);

        awaitText(received, "<" + text + "direct>");
        assertThat(heap.position()).isEqualTo(text.length());
        assertThat(direct.hasRemaining()).isFalse();
    }

    @Test
    void aLoanIsNeverWrittenTo() {
        byte[] array = bytes("lent and spare");
        StringBuilder received = collect(far);
        near.lend(ByteBuffer.wrap(array, 0, 4));
        near.write(bytes("!!!"));
        awaitText(received, "lent!!!");
        near.write(bytes("later"));
        awaitText(received, "lent!!!later");
        assertThat(array).isEqualTo(bytes("lent and spare"));
    }

    @Test
    void aHandlerMayLendTheBufferThatItWasGiven() {
        StringBuilder received = collect(far);
        near.onData(near::lend);
        far.write(bytes("echo"));
        awaitText(received, "echo");
    }

    @Test
    void lentViewsOfInputOutliveTheLoopsBuffer() throws IOException {
        Link other = link();
        Connection source = other.near();
        source.onData(input -> {
            lendViews(input);
            log.add(take(input));
        });
        expectViewsOfBoth(text -> other.far().write(bytes(text)));
    }

    @Test
    void lentViewsOfADatagramOutliveTheLoopsBuffer() throws IOException {
        UdpSocket socket = UdpSocket.open(loop, (InetSocketAddress) ANY_PORT);
        socket.onData((datagram, unused) -> {
            lendViews(datagram);
            log.add(take(datagram));
        });
        expectViewsOfBoth(text -> socket.send(bytes(text), socket.address()));
    }

    private void lendViews(ByteBuffer input) {
        near.lend(input.duplicate());
        near.lend(input.slice());
        near.lend(input.asReadOnlyBuffer());
    }

    /** The second message lands in the first one's buffer while the loans are still queued. */
    private void expectViewsOfBoth(Consumer<String> send) {
        StringBuilder received = collect(far);
        near.holdOutput(true);
        for (String text : List.of("a", "B")) {
            send.accept(text);
            tickUntil(() -> log.contains(text));
        }
        near.holdOutput(false);
        awaitText(received, "aaaBBB");
    }

    @Test
    void aHandlersOtherBuffersAreStillLent() {
        ByteBuffer own = ByteBuffer.wrap(bytes("own"));
        StringBuilder received = collect(far);
        near.onData(input -> {
            near.lend(own);
            log.add(take(input) + own.remaining());
        });
        far.write(bytes("?"));
        awaitText(received, "own");
        assertThat(log).containsExactly("?3");
    }

    @Test
    void closingEndsEveryLoan() {
        stall(near);
        ByteBuffer queued = ByteBuffer.allocate(10);
        near.lend(queued);
        settle();
        assertThat(queued.hasRemaining()).isTrue();

        near.close();
        ByteBuffer late = ByteBuffer.allocate(10);
        assertThat(near.lend(late)).isFalse();
        assertThat(queued.hasRemaining()).isFalse();
        assertThat(late.hasRemaining()).isFalse();
    }

    @Test
    void rule29ATickReadsLittleForAHandlerThatTakesAndMoreForOneThatWaits() {
        int total = 8 * KIB * KIB;
        int[] taken = new int[1];
        near.onData(bytes -> taken[0] += take(bytes).length());
        far.write(new byte[total]);
        assertThat(largestStepTo(total, () -> taken[0])).isLessThanOrEqualTo(256 * KIB);

        near.onData(unused -> {});
        far.write(new byte[total]);
        assertThat(largestStepTo(total, near::unreadBytes)).isLessThanOrEqualTo(1536 * KIB);
    }

    @Test
    void shortAndLongMessagesInTurnAllArrive() {
        StringBuilder received = collect(near);
        var sent = new StringBuilder();
        for (int i = 0; i < 60; i++) {
            String message = ("" + i % 10).repeat(i % 15 == 3 ? 100 * KIB : 5);
            sent.append(message);
            far.write(bytes(message));
            tickUntil(() -> received.length() == sent.length());
        }
        near.onEnd(note("end"));
        far.shutdownOutput();
        tickUntil(() -> !log.isEmpty());
        assertThat(received.compareTo(sent)).isZero();
    }

    /** Ticks until the progress reaches the total, and returns the most that one tick made. */
    private int largestStepTo(int total, IntSupplier progress) {
        int[] last = {0};
        int[] largest = {0};
        tickUntil(() -> {
            largest[0] = Math.max(largest[0], progress.getAsInt() - last[0]);
            last[0] = progress.getAsInt();
            return last[0] == total;
        });
        return largest[0];
    }
}
