package dev.aeloop.server.types.keys;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;

/** Changes when a key that the command has found expires, and journals that free of the clock. */
public final class TtlChanges {
    private TtlChanges() {}

    /** Sets a deadline. One that has come deletes the key. */
    public static void set(Call call, Bytes key, long deadline) {
        if (call.db().isAlreadyExpired(deadline)) {
            call.db().delete(key);
            call.propagateAs("DEL").with(key);
        } else {
            call.db().setExpireAt(key, deadline);
            call.db().changed(key, KeyEvent.EXPIRE);
            call.propagateAs("PEXPIREAT").with(key).with(deadline);
        }
    }

    /** Removes the deadline, and tells whether there was one. */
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
