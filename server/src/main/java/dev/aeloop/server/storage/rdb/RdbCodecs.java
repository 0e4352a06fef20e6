package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The formats of all types. Each is made when it is first needed. */
public final class RdbCodecs {
    private final Function<Type, RdbCodec> maker;
    private final Map<Type, RdbCodec> made;
    private final @Nullable ListpackLayout layout;

    /** The maker is asked only for types of collection. */
    public RdbCodecs(Function<Type, RdbCodec> maker) {
        this(maker, new HashMap<>(), null);
    }

    private RdbCodecs(
            Function<Type, RdbCodec> maker,
            Map<Type, RdbCodec> made,
            @Nullable ListpackLayout layout) {
        this.maker = maker;
        this.made = made;
        this.layout = layout;
    }

    /** Returns these formats for a reader with that layout; with null, for the configured one. */
    public RdbCodecs withLayout(@Nullable ListpackLayout readersLayout) {
        return new RdbCodecs(maker, made, readersLayout);
    }

    /** Returns a writer for a value, which must not change until that has finished. */
    public ValueWriter writerOf(Value value) {
        if (value instanceof StringValue string) {
            return WriteStep.writer(
                    RdbType.STRING,
                    step -> {
                        step.string(new Bytes().point(string.array(), 0, string.length()));
                        return false;
                    });
        }
        RdbCodec format = made.computeIfAbsent(value.type(), maker);
        return layout == null ? format.writerOf(value) : format.writerOf(value, layout);
    }

    Value read(RdbType form, RdbInput in) throws IOException {
        return made.computeIfAbsent(form.type(), maker).read(form, in);
    }
}
