package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.InlineValue;
import dev.aeloop.server.storage.packed.PackedStrings;

/**
 * The compact encoding of a sorted set: members and scores, alternating, in order. A score is
 * stored as its big-endian bytes without trailing zeros, so a small whole number takes two or
 * three.
 */
final class PackedZset implements ZsetEncoding {
    private static final long OWN_BYTES = 72;

    /** Working space that all of one server's packed sets share. */
    static final class Scratch {
        private final Bytes view = new Bytes();
        private final byte[] scoreBytes = new byte[Double.BYTES];
    }

    private final PackedStrings items;
    private final Scratch scratch;

    PackedZset(PackedStrings items, Scratch scratch) {
        this.items = items;
        this.scratch = scratch;
    }

    InlineValue toInline(InlineValue.Factory factory) {
        return new InlineValue(items.bytes(), items.count(), factory);
    }

    boolean hasRoomFor(Bytes member) {
        // Doubled, since a member whose score changes is briefly stored twice.
        return items.hasRoomFor(items.end() + 2L * (member.length() + 2 * Long.BYTES));
    }

    @Override
    public int size() {
        return items.count() / 2;
    }

    @Override
    public long memoryBytes() {
        return OWN_BYTES + items.capacityBytes();
    }

    @Override
    public double score(Bytes member) {
        int at = items.find(member, 2);
        return at == PackedStrings.NOT_FOUND ? Double.NaN : scoreAt(items.next(at));
    }

    @Override
    public int rank(Bytes member) {
        int rank = 0;
        for (int at = 0; at < items.end(); at = nextPair(at), rank++) {
            if (items.matches(at, member)) {
                return rank;
            }
        }
        return ZsetValue.NO_RANK;
    }

    @Override
    public int countBelow(double score, boolean orEqual) {
        int count = 0;
        for (int at = 0; at < items.end(); at = nextPair(at), count++) {
            double found = scoreAt(items.next(at));
            if (orEqual ? found > score : found >= score) {
                break;
            }
        }
        return count;
    }

    @Override
    public int countBelow(Bytes member, boolean orEqual) {
        int count = 0;
        int limit = orEqual ? 1 : 0;
        for (int at = 0; at < items.end() && compare(at, member) < limit; at = nextPair(at)) {
            count++;
        }
        return count;
    }

    @Override
    public void add(Bytes member, double score) {
        items.insert(placeFor(member, score), member, encode(score));
    }

    @Override
    public void rescore(Bytes member, double score) {
        int old = items.find(member, 2);
        int place = placeFor(member, score);
        if (place == old || place == nextPair(old)) {
            items.replace(items.next(old), encode(score));
        } else {
            // Inserting can fail, and so comes first.
            items.insert(place, member, encode(score));
            items.remove(place < old ? old + nextPair(place) - place : old, 2);
        }
    }

    @Override
    public boolean remove(Bytes member) {
        int at = items.find(member, 2);
        if (at != PackedStrings.NOT_FOUND) {
            items.remove(at, 2);
        }
        return at != PackedStrings.NOT_FOUND;
    }

    @Override
    public void removeRanks(int from, int to) {
        items.remove(items.seek(2 * from), 2 * (to - from));
    }

    @Override
    public void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor) {
        int edge = items.seek(2 * (reversed ? to : from));
        for (int left = to - from; left > 0; left--) {
            int at = reversed ? items.previous(items.previous(edge)) : edge;
            int scoreAt = items.next(at);
            if (!visitor.visit(items.read(at, view), scoreAt(scoreAt))) {
                return;
            }
            edge = reversed ? at : items.next(scoreAt);
        }
    }

    @Override
    public long scan(long cursor, long count, Bytes view, ScoreVisitor visitor) {
        visit(0, size(), false, view, visitor);
        return 0;
    }

    @Override
    public ZsetEncoding copy() {
        return new PackedZset(items.copy(), scratch);
    }

    /** Searches from the end, where scores that are times or counters belong. */
    private int placeFor(Bytes member, double score) {
        int place = items.end();
        while (place > 0) {
            int scoreAt = items.previous(place);
            int at = items.previous(scoreAt);
            double found = scoreAt(scoreAt);
            if (found < score || (found == score && compare(at, member) < 0)) {
                break;
            }
            place = at;
        }
        return place;
    }

    private int nextPair(int at) {
        return items.next(items.next(at));
    }

    private int compare(int at, Bytes member) {
        return items.read(at, scratch.view).compareTo(member);
    }

    private double scoreAt(int at) {
        Bytes bytes = items.read(at, scratch.view);
        long bits = 0;
        for (int i = bytes.length() - 1; i >= 0; i--) {
            bits = bits >>> Byte.SIZE | (long) bytes.at(i) << (Long.SIZE - Byte.SIZE);
        }
        return Double.longBitsToDouble(bits);
    }

    private Bytes encode(double score) {
        int length = 0;
        // Adding 0.0 turns -0 into 0, as Redis's listpack encoding does.
        for (long bits = Double.doubleToRawLongBits(score + 0.0); bits != 0; bits <<= Byte.SIZE) {
            scratch.scoreBytes[length++] = (byte) (bits >>> (Long.SIZE - Byte.SIZE));
        }
        return scratch.view.point(scratch.scoreBytes, 0, length);
    }
}
