package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.features.scripting.FunctionLibraries;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.KeyspaceMemory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds an embedded server's data from a stop to the next start. The keys stay where they are in
 * native memory, so keeping them needs no room. Only one thread may use it at a time.
 */
public final class KeptData implements AutoCloseable {
    private @Nullable Keyspace keys;
    private List<Bytes> libraries = List.of();
    private boolean newerThanAof;

    /** Returns the memory that the next server has to use, or null if nothing is kept. */
    public @Nullable KeyspaceMemory memory() {
        return keys == null ? null : keys.memory();
    }

    /** Takes a server's data, and leaves it empty. No snapshot may be running. */
    void takeFrom(Keyspace keyspace, FunctionLibraries functions, boolean newerThanAof) {
        close();
        this.newerThanAof = newerThanAof;
        libraries = functions.sources();
        keys = keyspace.newTemporary();
        keys.replaceWith(keyspace);
        keys.setReplica(false);
    }

    /** Tells whether it has writes that the AOF could not take, as on a full disk. */
    boolean isNewerThanAof() {
        return keys != null && newerThanAof;
    }

    /** Gives the data to a server that uses its memory, and tells whether there was any. */
    boolean giveTo(Keyspace keyspace, FunctionLibraries functions) {
        if (keys == null) {
            return false;
        }
        functions.add(libraries, FunctionLibraries.Policy.FLUSH, /* timed= */ false);
        // Keys that expired meanwhile go unannounced, as when a file is loaded.
        try (Keyspace unobserved = keyspace.newTemporary()) {
            unobserved.replaceWith(keys);
            boolean more = true;
            while (more) {
                more = unobserved.activeExpireStep();
            }
            keyspace.replaceWith(unobserved);
        }
        close();
        return true;
    }

    /** Frees what is kept. It may keep other data afterwards. */
    @Override
    public void close() {
        Keyspace old = keys;
        keys = null;
        libraries = List.of();
        if (old != null) {
            old.close();
        }
    }
}
