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
public final class Journal {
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

    public static final Set<Audience> EVERYONE = Set.of(Audience.values());

    private final Keyspace keyspace;
    private final KeyObserver expiries = new Expiries();

    // Replaced and never changed, so that a sink may leave while it is written to.
    private Track[] tracks = {};
    private Track[] addressed = {};

    private Map<String, Alias> aliases = Map.of();
    private Set<Audience> audiences = EVERYONE;
    private boolean muted;
    private boolean inUnit;
    private boolean abandoned;
    private boolean unitHasWrite;
    private boolean unitHasRelay;
    private boolean unitSpoiled;
    private long writeCount;

    public Journal(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    /**
     * Sets the names to write, by the own names in lower case. Call it before any sink is added.
     */
    public void setAliases(Map<String, Alias> aliases) {
        this.aliases = aliases;
    }

    public boolean hasReader() {
        return addressed.length > 0;
    }

    /** Adds a sink. Its first command will follow a SELECT. */
    public void attach(Sink sink, Audience audience) {
        tracks = Arrays.copyOf(tracks, tracks.length + 1);
        tracks[tracks.length - 1] = new Track(sink, audience, aliases);
        address(audiences);
        keyspace.observe(expiries);
    }

    public void detach(Sink sink) {
        tracks = Stream.of(tracks).filter(track -> !track.sink.equals(sink)).toArray(Track[]::new);
        address(audiences);
        if (tracks.length == 0) {
            keyspace.stopObserving(expiries);
        }
    }

    /** Says who gets what is recorded from now on, and returns who did so far. */
    public Set<Audience> address(Set<Audience> next) {
        Set<Audience> before = audiences;
        audiences = next;
        addressed =
                (next == EVERYONE && !muted) || tracks.length == 0
                        ? tracks
                        : Stream.of(tracks)
                                .filter(track -> !muted && next.contains(track.audience))
                                .toArray(Track[]::new);
        return before;
    }

    /** Keeps what is recorded from every sink, whatever {@link #address} is told meanwhile. */
    public void setMuted(boolean muted) {
        this.muted = muted;
        address(audiences);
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
    public void spoilUnit() {
        unitSpoiled = true;
        unitHasWrite = true;
    }

    /** Hands what was recorded to the sinks, and tells whether it was more than expiries. */
    public boolean endUnit() {
        inUnit = false;
        for (Track track : tracks) {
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
    public boolean hasUnendedWrite() {
        return unitHasWrite;
    }

    /** Returns how far the replicas' stream has got, or 0 if there is none. */
    public long replicaOffset() {
        long offset = 0;
        for (Track track : tracks) {
            offset = Math.max(offset, track.sink.offset());
        }
        return offset;
    }

    /** Passes a request that changes nothing on to the replicas. */
    public void relay(Database db, Request request) {
        unitHasRelay = true;
        for (Track track : addressed) {
            if (track.audience == Audience.REPLICAS) {
                track.add(db, request);
            }
        }
    }

    /** Counts the units that were more than expiries. */
    public long writeCount() {
        return writeCount;
    }

    /** Records a request as it is. */
    public void record(Database db, Request request) {
        unitHasWrite = true;
        for (Track track : addressed) {
            track.add(db, request);
        }
    }

    /** Begins to record a command, whose arguments follow through {@code with}. */
    public Journal record(Database db, String name) {
        unitHasWrite = true;
        return begin(db, name);
    }

    private Journal begin(Database db, String name) {
        for (Track track : addressed) {
            track.begin(db, name);
        }
        return this;
    }

    public Journal with(Bytes argument) {
        for (Track track : addressed) {
            track.nextWord().bulk(argument);
        }
        return this;
    }

    public Journal with(String argument) {
        for (Track track : addressed) {
            track.nextWord().bulk(argument);
        }
        return this;
    }

    public Journal with(long argument) {
        for (Track track : addressed) {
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
            if (event.isUnasked()) {
                Set<Audience> chosen = address(EVERYONE);
                begin(db, "DEL").with(key);
                address(chosen);
                if (!inUnit) {
                    endUnit();
                }
            }
        }
    }
}
