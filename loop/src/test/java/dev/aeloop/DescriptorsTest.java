package dev.aeloop;

import static dev.aeloop.Descriptor.BARRIER;
import static dev.aeloop.Descriptor.NONE;
import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Descriptor.WRITABLE;
import static dev.aeloop.Fixture.Ability.RAW_DESCRIPTORS;
import static dev.aeloop.Fixture.Ability.SYSTEM_CALLS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.aeloop.net.Listener;
import dev.aeloop.sys.Kernel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Watching descriptors: rules 1 to 6 of the contract in docs/event-loop.md. */
class DescriptorsTest extends OnEveryBackend {
    @Test
    void aPipeCarriesBytesAndThenItsEnd() throws IOException {
        Descriptor.Pair pipe = Descriptor.pipe(loop);
        ByteBuffer into = ByteBuffer.allocate(8);
        assertThat(pipe.first().read(into)).isZero();
        readByte(makeReadable(pipe));

        pipe.second().close();
        pipe.first().await(READABLE, PATIENCE);
        assertThat(pipe.first().read(into)).isEqualTo(-1);
    }

    @Test
    void aSocketPairCarriesBytesBothWays() throws IOException {
        Descriptor.Pair pair = Descriptor.socketPair(loop);
        readByte(makeReadable(pair));
        readByte(makeReadable(new Descriptor.Pair(pair.second(), pair.first())));
    }

    @Test
    void aRawNumberCanBeWrappedAndWatched() throws IOException {
        assume(RAW_DESCRIPTORS);
        Descriptor wrapped = Descriptor.wrap(loop, readySocket().number());
        wrapped.watch(READABLE, noteEvent("read"));
        tickNow();
        assertThat(log).containsExactly("read");
        wrapped.unwatch(READABLE);
    }

    @Test
    void withoutRawDescriptorsWrappingNamesTheFlag() {
        assumeFalse(fixture.has(RAW_DESCRIPTORS));
        assertThatThrownBy(() -> Descriptor.wrap(loop, 0))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining(Kernel.NATIVE_ACCESS_HINT);
    }

    @Test
    void aNumberHasOneWatcher() throws IOException {
        assume(RAW_DESCRIPTORS);
        Descriptor socket = idleSocket();
        socket.watch(READABLE, noteEvent("read"));
        Descriptor twin = Descriptor.wrap(loop, socket.number());
        assertThatThrownBy(() -> twin.watch(WRITABLE, noteEvent("write")))
                .hasMessageContaining("another owner");
        assertThat(tickNow()).isZero();
    }

    @Test
    void aMaskWithUnknownBitsAndAClosedDescriptorAreRefused() throws IOException {
        Descriptor socket = idleSocket();
        assertThatThrownBy(() -> socket.watch(8, noteEvent("event")))
                .hasMessage("mask 8 has unknown bits");
        socket.close();
        socket.close();
        assertThatThrownBy(() -> socket.watch(READABLE, noteEvent("event")))
                .hasMessage(socket + " is closed");
        assertThatThrownBy(() -> readByte(socket)).hasMessage(socket + " is closed");
    }

    @Test
    void rule1AFixedCapacityRefusesADescriptorOutsideItAndNamesBoth() throws IOException {
        idleSocket();
        Descriptor socket = readySocket();
        int number = socket.number();
        loop.setCapacityFixed(true);
        loop.resize(number - 1);
        assertThatThrownBy(() -> socket.watch(READABLE, noteEvent("read")))
                .isInstanceOf(IOException.class)
                .hasMessage("descriptor %d does not fit a capacity of %d", number, number - 1);
        loop.resize(number);
        assertThatThrownBy(() -> socket.watch(READABLE, noteEvent("read")))
                .isInstanceOf(IOException.class);
        assertThat(socket.watched()).isEqualTo(NONE);

        loop.resize(number + 1);
        socket.watch(READABLE, noteEvent("read"));
        assertThat(tickNow()).isOne();
    }

    @Test
    void rule1TheCapacityGrowsByDefault() throws IOException {
        loop.resize(1);
        for (int i = 0; i < 100; i++) {
            Descriptor socket = readySocket();
            socket.watch(READABLE, noteEvent("read"));
            assertThat(loop.capacity()).isGreaterThan(socket.number());
        }
        assertThat(tickNow()).isEqualTo(100);
    }

    @Test
    void rule2WatchingAddsToTheMask() throws IOException {
        Descriptor socket = idleSocket();
        socket.watch(READABLE, noteEvent("read"));
        socket.watch(WRITABLE, noteEvent("write"));
        assertThat(socket.watched()).isEqualTo(READABLE | WRITABLE);
        socket.watch(BARRIER, noteEvent("never"));
        socket.watch(READABLE, noteEvent("read"));
        assertThat(socket.watched()).isEqualTo(READABLE | WRITABLE | BARRIER);
    }

