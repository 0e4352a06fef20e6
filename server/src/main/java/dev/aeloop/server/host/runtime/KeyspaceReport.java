package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;

/** The fields of INFO that are about the keys. */
final class KeyspaceReport {
    private final Keyspace keyspace;

    KeyspaceReport(Keyspace keyspace) {
        this.keyspace = keyspace;
    }

    void addTo(Info info) {
        info.add(Info.Section.STATS, this::describeLookUps);
        info.add(Info.Section.KEYSPACE, this::describeDatabases);
        info.onReset(keyspace.statistics()::reset);
    }

    private void describeLookUps(InfoFields out) {
        out.add("expired_keys", keyspace.statistics().expiredCount())
                .add("evicted_keys", keyspace.statistics().evictedCount())
                .add("keyspace_hits", keyspace.statistics().hits())
                .add("keyspace_misses", keyspace.statistics().misses());
    }

    private void describeDatabases(InfoFields out) {
        for (Database db : keyspace.databases()) {
            if (db.size() > 0) {
                out.add(
                        "db" + db.id(),
                        "keys="
                                + db.size()
                                + ",expires="
                                + db.expiringCount()
                                + ",avg_ttl="
                                + db.averageTtlMillis());
            }
        }
    }
}
