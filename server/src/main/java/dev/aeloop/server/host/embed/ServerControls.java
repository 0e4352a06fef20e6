package dev.aeloop.server.host.embed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.time.ShiftedTime;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.host.runtime.ServerInternals;
import java.time.Duration;
import java.util.List;

/** What an application can do to one run of a server. Its methods are for other threads. */
final class ServerControls {
    private static final List<String> RESET_COMMANDS =
            List.of(
                    "flushall",
                    "function flush",
                    "script flush",
                    "acl log reset",
                    "slowlog reset",
                    "latency reset",
                    "config resetstat");

    private final CoreServices core;
    private final ShiftedTime time;
    private final FaultRules rules;
    private final CrossThreadCalls calls;
    private final InternalClient client;
    private final FaultInjector faults;

    /** Is called on the server's thread, before it starts. */
    ServerControls(ServerInternals parts, ShiftedTime time, FaultRules rules) {
        this.time = time;
        this.rules = rules;
        core = parts.core();
        calls = new CrossThreadCalls(parts);
        client = new InternalClient(core, parts.persistence());
        faults = new FaultInjector(core, rules);
        parts.beforeFlush().accept(calls::beforeFlush);
        if (!rules.isEmpty()) {
            faults.updateRegistration();
        }
    }

    /** Is called on the server's thread, after its last tick. */
    void end() {
        calls.end();
    }

    boolean hasStopped() {
        return calls.hasStopped();
    }

    /** Is for the server's thread, or for any one once that has ended. */
    void add(FaultRule rule) {
        if (core.commands().named(Bytes.of(rule.command().getBytes(UTF_8))) == null) {
            throw new IllegalArgumentException("no command is called '" + rule.command() + "'");
        }
        rules.add(rule);
    }

    byte[] call(Request request) {
        InternalClient.Exchange exchange = client.exchange(request);
        calls.run(exchange::run, exchange::confirm);
        return exchange.reply();
    }

    void advanceTime(Duration by) {
        calls.run(() -> {
            requireNoScript();
            time.advance(by);
            core.clock().synchronize();
            boolean more = true;
            while (more) {
                more = core.keyspace().activeExpireStep();
            }
            core.blocking().advanceTime(by);
        });
    }

    void inject(FaultRule rule) {
        calls.run(() -> {
            add(rule);
            faults.updateRegistration();
        });
    }

    void clearFaults() {
        calls.run(this::dropFaults);
    }

    void reset(List<Runnable> checkpoints) {
        calls.run(() -> {
            requireNoScript();
            dropFaults();
            client.reconnect();
            client.executeUnchecked("client unpause");
            client.executeIgnoringError("failover abort");
            client.execute("replicaof no one");
            checkpoints.forEach(Runnable::run);
            RESET_COMMANDS.forEach(client::executeUnchecked);
            core.config()
                    .get(Settings.REPLICAOF)
                    .ifPresent(to -> client.execute("replicaof " + to.host() + " " + to.port()));
            time.reset();
            core.clock().synchronize();
        });
    }

    private void dropFaults() {
        rules.clear();
        faults.endDelays();
        faults.updateRegistration();
    }

    private void requireNoScript() {
        if (core.dispatcher().isBusy()) {
            throw new IllegalStateException("the server is busy running a script");
        }
    }
}
