package dev.aeloop.server.dispatch.client;

import dev.aeloop.server.base.resp.Protocol;
import dev.aeloop.server.base.resp.RequestParser.Progress;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.stats.ServerStats;
import dev.aeloop.server.storage.keyspace.Database;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection's state. Its text holds one byte in each char, and is empty when not set. */
public final class Client {
    private static final int MAX_ANONYMOUS_BYTES = 1024 * 1024;

    private final long id;
    private final BufferLimits limits;
    private final ClientLink link;
    private final ServerStats traffic;
    private final long createdNanos;
    private final Progress progress = new Progress();
    private final ClientMemory memory;
    private long activeNanos;
    private long lastWriteCount;
    private long lastWriteOffset;
    private long blockedCommandNanos;
    private Database db;
    private Protocol protocol = Protocol.RESP2;
    private String name = "";
    private String libraryName = "";
    private String libraryVersion = "";
    private String lastCommand = "NULL";
    private String user = "default";
    private AuthState standing = AuthState.UNRESTRICTED;
    private boolean loggedIn;
    private boolean hasBeenLoggedIn;
    private int holds;
    private int modes;
    private @Nullable RespWriter openReplies;
    private @Nullable RespWriter latePushes;
    private @Nullable Runnable afterServing;
    private boolean inputEnded;
    private boolean dropped;

    Client(
            long id,
            ClientLink link,
            Database db,
            ServerStats traffic,
            BufferLimits limits,
            long nowNanos) {
        this.limits = limits;
        this.id = id;
        this.link = link;
        this.db = db;
        this.traffic = traffic;
        memory = new ClientMemory(this, limits);
        createdNanos = nowNanos;
        activeNanos = nowNanos;
    }

    public long id() {
        return id;
    }

    public Database db() {
        return db;
    }

    public void select(Database db) {
        this.db = db;
    }

    public Protocol protocol() {
        return protocol;
    }

    public void setProtocol(Protocol protocol) {
        this.protocol = protocol;
    }

    public String name() {
        return name;
    }

    public void setName(String name) {
        this.name = name;
    }

    String libraryName() {
        return libraryName;
    }

    public void setLibraryName(String libraryName) {
        this.libraryName = libraryName;
    }

    String libraryVersion() {
        return libraryVersion;
    }

    public void setLibraryVersion(String libraryVersion) {
        this.libraryVersion = libraryVersion;
    }

    public String lastCommand() {
        return lastCommand;
    }

    public void setLastCommand(String command) {
        lastCommand = command;
    }

    public String user() {
        return user;
    }

    /** Tells whether it has given its user's password, or came when none was needed. */
    public boolean isAuthenticated() {
        return loggedIn;
    }

    public void setUser(String user, boolean loggedIn) {
        this.user = user;
        this.loggedIn = loggedIn;
        hasBeenLoggedIn |= loggedIn;
    }

    public void setAuthState(AuthState standing) {
        this.standing = standing;
    }

    /** Tells whether its requests need no check of rights. */
    public boolean isUnrestricted() {
        return standing == AuthState.UNRESTRICTED || is(ClientFlag.REPLAYING);
    }

    public boolean requiresAuth() {
        return standing == AuthState.UNAUTHENTICATED && !is(ClientFlag.REPLAYING);
    }

    /** Tells whether it has never logged in, and yet has the server keep more than a little. */
    public boolean exceedsUnauthenticatedLimit(int unservedBytes) {
        return requiresAuth()
                && !hasBeenLoggedIn
                && link.queuedBytes() + unservedBytes > MAX_ANONYMOUS_BYTES;
    }

    /** Tells whether it comes by loopback, by a Unix socket, or from inside the server. */
    public boolean isLocal() {
        return link.isLocal();
    }

    long createdNanos() {
        return createdNanos;
    }

    /** Returns when it last sent something, or took some of a long reply. */
    public long activeNanos() {
        return activeNanos;
    }

    public void markActive(long nowNanos) {
        activeNanos = nowNanos;
    }

    public boolean isOnUnixSocket() {
        return link.isUnixSocket();
    }

    /** Returns the peer's address; for a Unix socket, which has none, the server's. */
    public String address() {
        return isOnUnixSocket() ? localAddress() : link.remoteAddress();
    }

    public String localAddress() {
        return link.localAddress();
    }

    public Progress progress() {
        return progress;
    }

    public ClientMemory memory() {
        return memory;
    }

    ClientLink link() {
        return link;
    }

    /** Tells whether a reply could reach it later, which a blocking command needs. */
    public boolean hasSocket() {
        return link != ClientLink.NONE;
    }

    /** Returns how long its blocked command has run for, over all of its tries. */
    public long blockedCommandNanos() {
        return blockedCommandNanos;
    }

    public void setBlockedCommandNanos(long nanos) {
        blockedCommandNanos = nanos;
    }

    /** Returns the journal's count of writes as it was after this client's last. */
    public long lastWriteCount() {
        return lastWriteCount;
    }

    /** Returns how far the replicas' stream had got then. */
    public long lastWriteOffset() {
        return lastWriteOffset;
    }

    public void setLastWrite(long writeCount, long replicaOffset) {
        lastWriteCount = writeCount;
        lastWriteOffset = replicaOffset;
    }

