package dev.aeloop.server.types.streams;

import static dev.aeloop.server.storage.pages.Pages.NONE;

import dev.aeloop.server.storage.slab.NativeMemory;
import java.nio.ByteBuffer;

/**
 * Reads a node from front to back, as {@link NodePages} describes it. It keeps an address, so it
 * must {@link #resume} if the node's pages may have moved.
 */
final class NodeScanner {
    private final NodePages nodes;
    private final NativeMemory memory;

    private long baseMillis;
    private long baseSequence;
    private int nameCount;

    private int page;
    private long address;
    private int at;
    private int end;
    private int unreadStrings;

    private long entry;
    private int header;
    private long millis;
    private long sequence;

    NodeScanner(NodePages nodes) {
        this.nodes = nodes;
        memory = nodes.memory;
    }

    /** Moves to the start of a node, whose names are then the strings to be read. */
    NodeScanner open(int node) {
        openNames(node, nodes.read(node));
        baseMillis = memory.getLong(address + NodePages.BASE);
        baseSequence = memory.getLong(address + NodePages.BASE + Long.BYTES);
        return this;
    }

    /** Does as {@link #open} for the node at an address, of which only the names are to be read. */
    NodeScanner openNames(int node, long nodeAddress) {
        enter(node, nodeAddress, NodePages.NODE_HEADER_BYTES);
        nameCount = (int) number(memory.buffer(address));
        unreadStrings = nameCount;
        return this;
    }

    /** Moves to just before a node's first live entry. */
    NodeScanner openAtStart(int node) {
        open(node);
        long start = memory.getLong(address + NodePages.START);
        if (NodePages.pageOf(start) != node) {
            return seek(start);
        }
        at = NodePages.offsetOf(start);
        unreadStrings = 0;
        return this;
    }

    /** Moves to just before an entry of the open node. */
    NodeScanner seek(long position) {
        int sought = NodePages.pageOf(position);
        enter(sought, nodes.read(sought), NodePages.offsetOf(position));
        unreadStrings = 0;
        return this;
    }

    /** Moves to just before some strings. */
    void seekStrings(long position, int count) {
        seek(position);
        unreadStrings = count;
    }

    void resume() {
        address = nodes.read(page);
    }

    /** Returns the position of what is to be read next. */
    long position() {
        return NodePages.position(page, at);
    }

    /** Moves to the next entry, live or deleted, and tells whether there was one. */
    boolean nextEntry() {
        while (hasString()) {
            nextString();
        }
        if (!hasMore()) {
            return false;
        }
        entry = position();
        ByteBuffer buffer = memory.buffer(address);
        header = (int) number(buffer);
        long millisDelta = number(buffer);
        millis = baseMillis + millisDelta;
        sequence = number(buffer) + (millisDelta == 0 ? baseSequence : 0);
        unreadStrings = hasSameNames() ? nameCount : 2 * fieldCount();
        return true;
    }

    boolean nextLiveEntry() {
        while (nextEntry()) {
            if (!isDeleted()) {
                return true;
            }
        }
        return false;
    }

    /** Tells whether the names or the current entry have a string left. */
    boolean hasString() {
        return unreadStrings > 0;
    }

    /** Moves on until the node has a string left to read, and tells whether it has. */
    boolean findString() {
        return hasString() || nextEntry();
    }

    /** Returns the address of the next string's item. */
    long nextString() {
        hasMore();
        long item = address + at;
        at += nodes.items.size(item);
        unreadStrings--;
        return item;
    }

    /** Returns the position of the current entry. */
    long entry() {
        return entry;
    }

    boolean isDeleted() {
        return (header & NodePages.DELETED) != 0;
    }

    boolean hasSameNames() {
        return header >>> 1 == NodePages.SAME_NAMES;
    }

    int nameCount() {
        return nameCount;
    }

    int fieldCount() {
        return hasSameNames() ? nameCount : header >>> 1;
    }

    long millis() {
        return millis;
    }

    long sequence() {
        return sequence;
    }

    StreamId id() {
        return new StreamId(millis, sequence);
    }

    boolean isBefore(StreamId id) {
        return id.compareTo(millis, sequence) > 0;
    }

    boolean isAfter(StreamId id) {
        return id.compareTo(millis, sequence) < 0;
    }

    /** Moves to the next page if this one is used up, and tells whether the node goes on. */
    private boolean hasMore() {
        if (at == end) {
            int next = memory.getInt(address + NodePages.NEXT);
            if (next == NONE) {
                return false;
            }
            enter(next, nodes.read(next), NodePages.PAGE_HEADER_BYTES);
        }
        return true;
    }

    private void enter(int entered, long pageAddress, int offset) {
        page = entered;
        address = pageAddress;
        at = offset;
        end = memory.getUnsignedShort(address + NodePages.END);
    }

    private long number(ByteBuffer buffer) {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte part = buffer.get(NativeMemory.offset(address) + at++);
            value |= (part & 0x7fL) << shift;
            if (part >= 0) {
                return value;
            }
        }
    }
}
