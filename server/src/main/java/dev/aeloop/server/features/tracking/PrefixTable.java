package dev.aeloop.server.features.tracking;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.client.Client;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The prefixes that clients track in BCAST mode. It collects the changed keys under each, so that
 * one message carries many keys.
 */
final class PrefixTable {
    private static final class Prefix {
        final Set<TrackingClient> clients = new LinkedHashSet<>();

        /** Each changed key, with the client that changed it last. */
        final Map<Bytes, @Nullable Client> changes = new TreeMap<>();
    }

    private final Map<Bytes, Prefix> prefixes = new TreeMap<>();
    private boolean pending;

    int prefixCount() {
        return prefixes.size();
    }

    void follow(TrackingClient tracker, Bytes prefix) {
        if (tracker.prefixes.add(prefix)) {
            tracker.client.memory().countName(prefix);
        }
        prefixes.computeIfAbsent(prefix, unused -> new Prefix()).clients.add(tracker);
    }

    void remove(TrackingClient tracker) {
        for (Bytes name : tracker.prefixes) {
            Set<TrackingClient> clients = requireNonNull(prefixes.get(name)).clients;
            clients.remove(tracker);
            tracker.client.memory().forgetName(name);
            if (clients.isEmpty()) {
                prefixes.remove(name);
            }
        }
    }

    void changed(Bytes key, @Nullable Client author) {
        for (Map.Entry<Bytes, Prefix> prefix : prefixes.entrySet()) {
            if (key.startsWith(prefix.getKey())) {
                prefix.getValue().changes.put(key.copy(), author);
                pending = true;
            }
        }
    }

    /** Sends what has been collected, in one message for each prefix and follower. */
    void send() {
        if (!pending) {
            return;
        }
        pending = false;
        for (Prefix prefix : prefixes.values()) {
            if (!prefix.changes.isEmpty()) {
                prefix.clients.forEach(client -> send(prefix.changes, client));
                prefix.changes.clear();
            }
        }
    }

    private static void send(Map<Bytes, @Nullable Client> changes, TrackingClient client) {
        List<Bytes> keys =
                changes.entrySet().stream()
                        .filter(change -> client.wantsChangesBy(change.getValue()))
                        .map(Map.Entry::getKey)
                        .toList();
        if (!keys.isEmpty()) {
            client.invalidate(keys);
        }
    }
}
