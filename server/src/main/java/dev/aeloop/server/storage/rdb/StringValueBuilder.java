package dev.aeloop.server.storage.rdb;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Values;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins the pieces of a long string in a new value, which grows only as they arrive. */
final class StringValueBuilder implements Consumer<Bytes> {
    private final Values values;
    private @Nullable StringValue string;

    StringValueBuilder(Values values) {
        this.values = values;
    }

    @Override
    public void accept(Bytes piece) {
        if (string == null) {
            string = values.create(Type.STRING, StringValue.class);
        }
        string.write(string.length(), piece);
    }

    /** Returns the value. The next piece begins another. */
    StringValue take() {
        StringValue whole = requireNonNull(string);
        string = null;
        return whole;
    }
}
