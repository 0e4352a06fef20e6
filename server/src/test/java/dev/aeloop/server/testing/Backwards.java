package dev.aeloop.server.testing;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/** Reverses collections, which Java 17's cannot do themselves. */
public final class Backwards {
    private Backwards() {}

    public static <T> List<T> of(Collection<T> items) {
        List<T> copy = new ArrayList<>(items);
        Collections.reverse(copy);
        return copy;
    }
}