    /** Sends bytes that are no reply, between its requests. The caller minds the queue's size. */
    public void sendRaw(byte[] bytes, int offset, int length) {
        link.write(bytes, offset, length);
    }

    /** Counts the bytes that have yet to leave. */
    public long queuedBytes() {
        return link.queuedBytes();
    }

    /** Keeps the replies that have not left, and all later ones, from leaving. */
    public void holdOutput(boolean hold) {
        link.holdOutput(hold);
    }

    public boolean canRun() {
        return holds == 0;
    }

    public boolean isHeld(Hold reason) {
        return (holds & reason.bit()) != 0;
    }

    /** Stops the batch after the present command. The rest stays as bytes. */
    public void hold(Hold reason) {
        holds |= reason.bit();
    }

    /** Ends a hold. With the last one gone, the waiting bytes are soon parsed again. */
    public void release(Hold reason) {
        holds &= ~reason.bit();
        if (canRun()) {
            link.redeliver();
        }
    }

    /**
     * Postpones its next command, and stops reading. So the peer has to slow down, and all that it
     * sends still runs, even if it leaves meanwhile.
     */
    public void throttle() {
        hold(Hold.THROTTLED);
        link.pauseReading();
    }

    public void endThrottling() {
        release(Hold.THROTTLED);
        link.resumeReading();
    }

    public boolean isPostponed() {
        return (holds & (Hold.PAUSED.bit() | Hold.THROTTLED.bit())) != 0;
    }

    /** Tells whether a command of its is blocked or postponed. */
    public boolean isWaiting() {
        return isHeld(Hold.BLOCKED) || isPostponed();
    }

    public boolean is(ClientFlag mode) {
        return (modes & mode.bit()) != 0;
    }

    public boolean hasFlags() {
        return modes != 0;
    }

    public void set(ClientFlag mode) {
        modes |= mode.bit();
    }

    public void clear(ClientFlag mode) {
        modes &= ~mode.bit();
    }

    /** Says that its input is being served, and where the replies gather meanwhile. */
    public void beginServing(RespWriter replies, long nowNanos) {
        openReplies = replies;
        activeNanos = nowNanos;
        limits.recount(this);
    }

    /** Adds the messages that were pushed during a request behind its reply. */
    public void endRequest() {
        if (latePushes != null && openReplies != null) {
            openReplies.raw(latePushes.bytes(), 0, latePushes.size());
            latePushes = null;
        }
    }

    public void endServing() {
        openReplies = null;
        runIfServed();
        limits.recount(this);
        if (isHeld(Hold.CLOSING)
                || (inputEnded && !isHeld(Hold.OUTPUT_FULL) && !isHeld(Hold.THROTTLED))) {
            link.closeAfterFlush();
        }
    }

    /** Runs a blocked request's later turn, and sends its reply ahead of what it pushes. */
    public void answerLate(RespWriter reply, Runnable turn) {
        RespWriter served = openReplies;
        openReplies = served == null ? reply : served;
        try {
            turn.run();
            endRequest();
            send(reply);
        } finally {
            openReplies = served;
            runIfServed();
        }
    }

    /** Runs a task once no request of its is running, which may be now. */
    void whenServed(Runnable task) {
        afterServing = task;
        runIfServed();
    }

    private void runIfServed() {
        Runnable task = afterServing;
        if (task != null && openReplies == null) {
            afterServing = null;
            task.run();
        }
    }

    /** Moves whole replies to the output queue. */
    public void send(RespWriter replies) {
        try {
            if (replies == openReplies) {
                write(replies);
            } else {
                push(replies);
            }
        } finally {
            replies.clear();
        }
    }

    /** Sends whole messages, which are in its protocol, but never inside a reply. */
    public void push(RespWriter messages) {
        if (openReplies == null) {
            write(messages);
        } else {
            if (latePushes == null) {
                latePushes = new RespWriter();
            }
            latePushes.raw(messages.bytes(), 0, messages.size());
        }
    }

    /** Is {@link #push(ReplyWriter)} for a message that only this client gets. */
    public void push(Consumer<RespWriter> message) {
        var writer = new RespWriter();
        writer.setProtocol(protocol);
        message.accept(writer);
        push(writer);
    }

    private void write(RespWriter replies) {
        long size = replies.totalSize();
        if (size == 0 || dropped || !limits.admitsOutput(this, size)) {
            return;
        }
        traffic.countOutput(size);
        if (!replies.writeTo(link)) {
            hold(Hold.OUTPUT_FULL);
        }
        limits.recount(this);
    }

    /** Closes once the replies so far have left, that of a running command included. */
    public void closeAfterReply() {
        hold(Hold.CLOSING);
        if (openReplies == null) {
            link.closeAfterFlush();
        }
    }

    /** Runs nothing more of its, and sends it nothing more. It still has to be closed. */
    void drop() {
        dropped = true;
        hold(Hold.CLOSING);
    }

    boolean isDropped() {
        return dropped;
    }

    /** Closes at once. */
    public void close() {
        link.close();
    }

    /** Is told that it sends no more. Commands that wait only for replies to be read still run. */
    public void endInput() {
        inputEnded = true;
        if (!isHeld(Hold.OUTPUT_FULL) || link.unreadBytes() == 0) {
            closeAfterReply();
        }
    }

    @Override
    public String toString() {
        return "client " + id + " at " + link.remoteAddress();
    }
}
