package dev.aeloop.server.storage.keyspace;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Fails a command that changes a key and does not call {@link Database#changed}. Such a change
 * would silently miss the AOF, replicas and WATCH.
 *
 * <p>The failure is an {@link AssertionError}, which nothing catches: the server crashes, and so
 * fails the test that sent the command. The check runs only with assertions on. Otherwise the JIT
 * removes it.
 */
final class UnreportedChangeCheck {
    static final boolean ENABLED = UnreportedChangeCheck.class.desiredAssertionStatus();

    private final Set<KeyName> unreported = new HashSet<>();

    /** Notes a key that the command has stored, or whose expire time it has set. */
    void mustReport(Database db, Bytes key) {
        if (ENABLED) {
            unreported.add(db.nameOf(key).copy());
        }
    }

    void reported(Database db, Bytes key) {
        if (ENABLED) {
            unreported.remove(db.nameOf(key));
        }
    }

    /** Throws if the command that has just ended, and opened these, left a change unreported. */
    void endCommand(List<OpenValue> opened) {
        var keys =
                Stream.concat(
                                unreported.stream().map(KeyName::key),
                                opened.stream()
                                        .filter(OpenValue::hasUnreportedEdits)
                                        .map(OpenValue::key))
                        .distinct()
                        .toList();
        clear();
        assert keys.isEmpty() : "a command changed " + keys + " without calling changed()";
    }

    void clear() {
        unreported.clear();
    }
}
