package dev.aeloop.net;

import static dev.aeloop.Descriptor.NONE;
import static dev.aeloop.Descriptor.WRITABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.aeloop.EventLoop;
import dev.aeloop.OnEveryBackend;
import dev.aeloop.Probe;
import dev.aeloop.poll.Poller;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Pausing, full queues and limits. */
class BackPressureTest extends OnEveryBackend {
    private Connection near;
    private Connection far;

    @BeforeEach
    void openLink() throws IOException {
        Link link = link();
        near = link.near();
        far = link.far();
    }

    @Test
    void pausingStopsTheIntakeUntilItIsResumed() {
        StringBuilder received = collect(near);
        near.pauseReading();
        int written = stall(far);
        settle();
        assertThat(received).isEmpty();
        assertThat(near.unreadBytes()).isZero();
        assertThat(far.queuedBytes()).isPositive();

        near.resumeReading();
        tickUntil(() -> received.length() == written);
    }

    @Test
    void aPipeKeepsToItsTargetsPaceAndPassesTheEndOn() throws IOException {
        Link onward = link();
        near.pipeTo(onward.near());
        int written = stall(far);
        far.shutdownOutput();
        settle();
        assertThat(onward.near().queuedBytes()).isLessThanOrEqualTo(512 * 1024);

        StringBuilder received = collect(onward.far());
        onward.far().onEnd(note("end"));
        tickUntil(() -> !log.isEmpty());
        assertThat(received.length()).isEqualTo(written);
    }

    @Test
    void aPipeStaysOnOneLoop() throws IOException {
        try (EventLoop other = openAnotherLoop(new Probe())) {
            var address = Listener.open(other, ANY_PORT, unused -> {}).address();
            var attempt = Connection.connect(other, address, PATIENCE);
            while (!attempt.isDone()) {
                other.tick(FULL_TICK);
            }
            assertThatIllegalArgumentException().isThrownBy(() -> near.pipeTo(attempt.join()));
        }
    }

    @Test
    void resumingOffersWhatWasLeftThoughNothingMoreArrives() {
        near.onData(unused -> near.pauseReading());
        far.write(bytes("x"));
        tickUntil(() -> near.unreadBytes() == 1);

        StringBuilder received = collect(near);
        near.redeliver();
        assertThat(timeoutOfTick(FULL_TICK)).isEqualTo(Poller.FOREVER);
        assertThat(received).isEmpty();
        near.resumeReading();
        awaitText(received, "x");
    }

    @Test
    void aHandlerThatAsksForRedeliveryIsCalledOnceATick() {
        near.onData(unused -> {
            log.add("offered");
            near.redeliver();
        });
        far.write(bytes("x"));
        tickUntil(() -> !log.isEmpty());
        tickNow();
        assertThat(log).hasSize(2);
    }

    @Test
    void aWriteSaysWhenTheQueueIsFullAndOnlyThenIsThereADrain() {
        near.setHighWaterMark(4);
        near.onDrain(() -> log.add("drained to " + near.queuedBytes()));
        StringBuilder received = collect(far);
        assertThat(near.write(bytes("abc"))).isTrue();
        awaitText(received, "abc");
        assertThat(log).isEmpty();

        assertThat(near.write(bytes("def"))).isTrue();
        assertThat(near.write(bytes("g"))).isFalse();
        assertThat(near.write(bytes("h"))).isFalse();
        awaitText(received, "abcdefgh");
        settle();
        assertThat(log).containsExactly("drained to 0");
    }

    @Test
    void theDrainWaitsForASlowReader() {
        stall(near);
        near.onDrain(() -> log.add("drained to " + near.queuedBytes()));
        settle();
        assertThat(log).isEmpty();

        collect(far);
        tickUntil(() -> !log.isEmpty());
        assertThat(log).containsExactly("drained to 0");
    }

    @Test
    void aProxyThatHeedsBackPressureHoldsLittle() throws IOException {
        Link upstream = link();
        Connection out = upstream.near();
        long[] mostQueued = {0};
        near.onData(bytes -> {
            if (!out.write(bytes)) {
                near.pauseReading();
            }
            mostQueued[0] = Math.max(mostQueued[0], out.queuedBytes());
        });
        out.onDrain(near::resumeReading);
        int written = stall(far);

        StringBuilder received = collect(upstream.far());
        tickUntil(() -> received.length() == written);
        assertThat(mostQueued[0]).isLessThan(512 * 1024);
    }

    @Test
    void writableIsWatchedOnlyWhileBytesRemain() {
        int number = near.descriptorNumber();
        probe.intercept("change", unused -> log.add("change"));
        near.write(bytes("x"));
        tickNow();
        assertThat(log).isEmpty();

        stall(near);
        assertThat(probe.polledMask(number)).isEqualTo(WRITABLE);
        collect(far);
        tickUntil(() -> near.queuedBytes() == 0);
        assertThat(probe.polledMask(number)).isEqualTo(NONE);
    }

    @Test
    void aTicksWritesLeaveInOneSend() {
        probe.intercept("send", unused -> log.add("send"));
        for (int i = 0; i < 100; i++) {
            near.write(bytes("+PONG\r\n"));
        }
        tickNow();
        assertThat(log).hasSize(1);
    }

    @Test
    void oneByteOverTheInputLimitFailsTheConnection() {
        near.setInputLimit(100_000);
        near.onData(unused -> {});
        far.write(new byte[100_000]);
        tickUntil(() -> near.unreadBytes() == 100_000);
        assertThat(near.isOpen()).isTrue();

        far.write(new byte[1]);
        tickUntil(() -> !near.isOpen());
        assertThat(near.failure().orElseThrow()).hasMessageContaining("100000 bytes");
        assertThat(near.unreadBytes()).isZero();
    }

    @Test
    void bytesThatAreTakenDoNotCountTowardsTheInputLimit() {
        near.setInputLimit(1);
        StringBuilder received = collect(near);
        far.write(new byte[200_000]);
        tickUntil(() -> received.length() == 200_000);
        assertThat(near.isOpen()).isTrue();
    }

    @Test
    void limitsOutOfRangeAreRefusedByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.setInputLimit(Connection.MAX_INPUT_BYTES + 1))
                .withMessageContaining("input limit");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.setHighWaterMark(0))
                .withMessageContaining("high-water mark");
    }
}
