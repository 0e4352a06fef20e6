package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.keyspace.InlineValue;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.ValueFingerprint;
import dev.aeloop.server.storage.packed.PackedStrings;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A list, as linked chunks of packed elements. An element that is over the {@link ListChunkLimit}
 * has a chunk to itself, and only an empty list has an empty chunk.
 */
public final class ListValue implements Value {
    private static final int OBJECT_BYTES = 48;
    private static final int CHUNK_OVERHEAD_BYTES = 80;

    private final ListChunkLimit limit;
    private ListChunk head;
    private long size;
    private long chunkBytes;

    /** Set when the list outgrows one chunk, and cleared when it is down to half of one. */
    private boolean large;

    /** The last chunk that a large list emptied. It is reused, so that a queue makes no garbage. */
    private @Nullable ListChunk spare;

    public ListValue(ListChunkLimit limit) {
        this(limit, new PackedStrings());
    }

    private ListValue(ListChunkLimit limit, PackedStrings first) {
        this.limit = limit;
        head = new ListChunk(first);
        size = first.count();
        recount(head);
    }

    public long size() {
        return size;
    }

    /** Visits each element from the left, as a view that is valid until the list changes. */
    public void forEach(Consumer<Bytes> visitor) {
        var cursor = new ListCursor(head, 0);
        var view = new Bytes();
        for (long i = 0; i < size; i++) {
            visitor.accept(cursor.read(view));
            cursor.stepAwayFrom(ListEnd.LEFT);
        }
    }

    public void push(ListEnd end, Bytes element) {
        ListChunk chunk = chunkAt(end);
        if (!accepts(chunk, element)) {
            pushPastFullChunk(end, element);
            return;
        }
        chunk.items.insert(end == ListEnd.LEFT ? 0 : chunk.items.end(), element);
        size++;
        recount(chunk);
    }

    /** Points {@code view} at the element at one end of a list that is not empty. */
    Bytes peek(ListEnd end, Bytes view) {
        ListChunk chunk = chunkAt(end);
        return chunk.items.read(chunk.positionAt(end), view);
    }

    /** Returns a cursor at an index that is in range. */
    ListCursor cursorAt(long index) {
        ListChunk chunk = head;
        long rest = index;
        if (index < size / 2) {
            for (; rest >= chunk.items.count(); chunk = chunk.next) {
                rest -= chunk.items.count();
            }
        } else {
            for (rest -= size; rest < 0; rest += chunk.items.count()) {
                chunk = chunk.previous;
            }
        }
        return new ListCursor(chunk, chunk.items.seek((int) rest));
    }

    ListCursor cursorAt(ListEnd end) {
        ListChunk chunk = chunkAt(end);
        return new ListCursor(chunk, chunk.positionAt(end));
    }

    /** Writes {@code count} elements as bulk strings, from an index on. All must be in range. */
    void write(long index, long count, RespWriter reply) {
        ListCursor start = cursorAt(index);
        ListChunk chunk = start.chunk;
        int position = start.position;
        var view = new Bytes();
        long rest = count;
        while (rest > 0) {
            PackedStrings items = chunk.items;
            for (; rest > 0 && position < items.end(); rest--) {
                items.read(position, view);
                position += PackedStrings.packedSize(view.length());
                reply.bulk(view);
            }
            chunk = chunk.next;
            position = 0;
        }
    }

    /** Removes {@code count} elements from one end. The list must have that many. */
    void drop(ListEnd end, long count) {
        long rest = count;
        while (rest > 0) {
            ListChunk chunk = chunkAt(end);
            PackedStrings items = chunk.items;
            int taken = (int) Math.min(rest, items.count());
            if (taken == items.count() && chunk.next != chunk) {
                retire(chunk);
            } else if (large) {
                items.discard(end == ListEnd.LEFT ? 0 : items.seek(items.count() - taken), taken);
            } else {
                items.remove(end == ListEnd.LEFT ? 0 : items.seek(items.count() - taken), taken);
                recount(chunk);
            }
            size -= taken;
            rest -= taken;
        }
        noteShrinking();
    }

