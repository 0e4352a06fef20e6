package dev.aeloop.server.storage.members;

import static dev.aeloop.server.storage.packed.Items.MAX_EMBEDDED_BYTES;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.packed.ElementBatch;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.packed.StagedItem;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;
import java.util.random.RandomGenerator;

/**
 * The form of a small hash or set: its items in the root, in insertion order. An id is the offset
 * of a member's item.
 *
 * <pre>
 * root = the {@link MemberStore}'s byte | the count, in 16 bits | member [value] ...
 * </pre>
 */
final class PackedMembers implements MemberMap {
    static final int MAX_SIZE = 0xffff;

    private static final int COUNT = MemberStore.HEADER_BYTES;
    private static final int FIRST = COUNT + Short.BYTES;

    private final Pages pages;
    private final NativeMemory memory;
    private final boolean hasValues;
    private final Items items;
    private final StagedItem stagedMember;
    private final StagedItem stagedValue;

    PackedMembers(Pages pages, boolean hasValues) {
        this.pages = pages;
        this.hasValues = hasValues;
        memory = pages.memory();
        items = new Items(pages);
        stagedMember = new StagedItem(items);
        stagedValue = new StagedItem(items);
    }

    @Override
    public int size() {
        return pages.length(ROOT) == 0 ? 0 : memory.getUnsignedShort(at(COUNT));
    }

    @Override
    public int find(Bytes member) {
        int wantedSize = stagedMember.set(member).size(MAX_EMBEDDED_BYTES);
        long root = pages.read(ROOT);
        int end = pages.length(ROOT);
        int id = FIRST;
        while (id < end) {
            int size = items.size(root + id);
            if (size == wantedSize && stagedMember.matches(root + id)) {
                return id;
            }
            id += hasValues ? size + items.size(root + id + size) : size;
        }
        return NONE;
    }

    @Override
    public int next(int id) {
        int next = id == NONE ? FIRST : id + entryBytes(at(id));
        return next < pages.length(ROOT) ? next : NONE;
    }

    @Override
    public Bytes member(int id, Bytes view) {
        return items.read(at(id), view);
    }

    @Override
    public long entry(int id) {
        return at(id);
    }

    @Override
    public void writeMember(int id, RespWriter reply) {
        items.write(at(id), reply);
    }

    @Override
    public Bytes value(int id, Bytes view) {
        return items.read(after(at(id)), view);
    }

    @Override
    public void writeValue(int id, RespWriter reply) {
        items.write(after(at(id)), reply);
    }

    @Override
    public int random(RandomGenerator random) {
        long root = pages.read(ROOT);
        int id = FIRST;
        for (int skipped = random.nextInt(size()); skipped > 0; skipped--) {
            id += entryBytes(root + id);
        }
        return id;
    }

    @Override
    public int add(Bytes member) {
        assert !hasValues;
        return append(member, 0);
    }

    @Override
    public int add(Bytes member, Bytes value) {
        assert hasValues;
        int size = stagedValue.set(value).store(MAX_EMBEDDED_BYTES);
        try {
            int id = append(member, size);
            stagedValue.writeTo(after(pages.edit(ROOT) + id));
            return id;
        } catch (OutOfMemoryError e) {
            stagedValue.abandon();
            throw e;
        }
    }

    /** Adds new members, each followed by its value if it has one. */
    void addAll(ElementBatch batch) {
        int count = size() + (hasValues ? batch.count() / 2 : batch.count());
        int end = Math.max(pages.length(ROOT), FIRST);
        long root = pages.resize(ROOT, end + batch.maxItemBytes());
        memory.putShort(root + COUNT, count);
        for (int i = 0; i < batch.count(); i++) {
            stagedMember.set(batch.get(i)).writeTo(root + end);
            end += stagedMember.size(MAX_EMBEDDED_BYTES);
        }
        pages.resize(ROOT, end);
    }

    private int append(Bytes member, int extraBytes) {
        int count = size();
        int id = Math.max(pages.length(ROOT), FIRST);
        int size = stagedMember.set(member).store(MAX_EMBEDDED_BYTES);
        long root = growRoot(id + size + extraBytes, stagedMember);
        memory.putShort(root + COUNT, count + 1);
        stagedMember.writeTo(root + id);
        return id;
    }

    @Override
    public void setValue(int id, Bytes value) {
        int size = stagedValue.set(value).store(MAX_EMBEDDED_BYTES);
        int start = id + items.size(at(id));
        int oldEnd = start + items.size(at(start));
        int growth = start + size - oldEnd;
        int length = pages.length(ROOT);
        long root = growth > 0 ? growRoot(length + growth, stagedValue) : pages.edit(ROOT);
        items.release(root + start);
        if (growth != 0) {
            memory.move(root + oldEnd, root + oldEnd + growth, length - oldEnd);
        }
        stagedValue.writeTo(root + start);
        if (growth < 0) {
            pages.resize(ROOT, length + growth);
        }
    }

    @Override
    public void remove(int id) {
        int count = size() - 1;
        int length = pages.length(ROOT);
        long root = pages.edit(ROOT);
        int bytes = entryBytes(root + id);
        items.release(root + id);
        if (hasValues) {
            items.release(after(root + id));
        }
        memory.move(root + id + bytes, root + id, length - id - bytes);
        memory.putShort(root + COUNT, count);
        pages.resize(ROOT, count == 0 ? 0 : length - bytes);
    }

    /** Makes room for an item that has been stored, or else abandons it. */
    private long growRoot(int length, StagedItem stored) {
        try {
            return pages.resize(ROOT, length);
        } catch (OutOfMemoryError e) {
            stored.abandon();
            throw e;
        }
    }

    private int entryBytes(long entry) {
        int size = items.size(entry);
        return hasValues ? size + items.size(entry + size) : size;
    }

    private long after(long item) {
        return item + items.size(item);
    }

    private long at(int offset) {
        return pages.read(ROOT) + offset;
    }
}
