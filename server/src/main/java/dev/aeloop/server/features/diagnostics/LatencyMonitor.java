package dev.aeloop.server.features.diagnostics;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.ADMIN;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.LOADING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NOSCRIPT;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.STALE;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;
import static dev.aeloop.server.dispatch.metadata.CommandTips.SPECIAL_REPLY;
import static dev.aeloop.server.dispatch.metadata.CommandTips.SUM_REPLIES;
import static dev.aeloop.server.dispatch.metadata.CommandTips.TO_ALL_NODES;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** The LATENCY subcommands about events that took {@code latency-monitor-threshold} or more. */
public final class LatencyMonitor implements CommandFamily {
    private static final String[] HINTS = {RANDOM_OUTPUT, TO_ALL_NODES, SPECIAL_REPLY};

    private final Config config;
    private final Clock clock;
    private final Map<String, LatencyTimeSeries> events = new TreeMap<>();

    public LatencyMonitor(Config config, Clock clock) {
        this.config = config;
        this.clock = clock;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SERVER;
    }

    @Override
    public void declare(Declarer commands) {
        CommandFlag[] admin = {ADMIN, NOSCRIPT, LOADING, STALE};
        commands.add("latency|latest", 2, this::latest)
                .is(admin)
                .hints(HINTS)
                .does("Returns each event's last spike, and its worst.");
        commands.add("latency|history event", 3, this::history)
                .is(admin)
                .hints(HINTS)
                .does("Returns the times and milliseconds of an event's spikes.");
        commands.add("latency|graph event", 3, this::graph)
                .is(admin)
                .hints(HINTS)
                .does("Draws an event's spikes as text.");
        commands.add("latency|doctor", 2, call -> call.reply().verbatim(report()))
                .is(admin)
                .hints(HINTS)
                .does("Sums up the spikes for a person to read.");
        commands.add("latency|reset [event [event ...]]", -2, this::reset)
                .is(admin)
                .hints(TO_ALL_NODES, SUM_REPLIES)
                .does("Forgets the spikes of some events, or of all.");
    }

    /**
     * Runs a step of a background job, records it as a latency event if it is slow, and returns its
     * result.
     */
    public boolean time(String event, BooleanSupplier step) {
        long startNanos = clock.stopwatchNanos();
        boolean result = step.getAsBoolean();
        addIfSlow(event, clock.stopwatchNanos() - startNanos);
        return result;
    }

    /** Records an event that has just ended, if it was slow. */
    void addIfSlow(String event, long nanos) {
        if (nanos >= thresholdNanos()) {
            events.computeIfAbsent(event, unused -> new LatencyTimeSeries())
                    .add(nowSeconds(), NANOSECONDS.toMillis(nanos));
        }
    }

    long thresholdNanos() {
        long millis = config.get(Settings.LATENCY_MONITOR_THRESHOLD);
        return millis == 0 ? Long.MAX_VALUE : MILLISECONDS.toNanos(millis);
    }

    private long nowSeconds() {
        return MILLISECONDS.toSeconds(clock.millis());
    }

    private void latest(Call call) {
        RespWriter reply = call.reply();
        reply.array(events.size());
        events.forEach((event, spikes) -> {
            reply.array(4);
            reply.bulk(event);
            reply.integer(spikes.latest().unixSeconds());
            reply.integer(spikes.latest().millis());
            reply.integer(spikes.worstMillis());
        });
    }

    private void history(Call call) {
        List<LatencyTimeSeries.Sample> samples =
                events.getOrDefault(call.arg(2).toString(), new LatencyTimeSeries()).samples();
        call.reply().array(samples.size());
        for (LatencyTimeSeries.Sample sample : samples) {
            call.reply().array(2);
            call.reply().integer(sample.unixSeconds());
            call.reply().integer(sample.millis());
        }
    }

    private void graph(Call call) {
        String event = call.arg(2).toString();
        LatencyTimeSeries spikes = events.get(event);
        if (spikes == null) {
            throw new CommandException(
                    "ERR No samples available for event '" + call.arg(2).quotable() + "'");
        }
        call.reply().verbatim(spikes.graph(event, nowSeconds()));
    }

    private String report() {
        if (events.isEmpty()) {
            return thresholdNanos() == Long.MAX_VALUE
                    ? "The latency monitor is off. CONFIG SET latency-monitor-threshold <milliseconds> turns it on.\n"
                    : "No event has reached latency-monitor-threshold.\n";
        }
        var report = new StringBuilder();
        events.forEach((event, spikes) -> {
            LongSummaryStatistics summary = spikes.summary();
            report.append(event + ": " + summary.getCount() + " spikes");
            report.append(", " + Math.round(summary.getAverage()) + " ms on average");
            report.append(", " + spikes.worstMillis() + " ms at worst.\n");
        });
        return report
                + "SLOWLOG GET names the slow commands. A spike with no costly command behind it"
                + " may be a garbage collection, which the JVM option -Xlog:gc shows, or a busy machine.\n";
    }

    private void reset(Call call) {
        int before = events.size();
        if (call.count() == 2) {
            events.clear();
        }
        call.argsFrom(2).forEach(event -> events.remove(event.toString()));
        call.reply().integer(before - events.size());
    }
}
