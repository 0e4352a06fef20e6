package dev.aeloop.server.types.keys;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;

/** Sets or removes the TTL of an existing key, and propagates that with an absolute time. */
public final class TtlChanges {
    private TtlChanges() {}

    /** Sets the expire time, or deletes the key if that time has come. */
    public static void set(Call call, Bytes key, long expireAt) {
        if (call.db().isAlreadyExpired(expireAt)) {
            call.db().delete(key);
            call.propagateAs("DEL").with(key);
        } else {
            call.db().setExpireAt(key, expireAt);
            call.db().changed(key, KeyEvent.EXPIRE);
            call.propagateAs("PEXPIREAT").with(key).with(expireAt);
        }
    }

    /** Removes the expire time, and tells whether there was one. */
    public static boolean remove(Call call, Bytes key) {
        if (call.db().expireAt(key) == Database.NEVER) {
            return false;
        }
        call.db().setExpireAt(key, Database.NEVER);
        call.db().changed(key, KeyEvent.PERSIST);
        call.propagateAs("PERSIST").with(key);
        return true;
    }
}
