package dev.aeloop.server.command;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.client.Client;
import dev.aeloop.server.client.Hold;
import dev.aeloop.server.client.Mode;
import dev.aeloop.server.journal.Journal;
import dev.aeloop.server.log.Log;
import dev.aeloop.server.resp.ReplyWriter;
import dev.aeloop.server.resp.Request;
import dev.aeloop.server.stats.Traffic;
import dev.aeloop.server.store.Keyspace;
import dev.aeloop.server.time.Clock;
import org.jspecify.annotations.Nullable;

/** Decides whether a request runs now, later or never, and sees that it gets its one answer. */
public final class Dispatcher {
    private static final Gate[] NO_GATES = {};

    private final CommandTable commands;
    private final Runner runner;
    private final Clock clock;
    private final Log log;
    private final Headroom headroom;
    private final Call resumed;
    private Gate[] gates = NO_GATES;
    private @Nullable Transactions transactions;
    private @Nullable MemoryGuard memoryGuard;
    private @Nullable Authority authority;
    private boolean busy;
    private boolean warnedOfHttp;

    public Dispatcher(
            CommandTable commands,
            Keyspace keyspace,
            Clock clock,
            Journal journal,
            Traffic traffic,
            Log log) {
        this.commands = commands;
        this.clock = clock;
        this.log = log;
        runner = new Runner(keyspace, clock, journal, traffic, log);
        headroom = new Headroom(keyspace, clock);
        resumed = newCall(new ReplyWriter());
    }

    /** Adds a gate, unless it is there. Each slows every request, so add it only while in use. */
    public void addGate(Gate gate) {
        gates = CopyOnWrite.with(gates, gate);
    }

    public void removeGate(Gate gate) {
        gates = CopyOnWrite.without(gates, gate);
    }

    /** Is {@link #addGate} for a listener. */
    public void addListener(CommandListener listener) {
        runner.addListener(listener);
    }

    public void removeListener(CommandListener listener) {
        runner.removeListener(listener);
    }

    /** Tells one listener of the commands that finish after this long. The rest pay nothing. */
    public void reportSlowCommands(long thresholdNanos, CommandListener listener) {
        runner.reportSlowCommands(thresholdNanos, listener);
    }

    public void keepHistograms(boolean keep) {
        runner.keepHistograms(keep);
    }

    public void setMemoryGuard(@Nullable MemoryGuard guard) {
        memoryGuard = guard;
    }

    public void setAuthority(Authority authority) {
        this.authority = authority;
    }

    public Authority authority() {
        return requireNonNull(authority);
    }

    public void setTransactions(Transactions transactions) {
        this.transactions = transactions;
    }

    /**
     * Says that requests come from ticks nested in a long command. They then leave its time and its
     * unit of the journal alone, and a gate has to refuse those that would touch the data.
     */
    public void setBusy(boolean busy) {
        this.busy = busy;
        clock.freeze(busy);
    }

    public boolean isBusy() {
        return busy;
    }

    /** Counts the commands that failed through this server's fault, and not the request's. */
    public long failureCount() {
        return runner.failureCount() + headroom.heapRefusalCount();
    }

    boolean hasGates() {
        return gates.length > 0;
    }

    Call newCall(ReplyWriter reply) {
        return runner.newCall(reply);
    }

    /** Answers a request, for which the table has {@code command}; false if it is postponed. */
    boolean dispatch(Call call, Client client, @Nullable Command command, Request request) {
        if (memoryGuard != null && !busy) {
            memoryGuard.makeRoom();
            client.endRequest(); // It hears of an evicted key before any reply about that key.
        }
        int replyStart = call.reply().size();
        client.setLastCommand(command == null ? "NULL" : command.name());
        if (command == null) {
            refuseUnknown(call.reply(), client, request);
        } else {
            call.begin(client, command, request, Call.Kind.REQUEST);
            if (passes(call)) {
                if (client.isPostponed()) {
                    if (!call.mayBePostponed()) {
                        throw new IllegalStateException("a gate postponed what cannot wait");
                    }
                    return false;
                }
                if (!client.is(Mode.MULTI) || transactions == null || !transactions.queue(call)) {
                    run(call);
                }
            }
        }
        // A blocked command's reply is yet to come, and so CLIENT REPLY SKIP has to last.
        if (client.hasModes() && !client.isHeld(Hold.BLOCKED)) {
            boolean keepsReply = command != null && call.keepsReply();
            obeyReplyMode(client, call.reply(), replyStart, keepsReply);
        }
        if (!busy) {
            runner.noteAnswered(client);
        }
        return true;
    }

    private void run(Call call) {
        if (busy) {
            runner.runInner(call);
        } else {
            runner.runWhole(call);
        }
    }

