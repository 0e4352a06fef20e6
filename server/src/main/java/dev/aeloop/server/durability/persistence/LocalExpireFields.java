package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.RdbException;
import dev.aeloop.server.storage.rdb.RdbInput;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The aux fields of an RDB file that list the keys to which a writable replica's own clients gave a
 * TTL. The primary will never send a DEL for those keys, so the replica must know them again after
 * a restart. Redis ignores the fields.
 *
 * <p>A field is named {@code aeloop-local-expires-DB-N}, where N tells a database's fields apart.
 * Its value is a run of keys, each written as {@code LENGTH:BYTES}.
 */
final class LocalExpireFields {
    private static final String PREFIX = "aeloop-local-expires-";
    private static final Pattern NAME = Pattern.compile(PREFIX + "(\\d{1,9})-\\d+");
    private static final Pattern LENGTH = Pattern.compile("(\\d{1,10}):");

    /** A field ends with the key that takes it past this size. */
    private static final int FIELD_BYTES = 64 * 1024;

    private LocalExpireFields() {}

    /** Returns the fields for the keyspace as it is now. */
    static Map<String, String> of(Keyspace keyspace) {
        Map<String, String> fields = new HashMap<>();
        for (Database db : keyspace.databases()) {
            Iterator<Bytes> keys = db.localExpireKeys().iterator();
            for (int number = 0; keys.hasNext(); number++) {
                var value = new StringBuilder();
                while (keys.hasNext() && value.length() < FIELD_BYTES) {
                    Bytes key = keys.next();
                    value.append(key.length()).append(':').append(key);
                }
                fields.put(PREFIX + db.id() + "-" + number, value.toString());
            }
        }
        return fields;
    }

    /** Marks the listed keys, once they have been loaded into a replica's keyspace. */
    static void restore(Map<String, String> auxFields, Keyspace keyspace, RdbInput input)
            throws RdbException {
        for (Map.Entry<String, String> field : auxFields.entrySet()) {
            Matcher name = NAME.matcher(field.getKey());
            if (name.matches()) {
                int id = Integer.parseInt(name.group(1));
                if (id >= keyspace.databaseCount()
                        || !tryMark(field.getValue(), keyspace.database(id))) {
                    throw input.corrupt("the aux field " + field.getKey() + " is invalid");
                }
            }
        }
    }

    /** Removes the fields, which can be large, from those that are kept after loading. */
    static void removeFrom(Map<String, String> auxFields) {
        auxFields.keySet().removeIf(name -> name.startsWith(PREFIX));
    }

    private static boolean tryMark(String keys, Database db) {
        Matcher length = LENGTH.matcher(keys);
        int at = 0;
        while (at < keys.length()) {
            if (!length.region(at, keys.length()).lookingAt()) {
                return false;
            }
            long end = length.end() + Long.parseLong(length.group(1));
            if (end > keys.length()) {
                return false;
            }
            at = (int) end;
            db.markExpireLocal(Bytes.of(keys.substring(length.end(), at)));
        }
        return true;
    }
}
