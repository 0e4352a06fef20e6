package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.storage.keyspace.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a command blocks on: a change to one of the keys, after which that key holds the type.
 *
 * @param timeoutMillis 0 for no time-out
 * @param retry the request to run on waking, or null for the original one
 * @param wakesWhenGone whether deleting a key, or replacing it with another type, also wakes it
 * @param onTimeout writes the reply when the time is up
 */
public record BlockSpec(
        List<Bytes> keys,
        Type type,
        long timeoutMillis,
        @Nullable Request retry,
        boolean wakesWhenGone,
        Command.Handler onTimeout) {
    public BlockSpec(List<Bytes> keys, Type type, long timeoutMillis) {
        this(keys, type, timeoutMillis, null, false, call -> call.reply().nilArray());
    }

    /** Waits for no key, so that only the time-out or CLIENT UNBLOCK ends it. */
    public static BlockSpec forTimeout(long timeoutMillis, Command.Handler answer) {
        return new BlockSpec(List.of(), Type.STRING, timeoutMillis, null, false, answer);
    }

    public BlockSpec retrying(Request request) {
        return new BlockSpec(keys, type, timeoutMillis, request, wakesWhenGone, onTimeout);
    }

    public BlockSpec unblockOnNoKey() {
        return new BlockSpec(keys, type, timeoutMillis, retry, true, onTimeout);
    }
}
