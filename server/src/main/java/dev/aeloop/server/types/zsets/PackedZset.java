package dev.aeloop.server.types.zsets;

import static dev.aeloop.server.storage.packed.Items.MAX_EMBEDDED_BYTES;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.packed.ElementBatch;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.packed.StagedItem;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;

/**
 * A sorted set that lies in the value's root: after the flags come a count and the entries, in
 * order. An entry is a member, its {@linkplain PackedScores score}, and a trailer by which to walk
 * backwards. A member's id is its entry's offset.
 */
final class PackedZset implements ZsetEncoding {
    private static final int COUNT = ZsetValue.FLAG_BYTES;
    private static final int FIRST = COUNT + Short.BYTES;

    /** What a new score can add to an entry. */
    private static final int MAX_GROWTH = PackedScores.MAX_BYTES;

    private final Pages pages;
    private final NativeMemory memory;
    private final Items items;
    private final StagedItem staged;
    private final Bytes scratch = new Bytes();

    PackedZset(Pages pages) {
        this.pages = pages;
        memory = pages.memory();
        items = new Items(pages);
        staged = new StagedItem(items);
    }

    /** Gives an empty root its header, with no flags set. */
    void create() {
        memory.zero(pages.resize(ROOT, FIRST), FIRST);
    }

    /** Tells whether the root can hold one more member, however the scores then change. */
    boolean hasRoomFor(Bytes member, int maxBytes) {
        int entryBytes = Math.min(member.length(), MAX_EMBEDDED_BYTES) + 2 * MAX_GROWTH;
        return end() + entryBytes + size() * MAX_GROWTH <= maxBytes;
    }

    boolean hasRoomFor(ElementBatch batch) {
        return end() + maxBytesOf(batch) + (size() + batch.count()) * MAX_GROWTH <= Pages.MAX_BYTES;
    }

    /** Adds new members, for which it makes room once. */
    void addAll(ElementBatch batch, double[] scores) {
        boolean isNew = end() == 0;
        int end = isNew ? FIRST : end();
        long root = pages.resize(ROOT, end + maxBytesOf(batch));
        if (isNew) {
            memory.zero(root, FIRST);
        }
        for (int i = 0; i < batch.count(); i++) {
            Bytes member = batch.get(i);
            int place = placeFor(root, member, scores[i], end);
            int tag = PackedScores.tagOf(scores[i]);
            int itemSize = staged.set(member).size(MAX_EMBEDDED_BYTES);
            int size = entrySize(itemSize, tag);
            memory.move(root + place, root + place + size, end - place);
            staged.writeTo(root + place);
            finishEntry(root + place, itemSize, tag, scores[i]);
            end += size;
        }
        addToCount(root, batch.count());
        pages.resize(ROOT, end);
    }

    /** A batch's members are so short that each trailer takes one byte. */
    private static int maxBytesOf(ElementBatch batch) {
        return FIRST + batch.maxItemBytes() + batch.count() * (PackedScores.MAX_BYTES + 1);
    }

    @Override
    public int size() {
        return end() == 0 ? 0 : memory.getUnsignedShort(pages.read(ROOT) + COUNT);
    }

    @Override
    public int find(Bytes member) {
        staged.set(member);
        long root = pages.read(ROOT);
        for (int at = FIRST, end = end(); at < end; at += entrySize(root + at)) {
            if (staged.matches(root + at)) {
                return at;
            }
        }
        return ZsetValue.NONE;
    }

    @Override
    public double score(int id) {
        return scoreOf(pages.read(ROOT) + id);
    }

    @Override
    public int rank(int id, Bytes member) {
        long root = pages.read(ROOT);
        int rank = 0;
        for (int at = FIRST; at < id; at += entrySize(root + at)) {
            rank++;
        }
        return rank;
    }

    @Override
    public int countBelow(double score, boolean orEqual) {
        long entry = pages.read(ROOT) + FIRST;
        int count = 0;
        for (int size = size(); count < size; count++, entry += entrySize(entry)) {
            double found = scoreOf(entry);
            if (orEqual ? found > score : found >= score) {
                break;
            }
        }
        return count;
    }

    @Override
    public int countBelow(Bytes member, boolean orEqual) {
        long entry = pages.read(ROOT) + FIRST;
        int count = 0;
        for (int size = size(); count < size; count++, entry += entrySize(entry)) {
            if (items.compare(entry, member, scratch) >= (orEqual ? 1 : 0)) {
                break;
            }
        }
        return count;
    }

