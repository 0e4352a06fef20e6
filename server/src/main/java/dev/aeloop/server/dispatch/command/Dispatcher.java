package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.resp.ReplyParser;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.stats.ServerStats;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.client.Hold;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.storage.keyspace.Keyspace;
import org.jspecify.annotations.Nullable;

/** Decides whether a request runs now, later or never, and sees that it gets its one answer. */
public final class Dispatcher {
    private enum Verdict {
        ADMITTED,
        POSTPONED,
        REFUSED
    }

    private final CommandTable commands;
    private final CommandRunner runner;
    private final Clock clock;
    private final Log log;
    private final OutOfMemoryCheck headroom;
    private final ChecksBeforeCommand checks;
    private final Call resumed;
    private @Nullable TransactionQueue transactions;
    private @Nullable Runnable eviction;
    private boolean busy;
    private boolean warnedOfHttp;

    public Dispatcher(
            CommandTable commands,
            Keyspace keyspace,
            Clock clock,
            Propagator journal,
            ServerStats traffic,
            Log log) {
        this.commands = commands;
        this.clock = clock;
        this.log = log;
        runner = new CommandRunner(keyspace, clock, journal, traffic, log);
        headroom = new OutOfMemoryCheck(keyspace, clock);
        checks = new ChecksBeforeCommand(headroom);
        resumed = newCall(new RespWriter());
    }

    /** Adds a gate, unless it is there. Each slows every request, so add it only while in use. */
    public void addCheck(CheckStage stage, CommandCheck gate) {
        checks.add(stage, gate);
    }

    public void removeCheck(CommandCheck gate) {
        checks.remove(gate);
    }

    /** Adds a listener, unless it is there. Like a gate, it belongs there only while in use. */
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

    /** Sets what frees memory before each request, while no command is running. */
    public void setEviction(@Nullable Runnable eviction) {
        this.eviction = eviction;
    }

    public void setAclChecker(AclChecker authority) {
        checks.setAuthority(authority);
    }

    public AclChecker aclChecker() {
        return checks.authority();
    }

