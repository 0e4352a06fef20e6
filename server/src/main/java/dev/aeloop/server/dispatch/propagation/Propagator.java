package dev.aeloop.server.dispatch.propagation;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.KeyObserver;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Turns what commands did into commands that do the same when replayed, at any time and on any
 * server. It writes them in RESP, with SELECT where the database changes, and puts MULTI and EXEC
 * around several that belong together. With no sink attached it does nothing.
 */
public final class Propagator {
    /** Takes whole commands, and has to copy them. */
    public interface Sink {
        void append(byte[] bytes, int length);

        /** Is told that a change went unrecorded, so that only a new snapshot can catch up. */
        default void missedChange() {}

        /** Returns how far its stream has got, if it is one for replicas. */
        default long offset() {
            return 0;
        }
    }

    public static final Set<PropagationTarget> ALL_TARGETS = Set.of(PropagationTarget.values());

    private final Keyspace keyspace;
    private final KeyObserver expiries = new Expiries();

    // Replaced and never changed, so that a sink may leave while it is written to.
    private PropagationBuffer[] tracks = {};
    private PropagationBuffer[] addressed = {};

    private Map<String, CommandAlias> aliases = Map.of();
    private Set<PropagationTarget> audiences = ALL_TARGETS;
    private boolean muted;
    private boolean inUnit;
    private boolean abandoned;
    private boolean unitHasWrite;
    private boolean unitHasRelay;
    private boolean unitSpoiled;
    private long writeCount;

    public Propagator(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    /**
     * Sets the names to write, by the own names in lower case. Call it before any sink is added.
     */
    public void setAliases(Map<String, CommandAlias> aliases) {
        this.aliases = aliases;
    }

    public boolean hasTarget() {
        return addressed.length > 0;
    }

    /** Adds a sink. Its first command will follow a SELECT. */
    public void attach(Sink sink, PropagationTarget audience) {
        tracks = Arrays.copyOf(tracks, tracks.length + 1);
        tracks[tracks.length - 1] = new PropagationBuffer(sink, audience, aliases);
        setTargets(audiences);
        keyspace.observe(expiries);
    }

    public void detach(Sink sink) {
        tracks =
                Stream.of(tracks)
                        .filter(track -> !track.sink.equals(sink))
                        .toArray(PropagationBuffer[]::new);
        setTargets(audiences);
        if (tracks.length == 0) {
            keyspace.stopObserving(expiries);
        }
    }

    /** Says who gets what is recorded from now on, and returns who did so far. */
    public Set<PropagationTarget> setTargets(Set<PropagationTarget> next) {
        Set<PropagationTarget> before = audiences;
        audiences = next;
        addressed =
                (next == ALL_TARGETS && !muted) || tracks.length == 0
                        ? tracks
                        : Stream.of(tracks)
                                .filter(track -> !muted && next.contains(track.audience))
                                .toArray(PropagationBuffer[]::new);
        return before;
    }

    /** Keeps what is recorded from every sink, whatever {@link #setTargets} is told meanwhile. */
    public void setMuted(boolean muted) {
        this.muted = muted;
        setTargets(audiences);
    }

    /** Drops the present unit and all later ones, because a stopping server has cut it short. */
    public void abandon() {
        abandoned = true;
    }

    /** Tells whether the data holds part of a unit, and so must not be saved. */
    public boolean isAbandoned() {
        return abandoned;
    }

    /**
     * Says whether this server is replaying a journal. No key expires meanwhile: a later command
     * may have found it alive, and the journal says when it went.
     */
    public void setReplaying(boolean replaying) {
        keyspace.expiry().pause(replaying);
    }

    /** Begins changes that have to be replayed together or not at all. */
    public void beginUnit() {
        inUnit = true;
    }

    /** Says that the present unit's changes cannot be told, since a command failed part-way. */
    public void markUnitIncomplete() {
        unitSpoiled = true;
        unitHasWrite = true;
    }

    /** Hands what was recorded to the sinks, and tells whether it was more than expiries. */
    public boolean endUnit() {
        inUnit = false;
        for (PropagationBuffer track : tracks) {
            if (unitSpoiled) {
                track.drop();
            } else if (!abandoned) {
                track.flush(!unitHasWrite && !unitHasRelay);
            }
        }
        unitHasRelay = false;
        if (!unitHasWrite) {
            return false;
        }
        unitHasWrite = false;
        unitSpoiled = false;
        writeCount++;
        return true;
    }

    /** Tells whether the present unit has a write. */
    public boolean hasPendingWrite() {
        return unitHasWrite;
    }

    /** Returns how far the replicas' stream has got, or 0 if there is none. */
    public long replicaOffset() {
        long offset = 0;
        for (PropagationBuffer track : tracks) {
            offset = Math.max(offset, track.sink.offset());
        }
        return offset;
    }

    /** Passes a request that changes nothing on to the replicas. */
    public void propagateToReplicas(Database db, Request request) {
        unitHasRelay = true;
        for (PropagationBuffer track : addressed) {
            if (track.audience == PropagationTarget.REPLICAS) {
                track.add(db, request);
            }
        }
    }

    /** Counts the units that were more than expiries. */
    public long writeCount() {
        return writeCount;
    }

    /** Records a request as it is. */
    public void propagate(Database db, Request request) {
        unitHasWrite = true;
        for (PropagationBuffer track : addressed) {
            track.add(db, request);
        }
    }

    /** Begins to record a command, whose arguments follow through {@code with}. */
    public Propagator propagate(Database db, String name) {
        unitHasWrite = true;
        return begin(db, name);
    }

    private Propagator begin(Database db, String name) {
        for (PropagationBuffer track : addressed) {
            track.begin(db, name);
        }
        return this;
    }

    public Propagator with(Bytes argument) {
        for (PropagationBuffer track : addressed) {
            track.nextWord().bulk(argument);
        }
        return this;
    }

    public Propagator with(String argument) {
        for (PropagationBuffer track : addressed) {
            track.nextWord().bulk(argument);
        }
        return this;
    }

    public Propagator with(long argument) {
        for (PropagationBuffer track : addressed) {
            track.nextWord().bulk(argument);
        }
        return this;
    }

    /**
     * Whoever replays has another clock, and so has to be told of each expiry; and likewise of each
     * eviction.
     */
    private final class Expiries implements KeyObserver {
        @Override
        public void changed(Database db, Bytes key, KeyEvent event) {
            if (event.isExpiryOrEviction()) {
                Set<PropagationTarget> chosen = setTargets(ALL_TARGETS);
                begin(db, "DEL").with(key);
                setTargets(chosen);
                if (!inUnit) {
                    endUnit();
                }
            }
        }
    }
}
