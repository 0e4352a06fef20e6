package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.concurrent.Threads;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.FsyncPolicy;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.Hold;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.durability.disk.DataFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Gets each tick's writes into the log before their replies leave, and holds back or cuts off the
 * writers whom it cannot answer truthfully.
 */
public final class AofWriter {
    private static final long SYNC_NANOS = 1_000_000_000;

    private final Config config;
    private final Propagator journal;
    private final Clients clients;
    private final Clock clock;
    private final Log log;
    private final DataFiles storage;
    private final Set<Client> held = new HashSet<>();

    /** The increments that a manifest on the disk may list: two, during a switch. */
    private final List<IncrAofFile> targets = new ArrayList<>();

    private @Nullable ExecutorService worker;
    private volatile @Nullable Thread thread;
    private @Nullable Future<?> syncing;
    private @Nullable IOException failure;
    private long lastSyncNanos;
    private long flushSleepMicros;

    // Each of these is a count of the journal's writes.
    private long attempted;
    private long written;
    private final AtomicLong synced = new AtomicLong();

    public AofWriter(
            Config config,
            Propagator journal,
            Clients clients,
            Clock clock,
            Log log,
            DataFiles storage) {
        this.config = config;
        this.journal = journal;
        this.clients = clients;
        this.clock = clock;
        this.log = log;
        this.storage = storage;
        lastSyncNanos = clock.nanos();
        clients.onResetOrClose(client -> {
            if (client.isHeld(Hold.CLOSING)) {
                held.remove(client);
            }
        });
    }

    /** Has to run before the loop flushes. While the log fails, {@link #cron} tries again. */
    public void beforeSleep() {
        if (!targets.isEmpty() && (failure == null || attempted != journal.writeCount())) {
            flush(isAlways());
        }
    }

    /** Has the loop sleep before each write to the file, as it would wait for a slow disk. */
    public void setFlushSleepMicros(long micros) {
        flushSleepMicros = micros;
    }

    /** Returns why writes cannot be logged, if they cannot. */
    public @Nullable IOException failure() {
        return failure;
    }

    /** Returns why a write, known by the journal's count after it, must not be acknowledged. */
    public @Nullable IOException failureOf(long writeCount) {
        return writeCount > written && (isAlways() || isBroken()) ? failure : null;
    }

    /** Returns the journal's count of writes as far as they have been synced. */
    public long fsyncedWriteCount() {
        return synced.get();
    }

    /** Tells whether only a rewrite can repair the log. */
    boolean isBroken() {
        return targets.stream().anyMatch(IncrAofFile::isBroken);
    }

    boolean isSyncing() {
        return syncing != null && !syncing.isDone();
    }

    /** Says which increments have to get every write. Each holds or is buffering all so far. */
    void setTargets(@Nullable IncrAofFile first, @Nullable IncrAofFile second) {
        targets.clear();
        Optional.ofNullable(first).ifPresent(targets::add);
        Optional.ofNullable(second).ifPresent(targets::add);
        flush(isAlways());
    }

    /** Says that the writes that are in the file so far have been synced by someone else. */
    void noteSynced(long writeCount) {
        synced.accumulateAndGet(writeCount, Math::max);
        lastSyncNanos = clock.nanos();
    }

    /** Writes and syncs everything, whatever the policy. */
    public void flushAndSync() {
        flush(true);
    }

    /** Closes the writers whose replies wait for a write that will not be tried again. */
    void closeHeld() {
        List.copyOf(held).forEach(Client::close);
    }

    /** Tries a failed write again, and under everysec begins a sync, of a draft increment too. */
    void cron(@Nullable IncrAofFile draft) {
        if (failure != null) {
            flush(isAlways());
        }
        if (isSyncing()
                || config.get(Settings.APPENDFSYNC) == FsyncPolicy.NO
                || clock.nanos() - lastSyncNanos < SYNC_NANOS) {
            return;
        }
        List<IncrAofFile> due =
                isAlways() || synced.get() == written ? List.of() : List.copyOf(targets);
        if (!due.isEmpty() || draft != null) {
            lastSyncNanos = clock.nanos();
            long writeCount = written;
            syncing = worker().submit(() -> syncInBackground(due, draft, writeCount));
        }
    }

    /** Returns the thread for whatever may wait for the disk. */
    ExecutorService worker() {
        if (worker == null) {
            worker = Executors.newSingleThreadExecutor(this::newThread);
        }
        return worker;
    }

    private Thread newThread(Runnable body) {
        Thread made = Threads.newDaemon("aeloop-log", body);
        thread = made;
        return made;
    }

    void close() {
        if (worker != null) {
            worker.shutdown();
        }
        // The thread ends once it has run all that is queued.
        Thread last = thread;
        if (last != null) {
            Threads.join(last);
        }
    }

    private boolean isAlways() {
        return config.get(Settings.APPENDFSYNC) == FsyncPolicy.ALWAYS;
    }

    private void syncInBackground(
            List<IncrAofFile> due, @Nullable IncrAofFile draft, long writeCount) {
        try {
            for (IncrAofFile increment : due) {
                increment.sync();
            }
            if (!due.isEmpty()) {
                synced.accumulateAndGet(writeCount, Math::max);
            }
            if (draft != null) {
                draft.sync();
            }
        } catch (IOException ignored) {
            // The increment is broken now, which its next write reports.
        }
        storage.wake();
    }

    private void sleepBeforeWrite() {
        try {
            TimeUnit.MICROSECONDS.sleep(flushSleepMicros);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void flush(boolean sync) {
        if (flushSleepMicros > 0 && !targets.isEmpty() && targets.get(0).bufferedBytes() > 0) {
            sleepBeforeWrite();
        }
        attempted = journal.writeCount();
        try {
            for (int i = 0; i < targets.size(); i++) {
                targets.get(i).write();
                if (sync) {
                    targets.get(i).sync();
                }
            }
        } catch (IOException e) {
            fail(e);
            return;
        }
        written = attempted;
        if (sync && !targets.isEmpty()) {
            noteSynced(written);
        }
        if (failure != null) {
            failure = null;
            log.warning("Writes are accepted again");
            held.forEach(client -> client.holdOutput(false));
            held.clear();
        }
    }

    private void fail(IOException cause) {
        boolean broken = isBroken();
        if (failure == null || (broken && failure != cause)) {
            log.warning(
                    "Cannot log to the append-only file, so writes are refused until "
                            + (broken ? "it has been rewritten: " : "that works again: ")
                            + DataFiles.explain(cause));
        }
        failure = cause;
        for (Client client : clients.all()) {
            if (client.lastWriteCount() <= written || client.is(ClientFlag.REPLAYING)) {
                continue;
            }
            if (broken) {
                client.close();
            } else if (isAlways() && held.add(client)) {
                client.holdOutput(true);
            }
        }
    }
}