    public void setTransactions(TransactionQueue transactions) {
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

    /** Tells whether a request could have to wait in its client's input, or is in a nested tick. */
    boolean mayPostpone() {
        return busy || checks.mayPostpone();
    }

    Call newCall(RespWriter reply) {
        return runner.newCall(reply);
    }

    /** Answers a request, for which the table has {@code command}; false if it is postponed. */
    boolean dispatch(Call call, Client client, @Nullable Command command, Request request) {
        makeRoom(client);
        int replyStart = call.reply().size();
        client.setLastCommand(command == null ? "NULL" : command.name());
        if (command == null) {
            refuseUnknown(call.reply(), client, request);
        } else {
            call.begin(client, command, request, Call.Kind.REQUEST);
            Verdict verdict = judge(call);
            if (verdict == Verdict.POSTPONED) {
                if (!call.mayBePostponed()) {
                    throw new IllegalStateException("a gate postponed what cannot wait");
                }
                return false;
            }
            if (verdict == Verdict.ADMITTED
                    && (!client.is(ClientFlag.MULTI)
                            || transactions == null
                            || !transactions.queue(call))) {
                run(call);
            }
        }
        // A blocked command's reply is yet to come, and so CLIENT REPLY SKIP has to last.
        if (client.hasFlags() && !client.isHeld(Hold.BLOCKED)) {
            boolean keepsReply = command != null && call.keepsReply();
            if (client.is(ClientFlag.REPLICA) && !keepsReply && call.reply().size() > replyStart) {
                closeReplica(client, command, call.reply(), replyStart);
            }
            obeyReplyMode(client, call.reply(), replyStart, keepsReply);
        }
        if (!busy) {
            runner.noteAnswered(client);
        }
        return true;
    }

    private void makeRoom(Client client) {
        if (eviction != null && !busy) {
            eviction.run();
            client.endRequest(); // It hears of an evicted key before any reply about that key.
        }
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
            Call outer, CallingScript script, Command command, Request request, RespWriter reply) {
        Call call = newCall(reply);
        call.begin(outer.client(), command, request, Call.Kind.SCRIPTED);
        checks.checkScripted(call, script);
        runner.runInner(call);
    }

    /** Counts and writes the refusal of a script's command. */
    public void reject(RespWriter reply, @Nullable Command command, CommandException refusal) {
        if (command != null) {
            command.stats().rejected++;
        }
        error(reply, String.valueOf(refusal.getMessage()));
    }

    /** Tells whether a client has the right to make a request, whatever else stands in its way. */
    public boolean permits(Client client, Command command, Request request) {
        return client.isUnrestricted() || aclChecker().permits(client, command, request);
    }

    /** Runs one command of another's, such as EXEC's, and adds its reply to that one's. */
    public void runInside(Call outer, Command command, Request request) {
        Call call = newCall(outer.reply());
        call.begin(outer.client(), command, request, Call.Kind.INNER);
        outer.preventPropagation();
        try {
            checks.checkRights(call); // Its user may have changed since it was queued.
        } catch (CommandException refusal) {
            reject(call.reply(), null, refusal);
            return;
        }
        runner.runInner(call);
    }

    /**
     * Checks and runs a blocked request again, between commands. Returns true if it was answered,
     * and false if it stays blocked.
     */
    public boolean retry(Client client, Command command, Request request) {
        makeRoom(client);
        resume(
                client,
                command,
                request,
                () -> {
                    if (judge(resumed) == Verdict.ADMITTED) {
                        runner.runWhole(resumed);
                    }
                });
        return !resumed.isBlocked();
    }

    /** Answers a blocked request by a handler that ends its wait, which needs no check. */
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

    /** Runs the checks, and answers a request that they refuse. */
    private Verdict judge(Call call) {
        try {
            return checks.admit(call) ? Verdict.ADMITTED : Verdict.POSTPONED;
        } catch (CommandException refusal) {
            call.command().stats().rejected++;
            refuse(call.reply(), call.client(), call.command(), refusal);
            return Verdict.REFUSED;
        }
    }

    /** A web page can make a browser post to loopback, and the body would run as commands. */
    private void refuseUnknown(RespWriter reply, Client client, Request request) {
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

    /** Closes a replica whose request has a reply, which would land inside its stream. */
    private void closeReplica(
            Client client, @Nullable Command command, RespWriter reply, int start) {
        // The error for an unknown command quotes its arguments, which may be secret.
        String error = command == null ? null : ReplyParser.errorAt(reply, start);
        if (error != null) {
            log.warning(
                    "== CRITICAL == This master is sending an error to its replica: "
                            + error.strip());
        }
        log.warning(
                "Replica generated a reply to command '"
                        + (command == null ? "<unknown>" : command.name())
                        + "', disconnecting it: "
                        + client);
        client.closeAfterReply();
    }

    private void refuse(
            RespWriter reply, Client client, @Nullable Command command, CommandException refusal) {
        String text = String.valueOf(refusal.getMessage());
        error(reply, transactions == null ? text : transactions.refused(client, command, text));
    }

    private static void obeyReplyMode(
            Client client, RespWriter reply, int replyStart, boolean keepsReply) {
        if ((client.is(ClientFlag.REPLY_OFF) || client.is(ClientFlag.REPLY_SKIP)) && !keepsReply) {
            reply.truncate(replyStart);
        }
        client.clear(ClientFlag.REPLY_SKIP);
        if (client.is(ClientFlag.REPLY_SKIP_NEXT)) {
            client.clear(ClientFlag.REPLY_SKIP_NEXT);
            client.set(ClientFlag.REPLY_SKIP);
        }
    }

    void error(RespWriter reply, String text) {
        runner.error(reply, text);
    }
}
