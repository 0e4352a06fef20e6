package dev.aeloop.server.features.pubsub;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.KeyspaceEventFlags;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.KeyObserver;
import dev.aeloop.server.storage.keyspace.Keyspace;

/** Publishes what happens to keys, as {@code notify-keyspace-events} asks. */
public final class KeyspaceNotifier implements KeyObserver {
    private final Broker broker;
    private KeyspaceEventFlags flags;

    private KeyspaceNotifier(Broker broker, KeyspaceEventFlags flags) {
        this.broker = broker;
        this.flags = flags;
    }

    /** Creates a notifier, which observes the keyspace only while notifications are enabled. */
    public static void install(Broker broker, Keyspace keyspace, Config config) {
        var notifier = new KeyspaceNotifier(broker, config.get(Settings.NOTIFY_KEYSPACE_EVENTS));
        Runnable apply =
                () -> {
                    notifier.flags = config.get(Settings.NOTIFY_KEYSPACE_EVENTS);
                    if (notifier.flags.has('K') || notifier.flags.has('E')) {
                        keyspace.observe(notifier);
                    } else {
                        keyspace.stopObserving(notifier);
                    }
                };
        config.onChange(Settings.NOTIFY_KEYSPACE_EVENTS, apply);
        apply.run();
    }

    @Override
    public void added(Database db, Bytes key) {
        publish('n', "new", db, key);
    }

    @Override
    public void missed(Database db, Bytes key) {
        publish('m', "keymiss", db, key);
    }

    @Override
    public void changed(Database db, Bytes key, KeyEvent event) {
        switch (event.kind()) {
            case GENERIC -> publish('g', event.name(), db, key);
            case STRING -> publish('$', event.name(), db, key);
            case LIST -> publish('l', event.name(), db, key);
            case SET -> publish('s', event.name(), db, key);
            case HASH -> publish('h', event.name(), db, key);
            case ZSET -> publish('z', event.name(), db, key);
            case STREAM -> publish('t', event.name(), db, key);
            case EXPIRED -> publish('x', event.name(), db, key);
            case EVICTED -> publish('e', event.name(), db, key);
            case NONE -> {}
        }
    }

    private void publish(char letter, String event, Database db, Bytes key) {
        if (!broker.hasListeners() || !flags.has(letter)) {
            return;
        }
        if (flags.has('K')) {
            broker.publish(Bytes.of("__keyspace@" + db.id() + "__:" + key), Bytes.of(event));
        }
        if (flags.has('E')) {
            broker.publish(Bytes.of("__keyevent@" + db.id() + "__:" + event), key);
        }
    }
}