    /** Runs a script's command of the right arity, or throws a refusal for {@link #reject}. */
    public void runScripted(
            Call outer, CallingScript script, Command command, Request request, ReplyWriter reply) {
        Call call = newCall(reply);
        call.begin(outer.client(), command, request, Call.Kind.SCRIPTED);
        checkRights(call);
        if (!script.hasWritten()) {
            headroom.check(call);
            if (memoryGuard != null && !call.client().is(Mode.REPLAYING)) {
                memoryGuard.checkScripted(call, script);
            }
        }
        for (Gate gate : gatesFor(call.client())) {
            gate.checkScripted(call, script);
        }
        runner.runInner(call);
    }

    /** Counts and writes the refusal of a script's command. */
    public void reject(ReplyWriter reply, @Nullable Command command, CommandException refusal) {
        if (command != null) {
            command.stats().rejected++;
        }
        error(reply, String.valueOf(refusal.getMessage()));
    }

    /** Tells whether a client has the right to make a request, whatever else stands in its way. */
    public boolean permits(Client client, Command command, Request request) {
        return client.isTrusted() || authority().permits(client, command, request);
    }

    private void checkRights(Call call) {
        if (!call.client().isTrusted()) {
            authority().check(call);
        }
    }

    /** Checks again a command that has waited, and answers it if its user has lost the right. */
    private boolean isStillAllowed(Call call) {
        try {
            checkRights(call);
            return true;
        } catch (CommandException refusal) {
            reject(call.reply(), call.isRetry() ? call.command() : null, refusal);
            return false;
        }
    }

    private Gate[] gatesFor(Client client) {
        return client.is(Mode.REPLAYING) ? NO_GATES : gates;
    }

    /** Runs one command of another's, such as EXEC's, and adds its reply to that one's. */
    public void runInside(Call outer, Command command, Request request) {
        Call call = newCall(outer.reply());
        call.begin(outer.client(), command, request, Call.Kind.INNER);
        outer.skipJournal();
        if (isStillAllowed(call)) {
            runner.runInner(call);
        }
    }

    /** Runs a blocked request again, between commands. */
    public void retry(Client client, Command command, Request request) {
        resume(
                client,
                command,
                request,
                () -> {
                    if (isStillAllowed(resumed)) {
                        runner.runWhole(resumed);
                    }
                });
    }

    /** Is {@link #retry} with a handler that ends the wait, which takes no right. */
    public void endWait(Client client, Command command, Request request, Command.Handler answer) {
        resume(client, command, request, () -> runner.runWhole(resumed, answer));
    }

    private void resume(Client client, Command command, Request request, Runnable turn) {
        resumed.reply().setProtocol(client.protocol());
        resumed.begin(client, command, request, Call.Kind.RETRY);
        client.answerLate(
                resumed.reply(),
                () -> {
                    turn.run();
                    if (!resumed.isBlocked()) {
                        obeyReplyMode(client, resumed.reply(), 0, resumed.keepsReply());
                    }
                });
    }

    private boolean passes(Call call) {
        Command command = call.command();
        try {
            if (!command.accepts(call.count())) {
                throw Errors.arity(command);
            }
            if (command.has(Flag.NO_MULTI) && call.client().is(Mode.MULTI)) {
                throw new CommandException("ERR Command not allowed inside a transaction");
            }
            checkRights(call);
            headroom.check(call);
            for (Gate gate : gatesFor(call.client())) {
                gate.check(call);
            }
            if (memoryGuard != null && !busy && !call.client().is(Mode.REPLAYING)) {
                memoryGuard.check(call);
            }
            return true;
        } catch (CommandException refusal) {
            command.stats().rejected++;
            refuse(call.reply(), call.client(), command, refusal);
            return false;
        }
    }

    /** A web page can make a browser post to loopback, and the body would run as commands. */
    private void refuseUnknown(ReplyWriter reply, Client client, Request request) {
        if (!request.get(0).is("post") && !request.get(0).is("host:")) {
            refuse(reply, client, null, commands.unknown(request));
            return;
        }
        client.closeAfterReply();
        if (!warnedOfHttp) {
            warnedOfHttp = true;
            log.warning(
                    "Closed "
                            + client
                            + ", which spoke HTTP: a web page may be attacking this server");
        }
    }

    private void refuse(
            ReplyWriter reply, Client client, @Nullable Command command, CommandException refusal) {
        String text = String.valueOf(refusal.getMessage());
        error(reply, transactions == null ? text : transactions.refused(client, command, text));
    }

    private static void obeyReplyMode(
            Client client, ReplyWriter reply, int replyStart, boolean keepsReply) {
        if ((client.is(Mode.REPLY_OFF) || client.is(Mode.REPLY_SKIP)) && !keepsReply) {
            reply.truncate(replyStart);
        }
        client.clear(Mode.REPLY_SKIP);
        if (client.is(Mode.REPLY_SKIP_NEXT)) {
            client.clear(Mode.REPLY_SKIP_NEXT);
            client.set(Mode.REPLY_SKIP);
        }
    }

    void error(ReplyWriter reply, String text) {
        runner.error(reply, text);
    }
}
