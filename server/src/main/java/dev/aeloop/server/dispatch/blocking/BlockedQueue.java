package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.server.storage.keyspace.KeyName;
import org.jspecify.annotations.Nullable;

/** The clients blocked on one key, in order of arrival. Any can be removed in constant time. */
final class BlockedQueue {
    /** One client's entry in the queue. */
    static final class Node {
        final BlockedQueue queue;
        final BlockedClient blocked;
        @Nullable Node next;
        private @Nullable Node previous;

        private Node(BlockedQueue queue, BlockedClient blocked) {
            this.queue = queue;
            this.blocked = blocked;
        }
    }

    final KeyName name;
    @Nullable Node first;
    @Nullable Node last;

    /** How many of the clients are also woken when the key is deleted. */
    int wakesWhenGoneCount;

    boolean ready;

    BlockedQueue(KeyName name) {
        this.name = name;
    }

    Node add(BlockedClient blocked) {
        Node node = new Node(this, blocked);
        node.previous = last;
        if (last == null) {
            first = node;
        } else {
            last.next = node;
        }
        last = node;
        wakesWhenGoneCount += blocked.wakesWhenGone ? 1 : 0;
        return node;
    }

    void remove(Node node) {
        if (node.previous == null) {
            first = node.next;
        } else {
            node.previous.next = node.next;
        }
        if (node.next == null) {
            last = node.previous;
        } else {
            node.next.previous = node.previous;
        }
        wakesWhenGoneCount -= node.blocked.wakesWhenGone ? 1 : 0;
    }
}
