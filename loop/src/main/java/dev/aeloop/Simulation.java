package dev.aeloop;

import dev.aeloop.sim.Faults;
import dev.aeloop.sim.SimulatedPoller;
import dev.aeloop.sim.SimulatedTransport;
import java.time.Duration;

/**
 * A loop on {@link Backend#SIMULATED}, with seeded faults. Its clock jumps over every wait, and its
 * sockets are in memory, so a test puts both the server and its clients on this one loop.
 *
 * <pre>{@code
 * try (var simulation = Simulation.open(seed)) {
 *     simulation.setShortReads(0.5);
 *     Listener.open(simulation.loop(), address, server);
 *     Connection.connect(simulation.loop(), address, timeout).thenAccept(client);
 *     simulation.runFor(Duration.ofHours(1));
 * }
 * }</pre>
 *
 * <p>The same seed gives the same run, as long as the handlers use no other clock, thread or source
 * of randomness. All faults start out off, and may be changed at any time. A chance is a
 * probability, from 0 to 1. A simulation is not thread-safe: only the loop's thread may use it.
 */
public final class Simulation implements AutoCloseable {
    private final long seed;
    private final Faults faults;
    private final EventLoop loop;

    private Simulation(long seed) {
        this.seed = seed;
        faults = new Faults(seed);
        loop = new EventLoop(Backend.SIMULATED, openBackend(faults), EventLoop.DEFAULT_CAPACITY);
    }

    /** Opens a loop with a clock and a network of its own. */
    public static Simulation open(long seed) {
        return new Simulation(seed);
    }

    static OpenBackend openBackend(Faults faults) {
        SimulatedPoller poller = new SimulatedPoller();
        return new OpenBackend(poller, new SimulatedTransport(poller, faults));
    }

    /** Returns the loop, whose {@link EventLoop#nanoTime} is the virtual clock. */
    public EventLoop loop() {
        return loop;
    }

    /**
     * Runs the loop until {@code time} has passed on the virtual clock, or the loop is stopped.
     * Unlike {@link EventLoop#run}, it returns even if nothing is left to happen.
     *
     * @throws IllegalArgumentException if the time is negative, or beyond the clock's 292 years
     */
    public void runFor(Duration time) {
        if (time.isNegative() || Timers.toNanos(time) >= Long.MAX_VALUE - loop.nanoTime()) {
            throw new IllegalArgumentException(
                    "time " + time + " is negative, or beyond the clock's 292 years");
        }
        Timer end = loop.after(time, loop::stop);
        try {
            loop.run();
        } finally {
            end.cancel();
        }
    }

    /** Sets the chance that a read from a stream returns only some of the available bytes. */
    public void setShortReads(double chance) {
        faults.shortReadChance = checkChance(chance);
    }

    /** Sets the chance that a write to a stream takes only some of the bytes that would fit. */
    public void setShortWrites(double chance) {
        faults.shortWriteChance = checkChance(chance);
    }

    /** Sets the chance that a send on a connection resets it. */
    public void setResets(double chance) {
        faults.resetChance = checkChance(chance);
    }

    /** Sets the chance that a datagram is lost. */
    public void setDatagramLoss(double chance) {
        faults.datagramLossChance = checkChance(chance);
    }

    /**
     * Sets the range of the network's one-way delay. A connection still keeps its bytes in order,
     * but datagrams may overtake each other.
     */
    public void setDelay(Duration least, Duration most) {
        loop.context().checkUsable();
        if (least.isNegative() || least.compareTo(most) > 0) {
            throw new IllegalArgumentException(least + " to " + most + " is no range of delays");
        }
        faults.minDelayNanos = Timers.toNanos(least);
        faults.maxDelayNanos = Timers.toNanos(most);
    }

    private double checkChance(double chance) {
        loop.context().checkUsable();
        if (!(chance >= 0 && chance <= 1)) {
            throw new IllegalArgumentException("chance " + chance + " is not between 0 and 1");
        }
        return chance;
    }

    /** Closes the loop. */
    @Override
    public void close() {
        loop.close();
    }

    @Override
    public String toString() {
        return "simulation with seed " + seed;
    }
}
