package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.storage.keyspace.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a blocked command waits for: that one of the keys changes and then holds the type.
 *
 * @param timeoutMillis is 0 for ever
 * @param retry what is run then, if not the request itself
 * @param wakesWhenGone whether a key's being deleted or replaced counts too
 * @param onTimeout writes the reply to a wait that nothing ended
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
