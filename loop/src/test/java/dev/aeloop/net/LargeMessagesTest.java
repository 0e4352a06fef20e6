package dev.aeloop.net;

import static dev.aeloop.Fixture.Ability.SYSTEM_CALLS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.OnEveryBackend;
import dev.aeloop.sys.Call;
import dev.aeloop.sys.Constant;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
    void directLoansAndTheirFramingLeaveInOneCallThatRaisesNoSignal() {
        assume(SYSTEM_CALLS);
        List<Long> flags = new ArrayList<>();
        probe.replace(
                Call.SENDMSG,
                (call, a, b, c, d, e, f) -> {
                    flags.add(c);
                    return probe.kernel().calls().call(call, a, b, c, d, e, f);
                });
        StringBuilder received = collect(far);
        near.write(bytes("<"));
        near.lend(direct("one"));
        near.lend(direct("?two").position(1).asReadOnlyBuffer());
        near.write(bytes(">"));

        awaitText(received, "<onetwo>");
        assertThat(flags).containsExactly((long) probe.kernel().value(Constant.MSG_NOSIGNAL));
        assertThat(probe.systemCalls).doesNotContain(Call.SEND);
    }

    @Test
    void aFlushSendsOnlyTheReleasedPartOfAChunkBehindALoan() {
        StringBuilder received = collect(far);
        String large = "x".repeat(3 * KIB * KIB);
        near.lend(direct(large));
        near.write(bytes("released"));
        tickNow();
        near.holdOutput(true);
        near.write(bytes("held"));

        awaitText(received, large + "released");
        settle();
        assertThat(near.queuedBytes()).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anyMixOfWritesAndLoansArrivesInOrder(boolean tls) {
        if (tls) {
            var accepted = near.startTls(TlsTest.engine(TlsTest.CONTEXT, false), PATIENCE);
            await(far.startTls(TlsTest.engine(TlsTest.CONTEXT, true), PATIENCE));
            await(accepted);
        }
        var random = new Random(1);
        StringBuilder received = collect(far);
        var sent = new StringBuilder();
        List<ByteBuffer> loans = new ArrayList<>();
        for (int i = 0; i < 120; i++) {
            String text = (i + " ").repeat(1 + random.nextInt(i % 10 == 0 ? 100 * KIB : 100));
            sent.append(text);
            if (random.nextInt(3) == 0) {
                near.write(bytes(text));
            } else {
                loans.add(random.nextBoolean() ? direct(text) : ByteBuffer.wrap(bytes(text)));
                near.lend(loans.get(loans.size() - 1));
            }
        }
        tickUntil(() -> received.length() == sent.length());
        assertThat(received.compareTo(sent)).isZero();
        assertThat(loans).noneMatch(ByteBuffer::hasRemaining);
    }

    private static ByteBuffer direct(String text) {
        return ByteBuffer.allocateDirect(text.length()).put(bytes(text)).flip();
    }

    @Test
    void anExpectedMessageGetsABufferOfItsSizeOnceAnEighthHasCome() {
        int total = 9 * KIB * KIB;
        int[] capacity = {0};
        near.onData(bytes -> {
            near.expectInput(total);
            capacity[0] = bytes.capacity();
        });
        far.write(new byte[total / 10]);
        tickUntil(() -> near.unreadBytes() == total / 10);
        assertThat(capacity[0]).isLessThan(total / 2);

        far.write(new byte[total - total / 10]);
        tickUntil(() -> near.unreadBytes() == total);
        assertThat(capacity[0]).isBetween(total, total + 64 * KIB);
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
