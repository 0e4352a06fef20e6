package dev.aeloop.server.base.time;

import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** Time that moves only when a test says so. One thread may move it while another reads. */
public final class ManualTime implements TimeSource {
    public static final long START_MILLIS = 1_700_000_000_000L;

    private final AtomicLong nanos = new AtomicLong(-123_456_789);
    private volatile Instant dateAtZero =
            Instant.ofEpochMilli(START_MILLIS).minusNanos(nanos.get());

    public void advanceMillis(long millis) {
        nanos.addAndGet(millis * 1_000_000);
    }

    /** Changes the date alone, as an administrator can. */
    void setDate(Instant date) {
        dateAtZero = date.minusNanos(nanos.get());
    }

    @Override
    public long monotonicNanos() {
        return nanos.get();
    }

    @Override
    public Instant now() {
        return dateAtZero.plusNanos(nanos.get());
    }
}
