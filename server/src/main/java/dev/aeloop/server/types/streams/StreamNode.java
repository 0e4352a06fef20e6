package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.rdb.ListpackWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive entries of a stream, packed into one array. An entry is identified by its offset.
 *
 * <pre>
 * node   = count name... entry...           the field names of the first entry
 * entry  = header millis sequence body      header: length of the rest, SAME_NAMES, DELETED
 * body   = value... | count (name value)... the former if the names are the node's
 * string = length bytes
 * </pre>
 *
 * <p>Numbers are {@link Varints}. The millis are relative to {@link #base}, and so is the sequence
 * if the millis equal the base's. A deleted entry is only flagged, and is freed with its node.
 */
final class StreamNode {
    /** The limit on the total length of the strings in one entry, or in one node. */
    static final int MAX_BYTES = 1 << 30;

    // The flags of an entry, here and in RDB.
    static final int DELETED = 1;
    static final int SAME_NAMES = 2;

    private static final int FLAG_BITS = 2;
    private static final int OVERHEAD_BYTES = 160;

    /** The ID of the first entry that it ever had. */
    final StreamId base;

    @Nullable StreamNode previous;
    @Nullable StreamNode next;

    private byte[] bytes;
    private int size;
    private int start;
    private int liveCount;
    private int deletedCount;
    private int lastAt;
    private long listpackBytes;

    /**
     * Creates an empty node, with the field names of the entry that begins at word {@code from}.
     */
    StreamNode(StreamId base, Request request, int from, int capacity) {
        this.base = base;
        int fieldCount = (request.count() - from) / 2;
        long length = Varints.size(fieldCount);
        listpackBytes =
                (long) ListpackWriter.EMPTY_BYTES
                        + ListpackWriter.sizeOf(fieldCount)
                        + ListpackWriter.sizeOf(0);
        for (int i = from; i < request.count(); i += 2) {
            length += packedSize(request.get(i));
            listpackBytes += ListpackWriter.sizeOf(request.get(i));
        }
        bytes = new byte[Math.max(capacity, Math.toIntExact(length))];
        size = Varints.write(fieldCount, bytes, 0);
        for (int i = from; i < request.count(); i += 2) {
            size = pack(request.get(i), size);
        }
        start = size;
    }

    /** Copies all but the links. */
    StreamNode(StreamNode other) {
        base = other.base;
        bytes = Arrays.copyOf(other.bytes, other.size);
        size = other.size;
        start = other.start;
        liveCount = other.liveCount;
        deletedCount = other.deletedCount;
        lastAt = other.lastAt;
        listpackBytes = other.listpackBytes;
    }

    int liveCount() {
        return liveCount;
    }

    /** Returns the offset of the first live entry, or {@link #end} if there is none. */
    int start() {
        return start;
    }

    int end() {
        return size;
    }

    /** Returns the offset of the last entry, which may be deleted. */
    int last() {
        return lastAt;
    }

    long memoryBytes() {
        return OVERHEAD_BYTES + (long) bytes.length;
    }

    int deletedCount() {
        return deletedCount;
    }

    byte[] bytes() {
        return bytes;
    }

    /**
     * Returns its size as a listpack. {@code stream-node-max-bytes} limits this size, and must
     * match Redis, since approximate trimming shows clients where nodes end.
     */
    long listpackBytes() {
        return listpackBytes
                + ListpackWriter.sizeOf(liveCount)
                + ListpackWriter.sizeOf(deletedCount);
    }

    boolean hasRoom(long stringBytes, StreamNodeLimits limits) {
        return listpackBytes() + stringBytes < limits.maxBytes()
                && size + stringBytes < MAX_BYTES
                && liveCount + deletedCount < limits.maxEntries();
    }

    /** Adds the entry whose names and values begin at word {@code from}. */
    void append(long millis, long sequence, Request request, int from) {
        append(millis, sequence, request, from, hasNames(request, from));
    }

    /** Adds an entry, for a caller that already knows whether its field names are the node's. */
    void append(long millis, long sequence, Request request, int from, boolean sameNames) {
        int fieldCount = (request.count() - from) / 2;
        int first = sameNames ? from + 1 : from;
        int step = sameNames ? 2 : 1;
        long millisDelta = millis - base.millis();
        long sequenceDelta = sequence - base.sequence();
        long packedSequence = millisDelta == 0 ? sequenceDelta : sequence;

        long length = (long) Varints.size(millisDelta) + Varints.size(packedSequence);
        // In a listpack, an entry also has flags before its ID, and an element count at its end.
        long inListpack =
                (long) ListpackWriter.sizeOf(SAME_NAMES)
                        + ListpackWriter.sizeOf(millisDelta)
                        + ListpackWriter.sizeOf(sequenceDelta)
                        + ListpackWriter.sizeOf(sameNames ? 3L + fieldCount : 4L + 2L * fieldCount);
        if (!sameNames) {
            length += Varints.size(fieldCount);
            inListpack += ListpackWriter.sizeOf(fieldCount);
        }
        for (int i = first; i < request.count(); i += step) {
            length += packedSize(request.get(i));
            inListpack += ListpackWriter.sizeOf(request.get(i));
        }
        long header = (length << FLAG_BITS) | (sameNames ? SAME_NAMES : 0);
        reserve(Varints.size(header) + length);

        int at = Varints.write(header, bytes, size);
        at = Varints.write(millisDelta, bytes, at);
        at = Varints.write(packedSequence, bytes, at);
        if (!sameNames) {
            at = Varints.write(fieldCount, bytes, at);
        }
        for (int i = first; i < request.count(); i += step) {
            at = pack(request.get(i), at);
        }
        lastAt = size;
        size = at;
        liveCount++;
        listpackBytes += inListpack;
    }

    /** Gives back spare room, if there is enough of it to be worth a copy. */
    void shrink() {
        if (bytes.length - size > size / 8) {
            bytes = Arrays.copyOf(bytes, size);
        }
    }

    void delete(int entry) {
        bytes[entry] |= DELETED;
        liveCount--;
        deletedCount++;
        while (start < size && isDeleted(start)) {
            start = after(start);
        }
    }

    boolean isDeleted(int entry) {
        return (bytes[entry] & DELETED) != 0;
    }

    int after(int entry) {
        return Varints.skip(bytes, entry) + (int) (Varints.read(bytes, entry) >>> FLAG_BITS);
    }

    long millis(int entry) {
        return base.millis() + Varints.read(bytes, Varints.skip(bytes, entry));
    }

    long sequence(int entry) {
        int millisAt = Varints.skip(bytes, entry);
        long packed = Varints.read(bytes, Varints.skip(bytes, millisAt));
        return bytes[millisAt] == 0 ? base.sequence() + packed : packed;
    }

    /** Returns the offset of what follows an entry's ID. */
    int body(int entry) {
        return Varints.skip(bytes, Varints.skip(bytes, Varints.skip(bytes, entry)));
    }

    boolean isBefore(int entry, StreamId id) {
        return id.compareTo(millis(entry), sequence(entry)) > 0;
    }

    boolean isAfter(int entry, StreamId id) {
        return id.compareTo(millis(entry), sequence(entry)) < 0;
    }

    /** Replies with an array of the entry's names and values. */
    void writeFields(int entry, RespWriter reply) {
        int at = body(entry);
        boolean sameNames = (bytes[entry] & SAME_NAMES) != 0;
        int countAt = sameNames ? 0 : at;
        long fieldCount = Varints.read(bytes, countAt);
        int nameAt = Varints.skip(bytes, countAt);
        reply.array(2 * fieldCount);
        for (long i = 0; i < fieldCount; i++) {
            nameAt = writeString(nameAt, reply);
            if (sameNames) {
                at = writeString(at, reply);
            } else {
                nameAt = writeString(nameAt, reply);
            }
        }
    }

    /** Returns views of the entry's field names and values, alternating. */
    List<Bytes> fields(int entry) {
        int at = body(entry);
        boolean sameNames = (bytes[entry] & SAME_NAMES) != 0;
        int countAt = sameNames ? 0 : at;
        int nameAt = Varints.skip(bytes, countAt);
        List<Bytes> fields = new ArrayList<>();
        for (long i = Varints.read(bytes, countAt); i > 0; i--) {
            nameAt = addString(nameAt, fields);
            if (sameNames) {
                at = addString(at, fields);
            } else {
                nameAt = addString(nameAt, fields);
            }
        }
        return fields;
    }

    private int addString(int at, List<Bytes> strings) {
        Bytes string =
                new Bytes().point(bytes, Varints.skip(bytes, at), (int) Varints.read(bytes, at));
        strings.add(string);
        return string.offset() + string.length();
    }

    private int writeString(int at, RespWriter reply) {
        int length = (int) Varints.read(bytes, at);
        int offset = Varints.skip(bytes, at);
        reply.bulk(bytes, offset, length);
        return offset + length;
    }

    private boolean hasNames(Request request, int from) {
        if (Varints.read(bytes, 0) != (request.count() - from) / 2) {
            return false;
        }
        int at = Varints.skip(bytes, 0);
        for (int i = from; i < request.count(); i += 2) {
            Bytes name = request.get(i);
            int offset = Varints.skip(bytes, at);
            at = offset + (int) Varints.read(bytes, at);
            int nameEnd = name.offset() + name.length();
            if (!Arrays.equals(bytes, offset, at, name.array(), name.offset(), nameEnd)) {
                return false;
            }
        }
        return true;
    }

    private static long packedSize(Bytes string) {
        return (long) Varints.size(string.length()) + string.length();
    }

    private int pack(Bytes string, int at) {
        int offset = Varints.write(string.length(), bytes, at);
        System.arraycopy(string.array(), string.offset(), bytes, offset, string.length());
        return offset + string.length();
    }

    private void reserve(long more) {
        if (more > bytes.length - size) {
            long capacity = Math.max(size + more, Math.min(2L * bytes.length, MAX_BYTES));
            bytes = Arrays.copyOf(bytes, Math.toIntExact(capacity));
        }
    }
}
