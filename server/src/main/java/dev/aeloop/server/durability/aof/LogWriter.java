package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.concurrent.Threads;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.FsyncPolicy;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.Hold;
import dev.aeloop.server.dispatch.client.Mode;
import dev.aeloop.server.dispatch.propagation.Journal;
import dev.aeloop.server.durability.disk.Storage;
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
public final class LogWriter {
    private static final long SYNC_NANOS = 1_000_000_000;

    private final Config config;
    private final Journal journal;
    private final Clients clients;
    private final Clock clock;
    private final Log log;
    private final Storage storage;
    private final Set<Client> held = new HashSet<>();

    /** The increments that a manifest on the disk may list: two, during a switch. */
    private final List<Increment> binding = new ArrayList<>();

    private @Nullable ExecutorService worker;
    private volatile @Nullable Thread thread;
    private @Nullable Future<?> syncing;
    private @Nullable IOException failure;
    private long lastSyncNanos;
    private long flushSleepMicros;

    // Each of these is a count of the journal's writes.
    private long tried;
    private long logged;
    private final AtomicLong synced = new AtomicLong();

    public LogWriter(
            Config config,
            Journal journal,
            Clients clients,
            Clock clock,
            Log log,
            Storage storage) {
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

    /** Has to run before the loop flushes. While the log fails, {@link #beat} tries again. */
    public void beforeSleep() {
        if (!binding.isEmpty() && (failure == null || tried != journal.writeCount())) {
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
        return writeCount > logged && (isAlways() || isBroken()) ? failure : null;
    }

    /** Returns the journal's count of writes as far as they have been synced. */
    public long syncedWrites() {
        return synced.get();
    }

    /** Tells whether only a rewrite can repair the log. */
    boolean isBroken() {
        return binding.stream().anyMatch(Increment::isBroken);
    }

    boolean isSyncing() {
        return syncing != null && !syncing.isDone();
    }

    /** Says which increments have to get every write. Each holds or is buffering all so far. */
    void bind(@Nullable Increment first, @Nullable Increment second) {
        binding.clear();
        Optional.ofNullable(first).ifPresent(binding::add);
        Optional.ofNullable(second).ifPresent(binding::add);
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
    void beat(@Nullable Increment draft) {
        if (failure != null) {
            flush(isAlways());
        }
        if (isSyncing()
                || config.get(Settings.APPENDFSYNC) == FsyncPolicy.NO
                || clock.nanos() - lastSyncNanos < SYNC_NANOS) {
            return;
        }
        List<Increment> due =
                isAlways() || synced.get() == logged ? List.of() : List.copyOf(binding);
        if (!due.isEmpty() || draft != null) {
            lastSyncNanos = clock.nanos();
            long writeCount = logged;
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

    private void syncInBackground(List<Increment> due, @Nullable Increment draft, long writeCount) {
        try {
            for (Increment increment : due) {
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
        if (flushSleepMicros > 0 && !binding.isEmpty() && binding.get(0).bufferedBytes() > 0) {
            sleepBeforeWrite();
        }
        tried = journal.writeCount();
        try {
            for (int i = 0; i < binding.size(); i++) {
                binding.get(i).write();
                if (sync) {
                    binding.get(i).sync();
                }
            }
        } catch (IOException e) {
            fail(e);
            return;
        }
        logged = tried;
        if (sync && !binding.isEmpty()) {
            noteSynced(logged);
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
                            + Storage.explain(cause));
        }
        failure = cause;
        for (Client client : clients.all()) {
            if (client.lastWriteCount() <= logged || client.is(Mode.REPLAYING)) {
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
