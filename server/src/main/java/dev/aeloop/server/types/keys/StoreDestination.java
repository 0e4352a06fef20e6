package dev.aeloop.server.types.keys;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.Value;

/** The last step of the commands that store a set or a sorted set, such as SUNIONSTORE. */
public final class StoreDestination {
    private StoreDestination() {}

    /**
     * Replaces whatever the key held, or deletes it for an empty result, and replies with the size.
     */
    public static void store(Call call, Bytes key, Value result, int size, KeyEvent event) {
        if (size == 0) {
            call.db().delete(key);
        } else {
            call.db().put(key, result, Database.NEVER);
            call.db().changed(key, event);
        }
        call.reply().integer(size);
    }
}
