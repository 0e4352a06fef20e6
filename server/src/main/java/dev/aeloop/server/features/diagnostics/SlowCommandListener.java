package dev.aeloop.server.features.diagnostics;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandListener;
import dev.aeloop.server.dispatch.command.Dispatcher;

/**
 * Passes slow commands to the slow log and the latency monitor. The dispatcher reports only those
 * over the lower of the two thresholds.
 */
public final class SlowCommandListener implements CommandListener {
    private final SlowLog slowLog;
    private final LatencyMonitor latency;

    private SlowCommandListener(SlowLog slowLog, LatencyMonitor latency) {
        this.slowLog = slowLog;
        this.latency = latency;
    }

    public static void install(
            Dispatcher dispatcher, Config config, SlowLog slowLog, LatencyMonitor latency) {
        var listener = new SlowCommandListener(slowLog, latency);
        Runnable apply =
                () -> {
                    long nanos = Math.min(slowLog.thresholdNanos(), latency.thresholdNanos());
                    dispatcher.reportSlowCommands(nanos, listener);
                    dispatcher.keepHistograms(config.get(Settings.LATENCY_TRACKING));
                };
        config.onChange(Settings.SLOWLOG_LOG_SLOWER_THAN, apply);
        config.onChange(Settings.LATENCY_MONITOR_THRESHOLD, apply);
        config.onChange(Settings.LATENCY_TRACKING, apply);
        apply.run();
    }

    @Override
    public void finished(Call call, long nanos) {
        slowLog.addIfSlow(call, nanos);
        latency.addIfSlow(call.command().has(FAST) ? "fast-command" : "command", nanos);
    }
}
