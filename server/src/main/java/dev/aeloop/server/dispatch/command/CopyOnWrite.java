package dev.aeloop.server.dispatch.command;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Changes sets that are kept as plain arrays, so that a member may leave during a loop. */
final class CopyOnWrite {
    private CopyOnWrite() {}

    static <T> T[] with(T[] members, T member) {
        if (List.of(members).contains(member)) {
            return members;
        }
        T[] more = Arrays.copyOf(members, members.length + 1);
        more[members.length] = member;
        return more;
    }

    static <T> T[] without(T[] members, T member) {
        return Stream.of(members)
                .filter(other -> !other.equals(member))
                .toArray(length -> Arrays.copyOf(members, length));
    }
}
