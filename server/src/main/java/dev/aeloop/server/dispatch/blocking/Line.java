package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.server.storage.keyspace.KeyName;
import org.jspecify.annotations.Nullable;

/** Those who wait for one key, in order of arrival. Any of them leaves in constant time. */
final class Line {
    /** One waiter's place. */
    static final class Place {
        final Line line;
        final Waiter waiter;
        @Nullable Place next;
        private @Nullable Place previous;

        private Place(Line line, Waiter waiter) {
            this.line = line;
            this.waiter = waiter;
        }
    }

    final KeyName name;
    @Nullable Place first;
    @Nullable Place last;

    /** How many of them want to know when the key goes. */
    int wakesWhenGoneCount;

    boolean ready;

    Line(KeyName name) {
        this.name = name;
    }

    Place join(Waiter waiter) {
        Place place = new Place(this, waiter);
        place.previous = last;
        if (last == null) {
            first = place;
        } else {
            last.next = place;
        }
        last = place;
        wakesWhenGoneCount += waiter.wakesWhenGone ? 1 : 0;
        return place;
    }

    void leave(Place place) {
        if (place.previous == null) {
            first = place.next;
        } else {
            place.previous.next = place.next;
        }
        if (place.next == null) {
            last = place.previous;
        } else {
            place.next.previous = place.previous;
        }
        wakesWhenGoneCount -= place.waiter.wakesWhenGone ? 1 : 0;
    }
}
