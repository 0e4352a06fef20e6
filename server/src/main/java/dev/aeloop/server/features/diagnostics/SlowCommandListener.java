package dev.aeloop.server.features.diagnostics;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandListener;
import dev.aeloop.server.dispatch.command.Dispatcher;

/** Has the dispatcher report the commands that the slow log or the latency monitor may want. */
public final class SlowCommandListener implements CommandListener {
    private final SlowLog slowLog;
    private final LatencyMonitor latency;

    private SlowCommandListener(SlowLog slowLog, LatencyMonitor latency) {
        this.slowLog = slowLog;
        this.latency = latency;
    }

    public static void install(
            Dispatcher dispatcher, Config config, SlowLog slowLog, LatencyMonitor latency) {
        var timing = new SlowCommandListener(slowLog, latency);
        Runnable follow =
                () -> {
                    long nanos = Math.min(slowLog.thresholdNanos(), latency.thresholdNanos());
                    dispatcher.reportSlowCommands(nanos, timing);
                    dispatcher.keepHistograms(config.get(Settings.LATENCY_TRACKING));
                };
        config.onChange(Settings.SLOWLOG_LOG_SLOWER_THAN, follow);
        config.onChange(Settings.LATENCY_MONITOR_THRESHOLD, follow);
        config.onChange(Settings.LATENCY_TRACKING, follow);
        follow.run();
    }

    @Override
    public void finished(Call call, long nanos) {
        slowLog.addIfSlow(call, nanos);
        latency.addIfSlow(call.command().has(FAST) ? "fast-command" : "command", nanos);
    }
}
