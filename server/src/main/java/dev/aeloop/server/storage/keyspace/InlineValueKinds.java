package dev.aeloop.server.storage.keyspace;

import java.util.ArrayList;
import java.util.List;

/**
 * Numbers the combinations of type and encoding that a table stores as {@link InlineValue}s. In an
 * entry, the bytes are preceded by a label, which holds that number and the count.
 */
final class InlineValueKinds {
    static final int LABEL_BYTES = Integer.BYTES;

    private static final int COUNT_BITS = 16;

    record Kind(Type type, String encoding, InlineValue.Factory factory) {}

    private final List<Kind> kinds = new ArrayList<>();

    int labelFor(Value value, InlineValue inline) {
        return numberOf(value.type(), value.encoding(), inline.factory()) << COUNT_BITS
                | inline.count();
    }

    Kind kind(int label) {
        return kinds.get(label >>> COUNT_BITS);
    }

    Value create(int label, byte[] bytes) {
        return kind(label).factory.create(bytes, label & ((1 << COUNT_BITS) - 1));
    }

    private int numberOf(Type type, String encoding, InlineValue.Factory factory) {
        for (int i = 0; i < kinds.size(); i++) {
            if (kinds.get(i).type == type && kinds.get(i).encoding.equals(encoding)) {
                return i;
            }
        }
        kinds.add(new Kind(type, encoding, factory));
        return kinds.size() - 1;
    }
}
