package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.server.storage.keyspace.KeyName;
import org.jspecify.annotations.Nullable;

/** Those who wait for one key, in order of arrival. Any of them leaves in constant time. */
final class BlockedQueue {
    /** One waiter's place. */
    static final class Node {
        final BlockedQueue line;
        final BlockedClient waiter;
        @Nullable Node next;
        private @Nullable Node previous;

        private Node(BlockedQueue line, BlockedClient waiter) {
            this.line = line;
            this.waiter = waiter;
        }
    }

    final KeyName name;
    @Nullable Node first;
    @Nullable Node last;

    /** How many of them want to know when the key goes. */
    int wakesWhenGoneCount;

    boolean ready;

    BlockedQueue(KeyName name) {
        this.name = name;
    }

    Node add(BlockedClient waiter) {
        Node place = new Node(this, waiter);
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

    void remove(Node place) {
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
