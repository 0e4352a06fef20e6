package dev.aeloop.server.durability.replication;

import java.util.Map;
import java.util.Optional;

/**
 * Where in a stream a snapshot was taken, as its file says.
 *
 * @param database is the one that the stream's next command is for, unless it selects another
 */
record ReplicationPosition(String id, long offset, int database) {
    static final String DATABASE = "repl-stream-db";

    private static final String ID = "repl-id";
    private static final String OFFSET = "repl-offset";

    /** Returns nothing if the notes lack a part, or have one that is of no use. */
    static Optional<ReplicationPosition> fromAuxFields(
            Map<String, String> notes, int databaseCount) {
        String id = notes.getOrDefault(ID, "");
        String offset = notes.getOrDefault(OFFSET, "");
        String database = notes.getOrDefault(DATABASE, "");
        return id.matches("\\w{40}")
                        && offset.matches("\\d{1,18}")
                        && database.matches("\\d{1,9}")
                        && Integer.parseInt(database) < databaseCount
                ? Optional.of(
                        new ReplicationPosition(
                                id, Long.parseLong(offset), Integer.parseInt(database)))
                : Optional.empty();
    }

    Map<String, String> auxFields() {
        return Map.of(DATABASE, String.valueOf(database), ID, id, OFFSET, String.valueOf(offset));
    }
}
