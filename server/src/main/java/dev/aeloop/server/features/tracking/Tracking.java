package dev.aeloop.server.features.tracking;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.stats.Fields;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientLine;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.Mode;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandListener;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.command.Flag;
import dev.aeloop.server.dispatch.command.KeySpec;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.KeyObserver;
import dev.aeloop.server.storage.keyspace.Keyspace;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Watches commands and keys on behalf of the tracking clients, for as long as there are any. */
public final class Tracking {
    private static final int EVICTIONS_PER_STEP = 128;

    private final Config config;
    private final Keyspace keyspace;
    private final Clients clients;
    private final Dispatcher dispatcher;
    private final Map<Client, Tracker> trackers = new LinkedHashMap<>();
    private final ReadKeys readKeys = new ReadKeys();
    private final Broadcasts broadcasts = new Broadcasts();
    private final Watcher watcher = new Watcher();

    public Tracking(
            Config config,
            Keyspace keyspace,
            Clients clients,
            Dispatcher dispatcher,
            ClientLine line,
            Info info) {
        this.config = config;
        this.keyspace = keyspace;
        this.clients = clients;
        this.dispatcher = dispatcher;
        clients.onResetOrClose(this::stop);
        config.onChange(Settings.TRACKING_TABLE_MAX_KEYS, this::evictSome);
        line.field("redir", this::redirectOf);
        info.add(Info.Section.CLIENTS, out -> out.add("tracking_clients", trackers.size()));
        info.add(Info.Section.STATS, this::describe);
    }

    /** Sends what no command's end will: broadcasts, and the flush of a replica's full sync. */
    public void broadcast() {
        watcher.announceFlush();
        broadcasts.send();
    }

    /** Invalidates a few keys if the table has too many, and tells whether it still has. */
    public boolean evictSome() {
        for (int i = 0; i < EVICTIONS_PER_STEP && isOverfull(); i++) {
            readKeys.invalidateOldest();
        }
        return isOverfull();
    }

    @Nullable Tracker of(Client client) {
        return client.is(Mode.TRACKING) ? trackers.get(client) : null;
    }

    /** Returns the ID that a client's invalidations go to: 0 for itself, and -1 if it gets none. */
    long redirectOf(Client client) {
        Tracker tracker = of(client);
        return tracker == null ? -1 : tracker.options.redirect();
    }

    /** Starts a client's tracking, or changes its options. */
    void start(Client client, TrackingOptions options) {
        options.check(of(client));
        if (trackers.isEmpty()) {
            keyspace.observe(watcher);
            dispatcher.addListener(watcher);
        }
        Tracker tracker =
                trackers.computeIfAbsent(client, unused -> new Tracker(client, options, clients));
        tracker.options = options;
        client.set(Mode.TRACKING);
        client.clear(Mode.TRACKING_BROKEN);
        if (options.broadcast()) {
            client.set(Mode.TRACKING_BROADCAST);
            for (Bytes prefix :
                    options.prefixes().isEmpty() ? List.of(new Bytes()) : options.prefixes()) {
                broadcasts.follow(tracker, prefix);
            }
        }
    }

    void stop(Client client) {
        Tracker tracker = trackers.remove(client);
        if (tracker == null) {
            return;
        }
        tracker.ended = true;
        broadcasts.remove(tracker);
        client.clear(Mode.TRACKING);
        client.clear(Mode.TRACKING_BROADCAST);
        client.clear(Mode.TRACKING_BROKEN);
        if (trackers.isEmpty()) {
            keyspace.stopObserving(watcher);
            dispatcher.removeListener(watcher);
            watcher.author = null;
            readKeys.clear();
        }
    }

    private boolean isOverfull() {
        long limit = config.get(Settings.TRACKING_TABLE_MAX_KEYS);
        return limit > 0 && readKeys.size() > limit;
    }

    private void describe(Fields out) {
        out.add("tracking_total_keys", readKeys.size())
                .add("tracking_total_items", readKeys.readingCount())
                .add("tracking_total_prefixes", broadcasts.prefixCount());
    }

    private final class Watcher implements KeyObserver, CommandListener {
        /** Whose command is running. */
        private @Nullable Client author;

        /** Is noted and not acted on, so that FLUSHALL makes one message for all databases. */
        private boolean flushed;

        @Override
        public void started(Call call) {
            author = call.client();
        }

        @Override
        public void changed(Database db, Bytes key, KeyEvent event) {
            if (!event.altersContents()) {
                return;
            }
            Client by = event.isUnasked() ? null : author;
            readKeys.invalidate(key, by);
            broadcasts.changed(key, by);
        }

        @Override
        public void beforeFlush(Database db) {
            flushed = true;
        }

        @Override
        public void swapped(Database first, Database second) {
            flushed |= first != second;
        }

        void announceFlush() {
            if (flushed) {
                flushed = false;
                readKeys.clear();
                trackers.values().forEach(tracker -> tracker.invalidate(null));
            }
        }

        @Override
        public void finished(Call call, long nanos) {
            author = null;
            announceFlush();
            Tracker tracker = of(call.client());
            if (tracker != null
                    && tracker.caches()
                    && call.command().has(Flag.READONLY)
                    && !call.command().runsScript()) {
                for (KeySpec.Key key : call.command().findKeys(call.request())) {
                    readKeys.remember(call.arg(key.index()), tracker);
                    if (isOverfull()) {
                        readKeys.invalidateOldest();
                    }
                }
            }
        }

        /** CLIENT CACHING lasts for one command or transaction, and no CLIENT command counts. */
        @Override
        public void answered(Client client) {
            author = null;
            Tracker tracker = of(client);
            if (tracker != null
                    && !client.is(Mode.MULTI)
                    && !client.lastCommand().startsWith("client|")) {
                tracker.excepted = false;
            }
        }
    }
}
