package dev.aeloop;

import static dev.aeloop.EventLoop.ALL_EVENTS;
import static dev.aeloop.poll.Poller.FOREVER;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.net.Connection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Flushes and input: rules 31 to 33 of the contract in docs/event-loop.md. */
class ConnectionsTest extends OnEveryBackend {
    /** With a hook set, a tick with these flags serves everything and releases nothing. */
    private static final int NO_FLUSH = ALL_EVENTS;

    private Connection near;
    private Connection far;

    @BeforeEach
    void openLink() throws IOException {
        Link link = link();
        near = link.near();
        far = link.far();
    }

    @Test
    void rule31WrittenBytesAreHeldUntilAFlush() {
        StringBuilder received = collect(far);
        loop.beforeSleep(() -> log.add("queued " + near.queuedBytes()));
        loop.after(ZERO, () -> near.write(bytes("reply")));
        tickNow();
        assertThat(near.queuedBytes()).isEqualTo(5);

        awaitText(received, "reply");
        assertThat(log).startsWith("queued 0", "queued 5");
    }

    @Test
    void rule31AWritableEventSendsOnlyReleasedBytes() {
        int released = stall(near);
        loop.beforeSleep(() -> {});
        near.write(bytes("held"));
        StringBuilder received = collect(far);
        tickUntil(NO_FLUSH, () -> received.length() >= released);
        settle(NO_FLUSH);
        assertThat(received.length()).isEqualTo(released);
        assertThat(near.queuedBytes()).isEqualTo(4);

        tickUntil(() -> received.length() > released + 3);
        assertThat(received.substring(released)).isEqualTo("held");
    }

    @Test
    void rule31CloseAfterFlushAndShutdownReleaseNothing() {
        StringBuilder atFar = collect(far);
        StringBuilder atNear = collect(near);
        far.onEnd(note("end"));
        loop.beforeSleep(() -> {});
        near.write(bytes("bye"));
        near.closeAfterFlush();
        far.write(bytes("so long"));
        far.shutdownOutput();
        settle(NO_FLUSH);
        assertThat(atFar.append(atNear)).isEmpty();
        assertThat(log).isEmpty();

        tickUntil(() -> !log.isEmpty());
        assertThat(atFar).hasToString("bye");
    }

    @Test
    void rule31ClosingDropsHeldBytes() {
        StringBuilder received = collect(far);
        near.write(bytes("never"));
        near.close();
        tickUntil(() -> !far.isOpen());
        assertThat(received).isEmpty();
    }

    @Test
    void rule32WithNoHookEveryTickFlushes() {
        StringBuilder received = collect(far);
        near.write(bytes("x"));
        tickUntil(ALL_EVENTS, () -> !received.isEmpty());
        assertThat(received).hasToString("x");
    }

    @Test
    void rule32WithAHookATickWithoutItsFlagReleasesNothingAndDoesNotSpin() {
        loop.beforeSleep(() -> {});
        near.write(bytes("x"));
        assertThat(timeoutOfTick(NO_FLUSH)).isEqualTo(FOREVER);
        assertThat(near.queuedBytes()).isOne();
    }

    @Test
    void rule32WhatBeforeSleepWritesLeavesInTheSameTick() {
        loop.beforeSleep(() -> near.write(bytes("x")));
        tickNow();
        assertThat(near.queuedBytes()).isZero();
    }

    @Test
    void rule32BytesWrittenDuringTheFlushWaitForTheNextAndMakeTheTimeoutZero() {
        near.setHighWaterMark(1);
        near.onDrain(() -> {
            near.onDrain(() -> {});
            near.write(bytes("later"));
            far.write(bytes("later"));
        });
        near.write(bytes("a"));
        far.write(bytes("b"));
        assertThat(timeoutOfTick(FULL_TICK)).isZero();
        assertThat(List.of(near.queuedBytes(), far.queuedBytes())).containsOnly(5L);

        awaitText(collect(far), "alater");
        awaitText(collect(near), "blater");
    }

    @Test
    void rule32TheApplicationCanHoldBytesAcrossTicks() {
        StringBuilder received = collect(far);
        near.write(bytes("a"));
        loop.beforeSleep(() -> near.holdOutput(true));
        settle();
        near.write(bytes("b"));
        near.closeAfterFlush();
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(FOREVER);
        assertThat(near.queuedBytes()).isEqualTo(2);

        loop.beforeSleep(null);
        near.holdOutput(false);
        tickUntil(() -> !far.isOpen());
        assertThat(received).hasToString("ab");
    }

    @Test
    void rule32HoldingDoesNotStopBytesThatWereReleased() {
        int released = stall(near);
        near.holdOutput(true);
        near.write(bytes("held"));
        StringBuilder received = collect(far);
        tickUntil(() -> received.length() >= released);
        settle();
        assertThat(received.length()).isEqualTo(released);
    }

    @Test
    void rule32StoppingRunsBeforeSleepAndOneLastFlush() {
        loop.beforeSleep(() -> log.add("queued " + near.queuedBytes()));
        loop.after(
                ZERO,
                () -> {
                    near.write(bytes("x"));
                    loop.stop();
                });
        loop.run();
        assertThat(log).containsExactly("queued 0", "queued 1");
        assertThat(near.queuedBytes()).isZero();
    }

    @Test
    void rule33BytesArriveInOrderAcrossNestedTicks() {
        StringBuilder received = new StringBuilder();
        near.onData(bytes -> {
            if (received.isEmpty()) {
                far.write(bytes("b"));
                settle();
                far.write(bytes("c"));
                settle();
            }
            received.append(take(bytes));
        });
        far.write(bytes("a"));
        awaitText(received, "abc");
    }

    @Test
    void rule33TheConnectionKeepsWhatTheHandlerLeaves() {
        near.onData(bytes -> {
            while (bytes.remaining() >= 4) {
                log.add(take(bytes.slice(bytes.position(), 4)));
                bytes.position(bytes.position() + 4);
            }
        });
        far.write(bytes("abcdef"));
        tickUntil(() -> log.size() == 1 && near.unreadBytes() == 2);
        far.write(bytes("ghi"));
        tickUntil(() -> log.size() == 2 && near.unreadBytes() == 1);
        assertThat(log).containsExactly("abcd", "efgh");
    }

    /** Counts copying instead of time: bytes were copied whenever the array is another one. */
    @Test
    void rule33ALargeMessageCostsLinearTime() {
        int size = 16 << 20;
        List<byte[]> arrays = new ArrayList<>();
        long[] copied = {0};
        near.onData(bytes -> {
            if (arrays.isEmpty() || arrays.get(arrays.size() - 1) != bytes.array()) {
                arrays.add(bytes.array());
                copied[0] += bytes.remaining();
            }
        });
        far.write(new byte[size]);
        tickUntil(() -> near.unreadBytes() == size);
        assertThat(copied[0]).isLessThan(4L * size);
        assertThat(arrays.get(arrays.size() - 1).length).isLessThanOrEqualTo(2 * size);
    }
}
