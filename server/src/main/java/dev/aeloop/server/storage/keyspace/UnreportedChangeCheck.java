package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Fails a command that changes a key and does not call {@link Database#changed}. Such a change
 * would silently miss the AOF, replicas, WATCH and the memory count.
 *
 * <p>A command may open a value and then change nothing, so an opened value is compared by its
 * {@link ValueFingerprint}. The failure is an {@link AssertionError}, which nothing catches: the
 * server crashes, and so fails the test that sent the command.
 *
 * <p>The check runs only with assertions on. Otherwise the JIT removes it.
 */
final class UnreportedChangeCheck {
    private static final boolean ENABLED = UnreportedChangeCheck.class.desiredAssertionStatus();

    /** A value, and its fingerprint when it was opened or last reported. */
    private record OpenValue(Value value, long fingerprint) {}

    private final Map<KeyName, OpenValue> opened = new HashMap<>();
    private final Set<KeyName> unreported = new HashSet<>();

    /** Notes a value that the command may edit. Opening it again keeps the first fingerprint. */
    void mayChange(Database db, Bytes key, Value value) {
        if (ENABLED) {
            opened.putIfAbsent(
                    db.nameOf(key).copy(), new OpenValue(value, ValueFingerprint.of(value)));
        }
    }

    /** Notes a key that the command has certainly changed. */
    void mustReport(Database db, Bytes key) {
        if (ENABLED) {
            unreported.add(db.nameOf(key).copy());
        }
    }

    /** Notes a report. If the key has a {@code value}, the command may still edit that further. */
    void reported(Database db, Bytes key, @Nullable Value value) {
        if (ENABLED) {
            unreported.remove(db.nameOf(key));
            opened.remove(db.nameOf(key));
            if (value != null) {
                mayChange(db, key, value);
            }
        }
    }

    /** Throws if the command that has just ended left a change unreported. */
    void endCommand() {
        if (ENABLED) {
            opened.forEach((name, open) -> {
                if (ValueFingerprint.of(open.value) != open.fingerprint) {
                    unreported.add(name);
                }
            });
            var keys = unreported.stream().map(KeyName::key).toList();
            clear();
            assert keys.isEmpty() : "a command changed " + keys + " without calling changed()";
        }
    }

    void clear() {
        opened.clear();
        unreported.clear();
    }
}
