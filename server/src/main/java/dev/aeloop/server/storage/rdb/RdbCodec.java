package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.storage.keyspace.Value;
import java.io.IOException;

/** Writes and reads one type of collection. */
public interface RdbCodec {
    ValueWriter writerOf(Value value);

    /** Writes for a reader whose layout is known. Only streams are written as listpacks. */
    default ValueWriter writerOf(Value value, ListpackLayout layout) {
        return writerOf(value);
    }

    /**
     * Reads a value, which may be {@linkplain Value#isEmptyCollection empty}. It trusts nothing:
     * whatever it returns is a value that commands can work with.
     */
    Value read(RdbType form, RdbInput in) throws IOException;
}