    /** Replaces the element at an index that is in range. */
    void set(long index, Bytes element) {
        ListCursor cursor = cursorAt(index);
        ListChunk chunk = cursor.chunk;
        PackedStrings items = chunk.items;
        int after = items.next(cursor.position);
        long otherBytes = (long) items.end() - (after - cursor.position);
        if (limit.allows(items.count(), otherBytes + PackedStrings.packedSize(element.length()))
                && items.end() <= limit.maxBytes()) {
            items.replace(cursor.position, element);
            recount(chunk);
            return;
        }
        // Use a new chunk, because the old one would keep all the memory that a huge element took.
        ListChunk added = insertChunk(chunk, after, element);
        items.remove(cursor.position, 1);
        recount(chunk);
        if (items.count() == 0) {
            unlink(chunk);
        }
        mergeAround(added);
    }

    /** Puts an element beside the first that equals {@code pivot}, and tells whether one does. */
    boolean insert(Bytes pivot, ListEnd side, Bytes element) {
        ListChunk chunk = head;
        int position;
        while ((position = chunk.items.find(pivot, 1)) == PackedStrings.NOT_FOUND) {
            chunk = chunk.next;
            if (chunk == head) {
                return false;
            }
        }
        if (side == ListEnd.RIGHT) {
            position = chunk.items.next(position);
        }
        if (accepts(chunk, element)) {
            chunk.items.insert(position, element);
            size++;
            recount(chunk);
        } else {
            ListChunk added = insertChunk(chunk, position, element);
            size++;
            mergeAround(added);
        }
        return true;
    }

    /** Removes up to {@code maxCount} equal elements, nearest to an end first, and counts them. */
    long remove(Bytes element, ListEnd end, long maxCount) {
        long removed = 0;
        ListChunk chunk = chunkAt(end);
        for (long unseen = size; unseen > 0 && removed < maxCount; ) {
            ListChunk following = chunk.awayFrom(end);
            unseen -= chunk.items.count();
            int count = removeFrom(chunk.items, element, end, maxCount - removed);
            if (count > 0) {
                removed += count;
                size -= count;
                recount(chunk);
                closeUp(chunk, end);
            }
            chunk = following;
        }
        noteShrinking();
        return removed;
    }

    @Override
    public @Nullable InlineValue toInline() {
        return large
                ? null
                : new InlineValue(head.items.bytes(), head.items.count(), factoryWith(limit));
    }

    /**
     * Returns the factory. It is static because the factory is kept, and must not retain a list.
     */
    private static InlineValue.Factory factoryWith(ListChunkLimit limit) {
        return (bytes, count) -> new ListValue(limit, new PackedStrings(bytes, count));
    }

    @Override
    public Type type() {
        return Type.LIST;
    }

    @Override
    public String encoding() {
        return large ? "quicklist" : "listpack";
    }

    @Override
    public long memoryBytes() {
        return OBJECT_BYTES + chunkBytes + (spare == null ? 0 : spare.countedBytes);
    }

    @Override
    public boolean isEmptyCollection() {
        return size == 0;
    }

    @Override
    public void addTo(ValueFingerprint fingerprint) {
        if (fingerprint.addSize(size)) {
            forEach(fingerprint::add);
        }
    }

    @Override
    public ListValue copy() {
        var copy = new ListValue(limit, head.items.copy());
        for (ListChunk chunk = head.next; chunk != head; chunk = chunk.next) {
            copy.link(new ListChunk(chunk.items.copy()), copy.head.previous);
        }
        copy.size = size;
        copy.large = large;
        return copy;
    }

    private ListChunk chunkAt(ListEnd end) {
        return end == ListEnd.LEFT ? head : head.previous;
    }

    private boolean accepts(ListChunk chunk, Bytes element) {
        long bytes = (long) chunk.items.end() + PackedStrings.packedSize(element.length());
        return limit.allows(chunk.items.count() + 1, bytes);
    }

    private void pushPastFullChunk(ListEnd end, Bytes element) {
        ListChunk full = chunkAt(end);
        ListChunk chunk = emptyChunk(element, full.items.end());
        chunk.items.append(element);
        link(chunk, head.previous);
        if (end == ListEnd.LEFT) {
            head = chunk;
        }
        if (size++ == 0) {
            unlink(full);
        }
    }

