package dev.aeloop.server.durability.replication;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/**
 * The point in the replication stream at which a snapshot was taken, kept in its aux fields.
 *
 * @param database the database that is selected in the stream at that point
 */
record ReplicationPosition(String id, long offset, int database) {
    private static final String DATABASE = "repl-stream-db";

    private static final String ID = "repl-id";
    private static final String OFFSET = "repl-offset";

    /** Returns nothing if a field is missing or invalid. */
    static Optional<ReplicationPosition> fromAuxFields(
            Map<String, String> auxFields, int databaseCount) {
        String id = auxFields.getOrDefault(ID, "");
        String offset = auxFields.getOrDefault(OFFSET, "");
        String database = auxFields.getOrDefault(DATABASE, "");
        return id.matches("\\w{40}")
                        && offset.matches("\\d{1,18}")
                        && database.matches("\\d{1,9}")
                        && Integer.parseInt(database) < databaseCount
                ? Optional.of(
                        new ReplicationPosition(
                                id, Long.parseLong(offset), Integer.parseInt(database)))
                : Optional.empty();
    }

    /** Returns the database in which the stream goes on after a full sync's snapshot. */
    static int databaseOf(Map<String, String> auxFields, int databaseCount) throws IOException {
        String field = auxFields.getOrDefault(DATABASE, "");
        int database = field.matches("\\d{1,9}") ? Integer.parseInt(field) : 0;
        if (database >= databaseCount) {
            throw new IOException(
                    "it has database %s, but databases is set to %s"
                            .formatted(database, databaseCount));
        }
        return database;
    }

    Map<String, String> auxFields() {
        return Map.of(DATABASE, String.valueOf(database), ID, id, OFFSET, String.valueOf(offset));
    }
}
