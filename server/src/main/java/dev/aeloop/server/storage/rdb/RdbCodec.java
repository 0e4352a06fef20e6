package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.storage.keyspace.Value;
import java.io.IOException;

/** Writes and reads one type of collection in RDB. */
public interface RdbCodec {
    ValueWriter writerOf(Value value);

    /**
     * Returns a writer for a recipient whose listpack layout is known. Only streams depend on that.
     */
    default ValueWriter writerOf(Value value, ListpackLayout layout) {
        return writerOf(value);
    }

    /**
     * Reads a value into a new one of this type, which may be left {@linkplain
     * Value#isEmptyCollection empty}. The input is untrusted, and is checked fully, so that
     * commands can rely on the result. Memory may be compacted during any read of it.
     */
    void read(RdbType rdbType, RdbInput in, Value empty) throws IOException;
}
