package dev.aeloop.server.rdb;

import dev.aeloop.server.bytes.Bytes;
import dev.aeloop.server.store.StringValue;
import dev.aeloop.server.store.Type;
import dev.aeloop.server.store.Value;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The formats of all types. Each is made when it is first needed. */
public final class Formats {
    private final Function<Type, Format> maker;
    private final Map<Type, Format> made = new HashMap<>();

    /** The maker is asked only for types of collection. */
    public Formats(Function<Type, Format> maker) {
        this.maker = maker;
    }

    /** Returns a writer for a value, which must not change until that has finished. */
    public ValueWriter writerOf(Value value) {
        return writerOf(value, null);
    }

    ValueWriter writerOf(Value value, @Nullable ListpackLayout layout) {
        if (value instanceof StringValue string) {
            return Step.writer(
                    Form.STRING,
                    step -> {
                        step.string(new Bytes().point(string.array(), 0, string.length()));
                        return false;
                    });
        }
        Format format = made.computeIfAbsent(value.type(), maker);
        return layout == null ? format.writerOf(value) : format.writerOf(value, layout);
    }

    Value read(Form form, RdbInput in) throws IOException {
        return made.computeIfAbsent(form.type(), maker).read(form, in);
    }
}
