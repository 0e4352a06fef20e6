package dev.aeloop.server.features.memory;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.EvictionPolicy;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CallingScript;
import dev.aeloop.server.dispatch.command.CheckStage;
import dev.aeloop.server.dispatch.command.CommandCheck;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.dispatch.transactions.TransactionCommands;
import dev.aeloop.server.features.diagnostics.LatencyMonitor;
import dev.aeloop.server.storage.keyspace.Evictor;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Evicts keys while the data is over {@code maxmemory}, and refuses commands that add data if no
 * key can be evicted.
 */
public final class MaxMemory implements CommandCheck {
    private static final Set<String> ENDS_QUEUEING = Set.of("exec", "discard", "quit", "reset");
    private static final int KEYS_PER_STEP = 16;
    private static final int USUAL_TENACITY = 10;
    private static final int MAX_TENACITY = 100;
    private static final long USUAL_SLICE_NANOS = 500_000;
    private static final double TENACITY_PER_DOUBLING = 5;
    private static final long NOT_KNOWN = -1;

    private final Config config;
    private final Keyspace keyspace;
    private final Dispatcher dispatcher;
    private final TransactionCommands transactions;
    private final Clock clock;
    private final LatencyMonitor latency;
    private final BooleanSupplier loading;
    private final EvictionExceededTime exceededTime;
    private final BooleanSupplier slice = this::evictSlice;
    private @Nullable Evictor evictor;
    private long maxBytes;
    private long sliceNanos;

    /** The keyspace's count of changes when the data was last found to fit. */
    private long changeCountWithRoom = NOT_KNOWN;

    private boolean refusing;

    private MaxMemory(CoreServices core, LatencyMonitor latency, BooleanSupplier loading) {
        config = core.config();
        keyspace = core.keyspace();
        dispatcher = core.dispatcher();
        transactions = core.transactions();
        clock = core.clock();
        exceededTime = new EvictionExceededTime(clock);
        this.latency = latency;
        this.loading = loading;
    }

    public static void install(CoreServices core, LatencyMonitor latency, BooleanSupplier loading) {
        var limit = new MaxMemory(core, latency, loading);
        Runnable apply = limit::apply;
        List.of(
                        Settings.MAXMEMORY,
                        Settings.MAXMEMORY_POLICY,
                        Settings.MAXMEMORY_SAMPLES,
                        Settings.MAXMEMORY_EVICTION_TENACITY,
                        Settings.LFU_LOG_FACTOR,
                        Settings.LFU_DECAY_TIME)
                .forEach(setting -> core.config().onChange(setting, apply));
        apply.run();
        core.info().add(Info.Section.MEMORY, limit::describe);
        core.info().add(Info.Section.STATS, limit.exceededTime::describe);
        core.info().onReset(limit.exceededTime::reset);
        core.cron().inSlices("eviction", limit::evictInBackground);
    }

    private void describe(InfoFields out) {
        out.addBytes("maxmemory", maxBytes)
                .add("maxmemory_policy", config.print(Settings.MAXMEMORY_POLICY))
                // used_memory counts only the data, and the limit applies to all of it.
                .add("mem_not_counted_for_evict", 0);
    }

    private void apply() {
        EvictionPolicy policy = config.get(Settings.MAXMEMORY_POLICY);
        if (policy.isLfu()) {
            keyspace.lruLfu()
                    .useLfu(
                            config.get(Settings.LFU_LOG_FACTOR),
                            config.get(Settings.LFU_DECAY_TIME));
        } else {
            keyspace.lruLfu().useLru();
        }
        maxBytes = config.get(Settings.MAXMEMORY);
        sliceNanos = sliceNanos(config.get(Settings.MAXMEMORY_EVICTION_TENACITY));
        evictor = evictorFor(policy);
        changeCountWithRoom = NOT_KNOWN;
        if (maxBytes > 0) {
            dispatcher.setEviction(this::makeRoom);
            dispatcher.addCheck(CheckStage.MEMORY, this);
        } else {
            dispatcher.setEviction(null);
            dispatcher.removeCheck(this);
            refusing = false;
            exceededTime.end();
        }
    }

    private @Nullable Evictor evictorFor(EvictionPolicy policy) {
        if (policy == EvictionPolicy.NOEVICTION) {
            return null;
        }
        Evictor.Order order =
                switch (policy) {
                    case VOLATILE_TTL -> Evictor.Order.SOONEST_EXPIRY;
                    case VOLATILE_RANDOM, ALLKEYS_RANDOM -> Evictor.Order.RANDOM;
                    default -> Evictor.Order.LEAST_USED;
                };
        int samples = config.get(Settings.MAXMEMORY_SAMPLES);
        return new Evictor(keyspace, order, policy.isVolatile(), samples);
    }

    private static long sliceNanos(int tenacity) {
        if (tenacity <= USUAL_TENACITY) {
            return USUAL_SLICE_NANOS * tenacity / USUAL_TENACITY;
        }
        double doublings = (tenacity - USUAL_TENACITY) / TENACITY_PER_DOUBLING;
        return tenacity == MAX_TENACITY
                ? Long.MAX_VALUE
                : (long) (USUAL_SLICE_NANOS * Math.pow(2, doublings));
    }

    private void makeRoom() {
        if (keyspace.changeCount() != changeCountWithRoom && needsRoom()) {
            latency.time("eviction-cycle", slice);
        }
    }

    private boolean evictInBackground() {
        return maxBytes > 0 && !dispatcher.isBusy() && needsRoom() && evictStep();
    }

    private boolean needsRoom() {
        refusing = false;
        if (keyspace.memoryBytes() <= maxBytes) {
            changeCountWithRoom = keyspace.changeCount();
            exceededTime.end();
            return false;
        }
        changeCountWithRoom = NOT_KNOWN;
        if (!keyspace.expiry().mayEvict() || loading.getAsBoolean()) {
            return false;
        }
        exceededTime.begin();
        refusing = evictor == null;
        return !refusing;
    }

    /**
     * Evicts for one time slice. If that is not enough, the request runs anyway, and the cron goes
     * on evicting.
     */
    private boolean evictSlice() {
        if (!evictStep()) {
            return false;
        }
        long startNanos = clock.stopwatchNanos();
        boolean more = true;
        while (more && clock.stopwatchNanos() - startNanos < sliceNanos) {
            more = evictStep();
        }
        return more;
    }

    /** Evicts a few keys, and tells whether more eviction is both needed and possible. */
    private boolean evictStep() {
        for (int i = 0; i < KEYS_PER_STEP; i++) {
            refusing = !requireNonNull(evictor).evictOne();
            if (refusing || !needsRoom()) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void check(Call call) {
        if (!refusing || dispatcher.isBusy()) {
            return;
        }
        boolean queues =
                call.client().is(ClientFlag.MULTI)
                        && !ENDS_QUEUEING.contains(call.command().name());
        if (queues || transactions.involves(call, CommandFlag.DENYOOM)) {
            throw full();
        }
    }

    @Override
    public void checkScripted(Call call, CallingScript script) {
        if (refusing
                && call.has(CommandFlag.DENYOOM)
                && !script.hasWritten()
                && !script.allowsOom()) {
            throw full();
        }
    }

    private static CommandException full() {
        return new CommandException("OOM command not allowed when used memory > 'maxmemory'.");
    }
}
