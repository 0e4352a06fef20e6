package dev.aeloop.server.features.diagnostics;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.ADMIN;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.LOADING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NOSCRIPT;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.STALE;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;
import static dev.aeloop.server.dispatch.metadata.CommandTips.SPECIAL_REPLY;
import static dev.aeloop.server.dispatch.metadata.CommandTips.TO_ALL_NODES;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.stats.Histogram;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.CommandTable;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import java.math.BigDecimal;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.StringJoiner;

/** Reports how each command's durations are spread: LATENCY HISTOGRAM and INFO latencystats. */
public final class LatencyHistograms implements CommandFamily {
    private static final long FIRST_BOUND_NANOS = 1024;

    private final CommandTable table;
    private final Config config;

    public LatencyHistograms(CommandTable table, Config config, Info info) {
        this.table = table;
        this.config = config;
        info.add(Info.Section.LATENCYSTATS, this::describe);
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SERVER;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("latency|histogram [command [command ...]]", -2, this::histogram)
                .is(ADMIN, NOSCRIPT, LOADING, STALE)
                .hints(RANDOM_OUTPUT, TO_ALL_NODES, SPECIAL_REPLY)
                .does("Counts each command's calls that took less than 1, 2, 4, ... microseconds.");
    }

    private void histogram(Call call) {
        Set<Command> commands = new LinkedHashSet<>();
        if (call.count() == 2) {
            commands.addAll(table.withSubcommands());
        }
        for (Bytes name : call.argsFrom(2)) {
            Command command = table.named(name);
            if (command != null && commands.add(command)) {
                commands.addAll(command.subcommands());
            }
        }
        commands.removeIf(command -> command.stats().durations() == null);
        call.reply().map(commands.size());
        for (Command command : commands) {
            write(requireNonNull(command.stats().durations()), call.reply().field(command.name()));
        }
    }

    private static void write(Histogram durations, RespWriter reply) {
        long calls = durations.count();
        reply.map(2);
        reply.field("calls").integer(calls);
        int mark = reply.field("histogram_usec").size();
        int bucketCount = 0;
        long counted = 0;
        for (long bound = FIRST_BOUND_NANOS; counted < calls; bound *= 2) {
            long below = durations.countBelow(bound);
            if (below > counted) {
                reply.integer(NANOSECONDS.toMicros(bound));
                reply.integer(below);
                bucketCount++;
                counted = below;
            }
        }
        reply.mapAt(mark, bucketCount);
    }

    private void describe(InfoFields out) {
        if (!config.get(Settings.LATENCY_TRACKING)) {
            return;
        }
        for (Command command : table.withSubcommands()) {
            Histogram durations = command.stats().durations();
            if (durations != null) {
                var line = new StringJoiner(",");
                for (BigDecimal percent : config.get(Settings.LATENCY_TRACKING_INFO_PERCENTILES)) {
                    double micros = durations.percentileNanos(percent.doubleValue()) / 1000.0;
                    line.add("p" + percent.toPlainString() + "=" + InfoFields.fixed(micros, 3));
                }
                out.add("latency_percentiles_usec_" + command.name(), line);
            }
        }
    }
}