    /** Returns an empty chunk, sized like its full neighbour so that it need not grow in steps. */
    private ListChunk emptyChunk(Bytes first, int neighbourBytes) {
        int maxBytes = limit.maxBytes();
        if (PackedStrings.packedSize(first.length()) > maxBytes / 2 || neighbourBytes > maxBytes) {
            return new ListChunk(new PackedStrings());
        }
        ListChunk chunk = spare;
        if (chunk == null) {
            return new ListChunk(
                    new PackedStrings(neighbourBytes > maxBytes / 2 ? maxBytes : neighbourBytes));
        }
        spare = null;
        chunk.items.discard(0, chunk.items.count());
        return chunk;
    }

    private void retire(ListChunk chunk) {
        unlink(chunk);
        if (chunk.items.capacityBytes() <= limit.maxBytes()) {
            spare = chunk;
        }
    }

    /** Puts an element in a chunk of its own, at a position in another, which it may split. */
    private ListChunk insertChunk(ListChunk chunk, int position, Bytes element) {
        var added = new ListChunk(new PackedStrings());
        added.items.append(element);
        if (position == 0) {
            link(added, chunk.previous);
            if (chunk == head) {
                head = added;
            }
            return added;
        }
        if (position < chunk.items.end()) {
            var rest = new ListChunk(new PackedStrings(chunk.items.end() - position));
            rest.items.appendFrom(chunk.items, position);
            chunk.items.remove(position, rest.items.count());
            recount(chunk);
            link(rest, chunk);
        }
        link(added, chunk);
        return added;
    }

    /** Merges a new chunk, and the halves of one that it split, with neighbours that have room. */
    private void mergeAround(ListChunk added) {
        if (added.next != head) {
            mergeIntoPrevious(added.next.next);
        }
        if (added != head) {
            mergeIntoPrevious(added.previous);
        }
        ListChunk following = added.next;
        mergeIntoPrevious(added);
        mergeIntoPrevious(following);
        noteShrinking();
    }

    /** Merges a chunk that has lost elements with its neighbour towards an end, if they fit. */
    private void closeUp(ListChunk chunk, ListEnd end) {
        if (chunk.items.count() > 0) {
            mergeIntoPrevious(end == ListEnd.LEFT ? chunk : chunk.next);
        } else if (size > 0) {
            unlink(chunk);
        }
    }

    private void mergeIntoPrevious(ListChunk chunk) {
        PackedStrings target = chunk.previous.items;
        long bytes = (long) target.end() + chunk.items.end();
        if (chunk != head && limit.allows(target.count() + chunk.items.count(), bytes)) {
            target.appendFrom(chunk.items, 0);
            recount(chunk.previous);
            unlink(chunk);
        }
    }

    /**
     * Removes matches from one chunk. Each removal shifts the rest, which the chunk limit bounds.
     */
    private static int removeFrom(PackedStrings items, Bytes element, ListEnd end, long maxCount) {
        int removed = 0;
        int position = end == ListEnd.LEFT ? 0 : items.end();
        for (int unseen = items.count(); unseen > 0 && removed < maxCount; unseen--) {
            if (end == ListEnd.RIGHT) {
                position = items.previous(position);
            }
            if (items.matches(position, element)) {
                items.remove(position, 1);
                removed++;
            } else if (end == ListEnd.LEFT) {
                position = items.next(position);
            }
        }
        return removed;
    }

    private void noteShrinking() {
        if (large && head.next == head && limit.allows(2 * (int) size, 2L * head.items.end())) {
            large = false;
            spare = null;
            head.items.remove(0, 0); // Releases the spare capacity.
            recount(head);
        }
    }

    private void link(ListChunk chunk, ListChunk previous) {
        chunk.linkAfter(previous);
        chunk.countedBytes = 0;
        recount(chunk);
        large = true;
    }

    private void unlink(ListChunk chunk) {
        if (chunk == head) {
            head = chunk.next;
        }
        chunk.unlink();
        chunkBytes -= chunk.countedBytes;
    }

    private void recount(ListChunk chunk) {
        long bytes = (long) CHUNK_OVERHEAD_BYTES + chunk.items.capacityBytes();
        chunkBytes += bytes - chunk.countedBytes;
        chunk.countedBytes = bytes;
    }
}
