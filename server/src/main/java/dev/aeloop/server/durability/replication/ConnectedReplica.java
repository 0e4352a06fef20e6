package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import org.jspecify.annotations.Nullable;

/** A client that has said something of itself through REPLCONF, or that takes the stream. */
final class ConnectedReplica {
    enum State {
        HANDSHAKE("handshake"),
        WAITING("wait_bgsave"),
        SYNCING("wait_bgsave"),
        /** It finds the end of a snapshot by its last bytes, so none may follow until it says. */
        LOADING("online"),
        ONLINE("online");

        private final String label;

        State(String label) {
            this.label = label;
        }
    }

    /** No more than this is copied from a shared tape into one replica's own queue. */
    private static final int WINDOW_BYTES = 512 * 1024;

    final Client client;
    State state = State.HANDSHAKE;
    String host;
    int port;
    boolean supportsEof;
    boolean supportsPsync2;
    boolean isRedis8OrLater;

    /** Is known if it has told its version, as only Valkey does. */
    @Nullable ListpackLayout valkeyLayout;

    boolean rdbOnly;
    @Nullable FilteredSnapshot filter;

    /** Whether its snapshot is complete in a file, and is being sent from there. */
    boolean receivesFile;

    /** Is false for SYNC, whose senders neither expect an id nor acknowledge. */
    boolean usesPsync;

    /** How far it has been sent its snapshot, and the stream. */
    long snapshotPosition;

    long sentOffset;

    /** Is -1 until it has acknowledged, since it may still be loading its snapshot. */
    long ackedOffset = -1;

    long fsyncedOffset;

    /** When it last acknowledged, or else began to wait or took a part of its snapshot. */
    long aliveNanos;

    /** Since when it has been over the soft limit, or else -1. */
    long laggingSinceNanos = -1;

    private final ReplicationBuffer.Reader writer;

    ConnectedReplica(Client client) {
        this.client = client;
        String address = client.address();
        host =
                address.substring(0, Math.max(address.lastIndexOf(':'), 0))
                        .replaceAll("[\\[\\]]", "");
        writer = client::sendRaw;
    }

    /** Returns Redis's word for its state. */
    String stateName() {
        return state == State.SYNCING && receivesFile ? "send_bulk" : state.label;
    }

    boolean isOnline() {
        return state == State.LOADING || state == State.ONLINE;
    }

    /** Tells whether the stream has to be kept for it from {@link #sentOffset}. */
    boolean needsStream() {
        return !rdbOnly && (state == State.SYNCING || isOnline());
    }

    /** Sends as much as its queue has room for, and returns the position after that. */
    long send(ReplicationBuffer tape, long position) {
        return position == tape.end()
                ? position
                : tape.read(position, WINDOW_BYTES - client.queuedBytes(), writer);
    }

    void send(String text) {
        client.sendRaw(text.getBytes(ISO_8859_1), 0, text.length());
    }

    String address() {
        return port == 0 ? client.address() : host + ":" + port;
    }

    @Override
    public String toString() {
        return port == 0 ? client.toString() : "replica " + address();
    }
}