    @Test
    void rule2WatchingReplacesOnlyTheHandlersOfTheDirectionsThatItNames() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(READABLE | WRITABLE, noteEvent("old"));
        socket.watch(READABLE, noteEvent("new read"));
        tickNow();
        socket.watch(WRITABLE, noteEvent("new write"));
        tickNow();
        assertThat(log).containsExactly("new read", "old", "new read", "new write");
    }

    @Test
    void rule3ARefusedChangeLeavesTheMaskAndTheHandlers() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(READABLE, noteEvent("old"));
        probe.refuse("change", "no room");
        assertThatThrownBy(() -> socket.watch(READABLE | WRITABLE | BARRIER, noteEvent("new")))
                .hasMessage("no room");
        probe.restore("change");

        assertThat(socket.watched()).isEqualTo(READABLE);
        tickNow();
        assertThat(log).containsExactly("old");
    }

    @Test
    void rule3ARefusedFirstRegistrationLeavesNoTrace() throws IOException {
        Descriptor socket = Descriptor.socketPair(loop).second();
        loop.resize(1);
        loop.beforeSleep(note("a descriptor counts as watched"));
        probe.refuse("change", "no room");
        assertThatThrownBy(() -> socket.watch(WRITABLE, noteEvent("write"))).hasMessage("no room");
        probe.restore("change");

        assertThat(socket.watched()).isEqualTo(NONE);
        assertThat(loop.capacity()).isOne();
        tickNow();
        assertThat(log).isEmpty();
    }

    @Test
    void rule3AnUnchangedMaskCostsNoSystemCall() throws IOException {
        assume(SYSTEM_CALLS);
        Descriptor socket = idleSocket();
        socket.watch(READABLE, noteEvent("read"));
        probe.systemCalls.clear();

        socket.watch(READABLE, noteEvent("another"));
        socket.watch(READABLE | BARRIER, noteEvent("a third"));
        socket.unwatch(WRITABLE);
        assertThat(probe.systemCalls).isEmpty();
    }

    @Test
    void rule4UnwatchingClearsOnlyTheNamedBits() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(READABLE | BARRIER, noteEvent("read"));
        socket.watch(WRITABLE, noteEvent("write"));
        socket.unwatch(READABLE);
        assertThat(socket.watched()).isEqualTo(WRITABLE | BARRIER);
        socket.unwatch(BARRIER);
        assertThat(socket.watched()).isEqualTo(WRITABLE);
        tickNow();
        assertThat(log).containsExactly("write");
    }

    @Test
    void rule4WritableTakesTheBarrierWithIt() throws IOException {
        Descriptor socket = idleSocket();
        socket.watch(READABLE | WRITABLE | BARRIER, noteEvent("event"));
        socket.unwatch(WRITABLE);
        assertThat(socket.watched()).isEqualTo(READABLE);
    }

    @Test
    void rule4TheBarrierAloneIsNoRegistration() throws IOException {
        Descriptor socket = readySocket();
        loop.beforeSleep(note("a descriptor counts as watched"));
        socket.watch(BARRIER, noteEvent("event"));
        assertThat(socket.watched()).isEqualTo(NONE);
        tickNow();

        socket.watch(READABLE | BARRIER, noteEvent("event"));
        socket.unwatch(READABLE);
        assertThat(socket.watched()).isEqualTo(NONE);
        tickNow();
        assertThat(log).isEmpty();
    }

    @Test
    void rule5ResizingKeepsEveryRegistration() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(READABLE | BARRIER, noteEvent("read"));
        for (int capacity : new int[] {5000, socket.number() + 1}) {
            loop.resize(capacity);
            assertThat(socket.watched()).isEqualTo(READABLE | BARRIER);
            assertThat(tickNow()).isOne();
        }
    }

    @Test
    void rule5ResizingIsRefusedIfARegistrationWouldNotFit() throws IOException {
        Descriptor socket = Descriptor.socketPair(loop).second();
        socket.watch(WRITABLE, noteEvent("write"));
        int capacity = loop.capacity();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> loop.resize(socket.number()))
                .withMessageContaining(socket.toString());
        assertThat(loop.capacity()).isEqualTo(capacity);
        assertThat(tickNow()).isOne();
    }

    @Test
    void rule5GrowingInAHandlerLosesNoEvent() throws IOException {
        for (int i = 0; i < 5; i++) {
            readySocket().watch(READABLE, (descriptor, mask) -> loop.resize(2 * loop.capacity()));
        }
        assertThat(tickNow()).isEqualTo(5);
    }

    @Test
    void rule5AHandlerMayShrinkBelowDescriptorsThatHadFired() throws IOException {
        List<Descriptor> sockets = new ArrayList<>(List.of(readySocket(), readySocket()));
        for (Descriptor socket : sockets) {
            socket.watch(
                    READABLE | WRITABLE,
                    (descriptor, mask) -> {
                        sockets.forEach(Descriptor::close);
                        loop.resize(1);
                    });
        }
        assertThat(tickNow()).isOne();
        assertThat(loop.capacity()).isOne();
    }

    @Test
    void rule6ClosingTheLoopClosesWhatItOpened() throws IOException {
        Descriptor.pipe(loop).first().watch(READABLE, noteEvent("read"));
        Descriptor.socketPair(loop);
        Listener.open(loop, ANY_PORT, unused -> {});
        Link link = link();
        link.near().onClose(note("near closed"));
        link.far().onClose(note("far closed"));
        assertThat(probe.openDescriptors).hasSize(7);

        loop.close();
        assertThat(probe.openDescriptors).isEmpty();
        assertThat(log).containsExactlyInAnyOrder("near closed", "far closed");
    }

    @Test
    void rule6ClosingTheLoopLeavesTheUsersDescriptorsOpen() throws IOException {
        assume(RAW_DESCRIPTORS);
        Descriptor users = readySocket();
        try (EventLoop other = fixture.open(new Probe(), 16)) {
            Descriptor.wrap(other, users.number()).watch(READABLE, noteEvent("read"));
            assertThat(other.tick(FULL_TICK)).isOne();
        }
        readByte(users);
    }
}
