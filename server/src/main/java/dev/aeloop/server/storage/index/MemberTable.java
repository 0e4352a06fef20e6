package dev.aeloop.server.storage.index;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.random.RandomGenerator;

/**
 * The hash table of a large hash, set or sorted set: distinct byte strings, each with a payload of
 * any length.
 *
 * <p>A member keeps its id, a small positive number, until it is removed. Its entry holds its
 * length, its bytes and its payload. Any change invalidates all views, so a view of this table must
 * not be stored into it. A method that runs out of memory has changed nothing.
 */
public final class MemberTable implements MemberMap {
    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle WORDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    /** An entry's first byte is its member's length, or this if four bytes of length follow. */
    private static final int LONG_MEMBER = 0xff;

    private static final int OWN_BYTES = 300;

    private final SipHash hasher;
    private final HashIndex index;
    private final MemberEntries entries;
    private final Bytes scratch = new Bytes();

    /**
     * Creates an empty table. The hasher must be the server's, since {@link Bytes} caches its hash.
     */
    public MemberTable(SipHash hasher) {
        this(hasher, new HashIndex(), new MemberEntries());
    }

    private MemberTable(SipHash hasher, HashIndex index, MemberEntries entries) {
        this.hasher = hasher;
        this.index = index;
        this.entries = entries;
    }

    @Override
    public int size() {
        return index.size();
    }

    @Override
    public long memoryBytes() {
        return OWN_BYTES + index.memoryBytes() + entries.memoryBytes();
    }

    @Override
    public int find(Bytes member) {
        int hash = member.hash(hasher);
        for (int nth = 0; ; nth++) {
            int id = index.candidate(hash, nth);
            if (id == NONE || member(id, scratch).equals(member)) {
                return id;
            }
        }
    }

    /**
     * Pulls into the CPU cache what a lookup in each table will read. Each step is done for all
     * tables before the next, so that the cache misses overlap. Overwrites {@code hashes}. The
     * caller keeps the meaningless result, so that the JIT keeps the reads.
     */
    public static long prefetch(List<MemberTable> tables, int[] hashes) {
        long sum = 0;
        for (int i = 0; i < tables.size(); i++) {
            sum += tables.get(i).index.prefetch(hashes[i]);
        }
        int[] ids = hashes;
        for (int i = 0; i < tables.size(); i++) {
            ids[i] = tables.get(i).index.candidate(hashes[i], 0);
        }
        for (int i = 0; i < tables.size(); i++) {
            sum += ids[i] == NONE ? 0 : tables.get(i).entries.prefetch(ids[i]);
        }
        return sum;
    }

    @Override
    public int add(Bytes member) {
        return insert(member, 0);
    }

    @Override
    public int add(Bytes member, Bytes payload) {
        int id = insert(member, payload.length());
        putPayload(id, payload);
        return id;
    }

    /** Adds a member that is not yet there, with an 8-byte payload, and returns its id. */
    public int add(Bytes member, long payload) {
        int id = insert(member, Long.BYTES);
        setLongPayload(id, payload);
        return id;
    }

    @Override
    public boolean remove(Bytes member) {
        int id = find(member);
        if (id != NONE) {
            index.remove(member.hash(hasher), id);
            removeEntry(id);
        }
        return id != NONE;
    }

    @Override
    public void remove(int id) {
        index.remove(member(id, scratch).hash(hasher), id);
        removeEntry(id);
    }

    private void removeEntry(int id) {
        entries.remove(id);
        scratch.clear(); // It would keep a long entry alive.
    }

    @Override
    public Bytes member(int id, Bytes view) {
        Bytes entry = entries.view(id, view);
        return view.point(entry.array(), entry.offset() + lengthBytes(entry), memberLength(entry));
    }

    @Override
    public Bytes payload(int id, Bytes view) {
        Bytes entry = entries.view(id, view);
        int start = memberEnd(entry);
        return view.point(entry.array(), entry.offset() + start, entry.length() - start);
    }

    @Override
    public void setPayload(int id, Bytes payload) {
        Bytes entry = entries.view(id, scratch);
        int length = entryLength(memberEnd(entry), payload.length());
        if (length != entry.length()) {
            entries.resize(id, length);
        }
        putPayload(id, payload);
    }

    /** Returns the payload of a member that was added with a {@code long}. */
    public long longPayload(int id) {
        Bytes entry = entries.view(id, scratch);
        return (long) WORDS.get(entry.array(), endOf(entry) - Long.BYTES);
    }

    /** Changes the payload of a member that was added with a {@code long}. Views stay valid. */
    public void setLongPayload(int id, long payload) {
        Bytes entry = entries.view(id, scratch);
        WORDS.set(entry.array(), endOf(entry) - Long.BYTES, payload);
    }

    /** Compares a member with {@code other}, as unsigned bytes. */
    public int compare(int id, Bytes other) {
        return member(id, scratch).compareTo(other);
    }

    /**
     * Returns the next id in use. Iteration starts and ends with {@link #NONE}, and members may be
     * removed along the way.
     */
    @Override
    public int next(int id) {
        return entries.next(id);
    }

    @Override
    public long scan(long cursor, long count, IntConsumer visitor) {
        return index.scan(cursor, count, visitor);
    }

    /** Returns a uniformly random member's id, or {@link #NONE} if the table is empty. */
    @Override
    public int random(RandomGenerator random) {
        return index.random(random);
    }

    @Override
    public MemberTable copy() {
        return new MemberTable(hasher, index.copy(), entries.copy());
    }

    private int insert(Bytes member, int payloadLength) {
        int length = member.length();
        int start = length < LONG_MEMBER ? 1 : 1 + Integer.BYTES;
        int id = entries.add(entryLength((long) start + length, payloadLength));
        try {
            index.add(member.hash(hasher), id);
        } catch (OutOfMemoryError full) {
            entries.remove(id);
            throw full;
        }
        Bytes entry = entries.view(id, scratch);
        entry.array()[entry.offset()] = (byte) Math.min(length, LONG_MEMBER);
        if (length >= LONG_MEMBER) {
            INTS.set(entry.array(), entry.offset() + 1, length);
        }
        System.arraycopy(
                member.array(), member.offset(), entry.array(), entry.offset() + start, length);
        return id;
    }

    private static int entryLength(long memberEnd, int payloadLength) {
        if (memberEnd + payloadLength > Integer.MAX_VALUE) {
            throw new OutOfMemoryError("a member and its value cannot be over 2 GB");
        }
        return (int) memberEnd + payloadLength;
    }

    private void putPayload(int id, Bytes payload) {
        Bytes entry = entries.view(id, scratch);
        int length = payload.length();
        System.arraycopy(
                payload.array(), payload.offset(), entry.array(), endOf(entry) - length, length);
    }

    private static int endOf(Bytes entry) {
        return entry.offset() + entry.length();
    }

    private static int lengthBytes(Bytes entry) {
        return entry.at(0) == (byte) LONG_MEMBER ? 1 + Integer.BYTES : 1;
    }

    private static int memberLength(Bytes entry) {
        return entry.at(0) == (byte) LONG_MEMBER
                ? (int) INTS.get(entry.array(), entry.offset() + 1)
                : entry.at(0) & 0xff;
    }

    private static int memberEnd(Bytes entry) {
        return lengthBytes(entry) + memberLength(entry);
    }
}
