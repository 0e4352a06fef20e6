package dev.aeloop.server.dispatch.command;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.stats.ServerStats;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.storage.keyspace.Database;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a handler works with. It and its arguments are valid only until the handler returns. */
public final class Call {
    enum Kind {
        REQUEST,
        /** A blocked request's later turn. */
        RETRY,
        /** A part of another command, such as EXEC. */
        INNER,
        SCRIPTED
    }

    private final RespWriter reply;
    private final Clock clock;
    private final Propagator journal;
    private final ServerStats traffic;
    private @Nullable Client client;
    private @Nullable Command command;
    private @Nullable Request request;
    private Kind kind = Kind.REQUEST;
    private boolean journaled;
    private boolean blocked;
    private boolean failed;
    private boolean keepsReply;
    private boolean namedKeysOnly;

    /** The request has been taken out of its client's input. */
    boolean gathered;

    Call(RespWriter reply, Clock clock, Propagator journal, ServerStats traffic) {
        this.traffic = traffic;
        this.reply = reply;
        this.clock = clock;
        this.journal = journal;
    }

    void begin(Client client, Command command, Request request, Kind kind) {
        this.kind = kind;
        blocked = false;
        failed = false;
        keepsReply = false;
        namedKeysOnly = false;
        this.client = client;
        this.command = command;
        this.request = request;
        journaled = false;
    }

    /**
     * Tells whether a gate may postpone it, which takes a request that is still in its client's
     * input. One that has blocked is not, nor one that was gathered before the gate came.
     */
    public boolean mayBePostponed() {
        return kind == Kind.REQUEST && !gathered && client().hasSocket();
    }

    public Client client() {
        return requireNonNull(client);
    }

    public Command command() {
        return requireNonNull(command);
    }

    public Request request() {
        return requireNonNull(request);
    }

    public RespWriter reply() {
        return reply;
    }

    public Database db() {
        return client().db();
    }

    /** Returns the Unix time, which stands still while a command runs. */
    public long nowMillis() {
        return clock.millis();
    }

    /** Counts the request's words, the command's name included. */
    public int count() {
        return request().count();
    }

    /** Returns a word. Number 0 is the command's name. */
    public Bytes arg(int index) {
        return request().get(index);
    }

    public List<Bytes> argsFrom(int index) {
        return request().from(index);
    }

    /** Returns the word that an option needs, whose absence is a syntax error. */
    public Bytes requiredArg(int index) {
        if (index >= count()) {
            throw Errors.syntax();
        }
        return arg(index);
    }

    public long longArg(int index) {
        return longArg(index, Long.MIN_VALUE, Long.MAX_VALUE, Errors.NOT_AN_INTEGER);
    }

    public long longArg(int index, long min, long max) {
        long value = longArg(index);
        if (value < min || value > max) {
            throw new CommandException(
                    "ERR value is out of range, value must between " + min + " and " + max);
        }
        return value;
    }

    /** Reads an integer in a range, and gives the same error for whatever else the word is. */
    public long longArg(int index, long min, long max, String error) {
        Bytes word = requiredArg(index);
        if (Integers.isLong(word)) {
            long value = Integers.parse(word);
            if (value >= min && value <= max) {
                return value;
            }
        }
        throw new CommandException(error);
    }

    /** Reads a number, which may be infinite but is never NaN. */
    public double doubleArg(int index) {
        return doubleArg(index, Errors.NOT_A_FLOAT);
    }

    public double doubleArg(int index, String error) {
        double value = Doubles.parse(requiredArg(index));
        if (Double.isNaN(value)) {
            throw new CommandException(error);
        }
        return value;
    }

    public int intArg(int index) {
        return (int) longArg(index, Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    /**
     * Journals a command in place of the request, whose replay could turn out differently. Call it
     * after the change, and once for each command that it takes.
     */
    public Propagator propagateAs(String name) {
        journaled = true;
        return journal.propagate(db(), name);
    }

    /**
     * Tells whether anything reads the journal, and so whether a long effect is worth recording.
     */
    public boolean hasPropagationTarget() {
        return journal.hasTarget();
    }

    /** Journals the request as it is, even if it changed no key. */
    public void propagateAsSent() {
        journaled = true;
        journal.propagate(db(), underOwnName());
    }

    /** Sends the request to replicas, though it changes nothing. */
    public void propagateToReplicas() {
        propagateToReplicas(underOwnName());
    }

    /** Sends another request to replicas, and not to the AOF. */
    public void propagateToReplicas(Request other) {
        journal.propagateToReplicas(db(), other);
    }

    /** The journal takes own names, and applies {@code rename-command} itself. */
    private Request underOwnName() {
        if (!command().renamed) {
            return request();
        }
        List<Bytes> words = new ArrayList<>(argsFrom(0));
        words.set(0, Bytes.of(command().name().split("\\|", 2)[0]));
        return Request.of(words);
    }

    /** Leaves the request out of the journal, though it has changed keys. */
    public void preventPropagation() {
        journaled = true;
    }

    /** Lifts a setting's limit for a journal's command, which met the limit of its own day. */
    public long limitUnlessReplaying(long configured) {
        return client().is(ClientFlag.REPLAYING) ? Long.MAX_VALUE : configured;
    }

    /** Is false inside a transaction or a script, where a blocking command answers at once. */
    public boolean mayBlock() {
        return !isInner() && client().hasSocket() && !client().is(ClientFlag.REPLAYING);
    }

    /** Tells whether it is a part of a transaction or a script. */
    public boolean isInner() {
        return kind == Kind.INNER || kind == Kind.SCRIPTED;
    }

    public boolean isScripted() {
        return kind == Kind.SCRIPTED;
    }

    /** Tells whether this request has a flag, which for a script depends on what it declares. */
    public boolean has(CommandFlag flag) {
        return command().has(flag, request());
    }

    /**
     * Writes an error as the reply or a part of it, where throwing would replace the whole.
     *
     * @param isNew false if it is another command's error, which has been counted
     */
    public void replyError(String text, boolean isNew) {
        if (isNew) {
            traffic.countError(text);
        }
        if (!failed) {
            failed = true;
            command().stats().failed++;
        }
        reply.error(text);
    }

    /** Tells whether the user's rights let it read keys that the request does not name. */
    public boolean mayReadAnyKey() {
        return !namedKeysOnly;
    }

    public void restrictToNamedKeys() {
        namedKeysOnly = true;
    }

    /** Tells whether the request has blocked before. */
    public boolean isRetry() {
        return kind == Kind.RETRY;
    }

    /** Says that the reply is yet to come. */
    public void markBlocked() {
        blocked = true;
    }

    boolean isBlocked() {
        return blocked;
    }

    /** Has the reply sent even under CLIENT REPLY OFF, as messages are. */
    public void keepReply() {
        keepsReply = true;
    }

    boolean keepsReply() {
        return keepsReply;
    }

    boolean isPropagated() {
        return journaled;
    }
}
