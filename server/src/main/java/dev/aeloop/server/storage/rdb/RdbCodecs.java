package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.Values;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The {@link RdbCodec} of each type, created on first use. */
public final class RdbCodecs {
    private final Function<Type, RdbCodec> factory;
    private final Map<Type, RdbCodec> codecs;
    private final @Nullable ListpackLayout layout;

    /** Takes the factory of codecs, which is never asked for the string type. */
    public RdbCodecs(Function<Type, RdbCodec> factory) {
        this(factory, new HashMap<>(), null);
    }

    private RdbCodecs(
            Function<Type, RdbCodec> factory,
            Map<Type, RdbCodec> codecs,
            @Nullable ListpackLayout layout) {
        this.factory = factory;
        this.codecs = codecs;
        this.layout = layout;
    }

    /** Returns codecs that write the given listpack layout, or for null the configured one. */
    public RdbCodecs withLayout(@Nullable ListpackLayout recipientLayout) {
        return new RdbCodecs(factory, codecs, recipientLayout);
    }

    /** Returns a writer for a value, which must not change until that has finished. */
    public ValueWriter writerOf(Value value) {
        if (value instanceof StringValue string) {
            return WriteStep.writer(
                    RdbType.STRING,
                    step -> {
                        step.string(string.view(new Bytes()));
                        return false;
                    });
        }
        RdbCodec codec = codecs.computeIfAbsent(value.type(), factory);
        return layout == null ? codec.writerOf(value) : codec.writerOf(value, layout);
    }

    /** Reads a collection into a new value, which has no key. */
    Value read(RdbType rdbType, RdbInput in, Values values) throws IOException {
        Value value = values.create(rdbType.type());
        codecs.computeIfAbsent(rdbType.type(), factory).read(rdbType, in, value);
        return value;
    }
}
