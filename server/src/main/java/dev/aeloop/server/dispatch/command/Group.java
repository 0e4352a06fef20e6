package dev.aeloop.server.dispatch.command;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The chapter of the manual that a command is in, and the ACL category that goes with it. */
public enum Group {
    GENERIC(Category.KEYSPACE),
    STRING(Category.STRING),
    LIST(Category.LIST),
    SET(Category.SET),
    SORTED_SET(Category.SORTEDSET),
    HASH(Category.HASH),
    STREAM(Category.STREAM),
    BITMAP(Category.BITMAP),
    HYPERLOGLOG(Category.HYPERLOGLOG),
    GEO(Category.GEO),
    PUBSUB(null),
    TRANSACTIONS(Category.TRANSACTION),
    SCRIPTING(Category.SCRIPTING),
    CONNECTION(Category.CONNECTION),
    SERVER(null);

    final @Nullable Category category;

    Group(@Nullable Category category) {
        this.category = category;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