    @Override
    public void add(Bytes member, double score) {
        boolean isNew = end() == 0;
        int end = isNew ? FIRST : end();
        int place = placeFor(pages.read(ROOT), member, score, end);
        int tag = PackedScores.tagOf(score);
        int itemSize = staged.set(member).store(MAX_EMBEDDED_BYTES);
        int size = entrySize(itemSize, tag);
        long root;
        try {
            root = pages.resize(ROOT, end + size);
        } catch (OutOfMemoryError full) {
            staged.abandon();
            throw full;
        }
        if (isNew) {
            memory.zero(root, FIRST);
        }
        memory.move(root + place, root + place + size, end - place);
        staged.writeTo(root + place);
        finishEntry(root + place, itemSize, tag, score);
        addToCount(root, 1);
    }

    @Override
    public void rescore(int id, Bytes member, double score) {
        int end = end();
        int tag = PackedScores.tagOf(score);
        int itemSize = items.size(pages.read(ROOT) + id);
        int oldSize = entrySize(pages.read(ROOT) + id);
        int size = entrySize(itemSize, tag);
        int place = placeFor(pages.read(ROOT), member, score, end);
        long root = size > oldSize ? pages.resize(ROOT, end + size - oldSize) : pages.edit(ROOT);
        memory.get(root + id, itemSize, scratch);
        memory.move(root + id + oldSize, root + id, end - id - oldSize);
        place -= place > id ? oldSize : 0;
        memory.move(root + place, root + place + size, end - oldSize - place);
        memory.put(root + place, scratch);
        finishEntry(root + place, itemSize, tag, score);
        if (size < oldSize) {
            pages.resize(ROOT, end + size - oldSize);
        }
    }

    @Override
    public void remove(int id, Bytes member) {
        removeEntries(id, 1);
    }

    @Override
    public void removeRanks(int from, int to) {
        removeEntries(offsetOf(from), to - from);
    }

    private void removeEntries(int start, int count) {
        long root = pages.edit(ROOT);
        int at = start;
        for (int i = 0; i < count; i++, at += entrySize(root + at)) {
            items.release(root + at);
        }
        int rest = end() - at;
        memory.move(root + at, root + start, rest);
        addToCount(root, -count);
        pages.resize(ROOT, start + rest);
    }

    @Override
    public void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        long edge = pages.read(ROOT) + offsetOf(reversed ? to : from);
        for (int left = to - from; left > 0; left--) {
            long entry = reversed ? edge - items.sizeBefore(edge) : edge;
            if (!visitor.visit(items.read(entry, view), scoreOf(entry))) {
                return;
            }
            edge = reversed ? entry : entry + entrySize(entry);
        }
    }

    @Override
    public int nextToSave(int id) {
        int next = id == ZsetValue.NONE ? FIRST : id + entrySize(pages.read(ROOT) + id);
        return next < end() ? next : ZsetValue.NONE;
    }

    @Override
    public Bytes member(int id, Bytes view) {
        return items.read(pages.read(ROOT) + id, view);
    }

    /** Returns the offset of a rank, walking from the nearer end. */
    private int offsetOf(int rank) {
        long root = pages.read(ROOT);
        int size = size();
        int at;
        if (rank <= size / 2) {
            at = FIRST;
            for (int i = 0; i < rank; i++) {
                at += entrySize(root + at);
            }
        } else {
            at = end();
            for (int i = size; i > rank; i--) {
                at -= items.sizeBefore(root + at);
            }
        }
        return at;
    }

    /** Searches from the end, where scores that are times or counters belong. */
    private int placeFor(long root, Bytes member, double score, int end) {
        int place = end;
        while (place > FIRST) {
            int at = place - items.sizeBefore(root + place);
            double found = scoreOf(root + at);
            if (found < score
                    || (found == score && items.compare(root + at, member, scratch) < 0)) {
                break;
            }
            place = at;
        }
        return place;
    }

    /** Writes what follows an entry's member. */
    private void finishEntry(long entry, int itemSize, int tag, double score) {
        PackedScores.write(memory, entry + itemSize, tag, score);
        items.writeTrailer(entry, itemSize + PackedScores.size(tag));
    }

    private void addToCount(long root, int change) {
        memory.putShort(root + COUNT, memory.getUnsignedShort(root + COUNT) + change);
    }

    private double scoreOf(long entry) {
        return PackedScores.read(memory, entry + items.size(entry));
    }

    private int entrySize(long entry) {
        int itemSize = items.size(entry);
        return entrySize(itemSize, memory.getUnsignedByte(entry + itemSize));
    }

    private static int entrySize(int itemSize, int tag) {
        return Items.withTrailer(itemSize + PackedScores.size(tag));
    }

    private int end() {
        return pages.length(ROOT);
    }
}
