package dev.aeloop;

import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Descriptor.WRITABLE;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Nested ticks: rule 19 of the contract in docs/event-loop.md. */
class NestedTickTest extends OnEveryBackend {
    @Test
    void rule19TheOuterTickNeitherRepeatsNorLosesAnEvent() throws IOException {
        for (int i = 0; i < 4; i++) {
            String name = "socket " + i;
            readySocket()
                    .watch(
                            READABLE,
                            (socket, unused) -> {
                                readByte(socket);
                                log.add(name);
                                if (log.size() == 2) {
                                    tickNow();
                                }
                            });
        }
        loop.after(ZERO, note("timer"));
        tickNow();
        assertThat(log)
                .containsExactlyInAnyOrder("socket 0", "socket 1", "socket 2", "socket 3", "timer");
    }

    @Test
    void rule19ANestedTickForTimersLeavesTheOuterTicksEvents() throws IOException {
        for (int i = 0; i < 3; i++) {
            readySocket().watch(READABLE, (descriptor, mask) -> loop.tick(EventLoop.TIME_EVENTS));
        }
        loop.every(ZERO, note("timer"));
        assertThat(loop.tick(EventLoop.FILE_EVENTS)).isEqualTo(3);
    }

    @Test
    void rule19TheOtherDirectionRunsOnceAfterTheNestingHandler() throws IOException {
        Descriptor socket = readySocket();
        socket.watch(READABLE, (descriptor, mask) -> log.add("nested served " + tickNow()));
        socket.watch(WRITABLE, noteEvent("write"));
        tickNow();
        assertThat(log).containsExactly("nested served 0", "write");
    }

    @Test
    void rule19DueTimersRunOnceAndInOrderAcrossANestedTick() {
        loop.every(
                ZERO,
                () -> {
                    log.add("first begins");
                    tickNow();
                    log.add("first ends");
                });
        loop.every(ZERO, note("second"));
        loop.every(ZERO, note("third"));
        tickNow();
        assertThat(log).containsExactly("first begins", "second", "third", "first ends");
    }

    @Test
    void rule19ARunningHandlersDescriptorDoesNotEndTheNestedWait() throws IOException {
        readySocket()
                .watch(
                        READABLE | WRITABLE,
                        (descriptor, mask) -> {
                            loop.after(Duration.ofMillis(3), note("timer"));
                            log.add("nested served " + loop.tick(FULL_TICK));
                        });
        tickNow();
        tickNow();
        assertThat(log).containsExactly("timer", "nested served 1", "timer", "nested served 1");
    }

    @Test
    void rule19AMaskChangedAfterANestedTickTakesEffect() throws IOException {
        readySocket()
                .watch(
                        READABLE,
                        (socket, unused) -> {
                            tickNow();
                            socket.unwatch(READABLE);
                            socket.watch(WRITABLE, noteEvent("write"));
                        });
        tickNow();
        tickNow();
        assertThat(log).containsExactly("write");
    }

    @Test
    void rule19ANestedTickMayCloseTheRunningDescriptorAndReuseItsNumber() throws IOException {
        readySocket()
                .watch(
                        READABLE,
                        (socket, unused) -> {
                            loop.after(ZERO, socket::close);
                            tickNow();
                            readySocket().watch(READABLE, noteEvent("successor"));
                        });
        tickNow();
        tickNow();
        assertThat(log).containsExactly("successor");
    }

    @Test
    void rule19AListenerIsNotReentered() throws IOException {
        Listener listener =
                Listener.open(
                        loop,
                        ANY_PORT,
                        unused -> {
                            log.add("begins");
                            settle();
                            log.add("ends");
                        });
        Connection.connect(loop, listener.address(), PATIENCE);
        Connection.connect(loop, listener.address(), PATIENCE);
        tickUntil(() -> log.size() == 4);
        assertThat(log).containsExactly("begins", "ends", "begins", "ends");
    }

    @Test
    void rule19ADrainHandlerIsNotReenteredAndLosesNoDrain() throws IOException {
        Link link = link();
        StringBuilder received = collect(link.far());
        link.near().setHighWaterMark(1);
        link.near()
                .onDrain(() -> {
                    log.add("begins");
                    if (log.size() == 1) {
                        link.near().write(bytes("b"));
                        awaitText(received, "ab");
                    }
                    log.add("ends");
                });
        link.near().write(bytes("a"));
        tickUntil(() -> log.size() == 4);
        assertThat(log).containsExactly("begins", "ends", "begins", "ends");
    }

    @Test
    void rule19AHandlersBytesStayValidWhileOthersAreServedAndItsConnectionCloses()
            throws IOException {
        Link slow = link();
        Link other = link();
        StringBuilder others = collect(other.near());
        slow.near()
                .onData(bytes -> {
                    slow.far().write(bytes("b"));
                    other.far().write(bytes("c"));
                    awaitText(others, "c");
                    slow.near().close();
                    other.far().write(bytes("d"));
                    awaitText(others, "cd");
                    log.add(take(bytes));
                });
        slow.far().write(bytes("a"));
        tickUntil(() -> !log.isEmpty());
        assertThat(log).containsExactly("a");
    }
}
