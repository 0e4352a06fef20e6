package dev.aeloop.server.host.embed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.time.ShiftedTime;
import dev.aeloop.server.dispatch.core.Core;
import dev.aeloop.server.host.runtime.Parts;
import java.time.Duration;
import java.util.List;

/** What an application can do to one run of a server. Its methods are for other threads. */
final class Controls {
    private static final List<String> CLEANING =
            List.of(
                    "flushall",
                    "function flush",
                    "script flush",
                    "acl log reset",
                    "slowlog reset",
                    "latency reset",
                    "config resetstat");

    private final Core core;
    private final ShiftedTime time;
    private final Rules rules;
    private final Errands errands;
    private final Console console;
    private final FaultGate faults;

    /** Is called on the server's thread, before it starts. */
    Controls(Parts parts, ShiftedTime time, Rules rules) {
        this.time = time;
        this.rules = rules;
        core = parts.core();
        errands = new Errands(parts);
        console = new Console(core, parts.persistence());
        faults = new FaultGate(core, rules);
        parts.beforeFlush().accept(errands::beforeFlush);
        if (!rules.isEmpty()) {
            faults.follow();
        }
    }

    /** Is called on the server's thread, after its last tick. */
    void end() {
        errands.end();
    }

    boolean hasStopped() {
        return errands.hasStopped();
    }

    /** Is for the server's thread, or for any one once that has ended. */
    void add(Rule rule) {
        if (core.commands().named(Bytes.of(rule.command().getBytes(UTF_8))) == null) {
            throw new IllegalArgumentException("no command is called '" + rule.command() + "'");
        }
        rules.add(rule);
    }

    byte[] call(Request request) {
        Console.Exchange exchange = console.exchange(request);
        errands.run(exchange::run, exchange::confirm);
        return exchange.reply();
    }

    void advanceTime(Duration by) {
        errands.run(() -> {
            requireNoScript();
            time.advance(by);
            core.clock().synchronize();
            boolean more = true;
            while (more) {
                more = core.keyspace().expireSome();
            }
            core.blocking().skip(by);
        });
    }

    void inject(Rule rule) {
        errands.run(() -> {
            add(rule);
            faults.follow();
        });
    }

    void clearFaults() {
        errands.run(this::dropFaults);
    }

    void reset(List<Runnable> checkpoints) {
        errands.run(() -> {
            requireNoScript();
            dropFaults();
            console.reconnect();
            console.force("client unpause");
            console.attempt("failover abort");
            console.order("replicaof no one");
            checkpoints.forEach(Runnable::run);
            CLEANING.forEach(console::force);
            core.config()
                    .get(Settings.REPLICAOF)
                    .ifPresent(to -> console.order("replicaof " + to.host() + " " + to.port()));
            time.reset();
            core.clock().synchronize();
        });
    }

    private void dropFaults() {
        rules.clear();
        faults.endDelays();
        faults.follow();
    }

    private void requireNoScript() {
        if (core.dispatcher().isBusy()) {
            throw new IllegalStateException("the server is busy running a script");
        }
    }
}
