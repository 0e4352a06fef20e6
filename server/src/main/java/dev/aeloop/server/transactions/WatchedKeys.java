package dev.aeloop.server.transactions;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.bytes.Bytes;
import dev.aeloop.server.client.Client;
import dev.aeloop.server.client.Mode;
import dev.aeloop.server.store.Database;
import dev.aeloop.server.store.KeyEvent;
import dev.aeloop.server.store.KeyName;
import dev.aeloop.server.store.KeyObserver;
import dev.aeloop.server.store.Keyspace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Marks a client as {@link Mode#WATCH_BROKEN} when a key that it watches changes. */
final class WatchedKeys implements KeyObserver {
    private record Watch(KeyName name, boolean wasHidden) {}

    private final Keyspace keyspace;
    private final Map<KeyName, Set<Client>> watchers = new HashMap<>();
    private final Map<Client, List<Watch>> watched = new HashMap<>();

    WatchedKeys(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    void watch(Client client, Bytes key) {
        if (watched.isEmpty()) {
            keyspace.observe(this);
        }
        // A key that has expired already goes now, so that its removal is no change.
        boolean hidden = client.db().expireOrHide(key);
        KeyName name = client.db().nameOf(key).copy();
        if (watchers.computeIfAbsent(name, _ -> new HashSet<>()).add(client)) {
            watched.computeIfAbsent(client, _ -> new ArrayList<>()).add(new Watch(name, hidden));
            client.footprint().countName(key);
        }
    }

    /** Tells whether no key has changed or expired since the client began to watch it. */
    boolean areIntact(Client client) {
        for (Watch watch : watched.getOrDefault(client, List.of())) {
            if (watch.name.db().expireOrHide(watch.name.key()) && !watch.wasHidden) {
                return false;
            }
        }
        return !client.is(Mode.WATCH_BROKEN);
    }

    void unwatch(Client client) {
        client.clear(Mode.WATCH_BROKEN);
        List<Watch> watches = watched.remove(client);
        if (watches == null) {
            return;
        }
        for (Watch watch : watches) {
            KeyName name = watch.name;
            Set<Client> clients = requireNonNull(watchers.get(name));
            clients.remove(client);
            client.footprint().forgetName(name.key());
            if (clients.isEmpty()) {
                watchers.remove(name);
            }
        }
        if (watched.isEmpty()) {
            keyspace.stopObserving(this);
        }
    }

    @Override
    public void changed(Database db, Bytes key, KeyEvent event) {
        if (event.altersContents()) {
            breakWatch(watchers.getOrDefault(db.nameOf(key), Set.of()));
        }
    }

    @Override
    public void beforeFlush(Database db) {
        swapped(db, db);
    }

    @Override
    public void swapped(Database first, Database second) {
        watchers.forEach((name, clients) -> {
            if ((name.db() == first || name.db() == second)
                    && (first.isStored(name.key()) || second.isStored(name.key()))) {
                breakWatch(clients);
            }
        });
    }

    private static void breakWatch(Set<Client> clients) {
        for (Client client : clients) {
            client.set(Mode.WATCH_BROKEN);
        }
    }
}
