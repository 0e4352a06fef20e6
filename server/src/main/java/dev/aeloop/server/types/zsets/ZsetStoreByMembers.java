package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.types.keys.StoreDestination;

/** Stores a result that another server might compute differently, and so propagates its members. */
public final class ZsetStoreByMembers {
    private static final int MEMBERS_PER_COMMAND = 1024;

    private ZsetStoreByMembers() {}

    /** Does what {@link StoreDestination#store} does, and propagates it as DEL and ZADD. */
    public static void store(Call call, Bytes key, ZsetValue result, KeyEvent event) {
        int size = result.size();
        boolean changes = size > 0 || call.db().exists(key, Access.PEEK);
        StoreDestination.store(call, key, result, size, event);
        if (!changes || !call.hasPropagationTarget()) {
            return;
        }
        call.propagateAs("DEL").with(key);
        var view = new Bytes();
        for (int from = 0; from < size; from += MEMBERS_PER_COMMAND) {
            Propagator propagator = call.propagateAs("ZADD").with(key);
            result.visit(
                    from,
                    from + Math.min(size - from, MEMBERS_PER_COMMAND),
                    false,
                    view,
                    (member, score) -> {
                        propagator.with(Doubles.toString(score)).with(member);
                        return true;
                    });
        }
    }
}
