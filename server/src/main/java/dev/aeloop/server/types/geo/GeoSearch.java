package dev.aeloop.server.types.geo;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.Values;
import dev.aeloop.server.types.zsets.ZsetValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Finds the members of a sorted set that answer a query. Places at equal distances stay in the
 * order in which they were found. The heap holds hits only for a reply, and at most twice as many
 * as that has.
 */
final class GeoSearch {
    record Hit(int rank, double score, double meters) {}

    private interface HitVisitor {
        void visit(Bytes member, Hit hit);
    }

    private final ZsetValue set;
    private final GeoQuery query;
    private final Bytes view = new Bytes();
    private int nextRank;
    private int found;

    GeoSearch(ZsetValue set, GeoQuery query) {
        this.set = set;
        this.query = query;
    }

    /** Returns the hits, in the order of the reply. */
    List<Hit> list() {
        List<Hit> hits = new ArrayList<>();
        search((member, hit) -> {
            hits.add(hit);
            if (hits.size() / 2 >= query.count) {
                keepBest(hits);
            }
        });
        keepBest(hits);
        return hits;
    }

    private void keepBest(List<Hit> hits) {
        if (query.order != GeoQuery.Order.UNSORTED) {
            hits.sort(Comparator.comparingDouble(this::sortKey));
        }
        hits.subList((int) Math.min(hits.size(), query.count), hits.size()).clear();
    }

    /** Returns the hits as a new set. */
    ZsetValue toSet(Values values) {
        ZsetValue result = ZsetValue.create(values);
        HitVisitor adder =
                (member, hit) ->
                        result.add(
                                member,
                                query.storesDistance
                                        ? hit.meters() / query.unitMeters
                                        : hit.score());
        result.beginSkiplist();
        if (query.stopsAtCount || query.count >= set.size()) {
            search(adder);
        } else {
            visitBest(ZsetValue.create(values), adder);
        }
        result.endBulkAdd();
        return result.compacted(values);
    }

    /** Selects the hits within COUNT in a scratch set, whose members are a serial and a rank. */
    private void visitBest(ZsetValue best, HitVisitor visitor) {
        ByteBuffer name = ByteBuffer.allocate(2 * Integer.BYTES);
        search((member, hit) -> {
            name.putInt(0, found).putInt(Integer.BYTES, hit.rank());
            best.add(Bytes.of(name.array()), sortKey(hit));
            if (best.size() > query.count) {
                best.removeRanks(best.size() - 1, best.size());
            }
        });
        best.visit((chosen, key) -> {
            chosen.copyTo(0, name.array(), 0, name.capacity());
            int rank = name.getInt(Integer.BYTES);
            set.visit(
                    rank,
                    rank + 1,
                    false,
                    view,
                    (member, score) -> {
                        visitor.visit(member, new Hit(rank, score, Math.abs(key)));
                        return true;
                    });
            return true;
        });
    }

    private double sortKey(Hit hit) {
        return query.order == GeoQuery.Order.FARTHEST_FIRST ? -hit.meters() : hit.meters();
    }

    private void search(HitVisitor visitor) {
        for (GeohashCover.Cell cell : GeohashCover.of(query.center, query.area)) {
            if (wantsMore()) {
                nextRank = set.countBelow(cell.from(), false);
                int end = set.countBelow(cell.to(), false);
                set.visit(
                        nextRank,
                        end,
                        false,
                        view,
                        (member, score) -> consider(member, score, visitor));
            }
        }
    }

    private boolean consider(Bytes member, double score, HitVisitor visitor) {
        double meters = query.area.metersTo(query.center, Geohash.point(score));
        if (meters != GeoShape.OUTSIDE) {
            found++;
            visitor.visit(member, new Hit(nextRank, score, meters));
        }
        nextRank++;
        return wantsMore();
    }

    private boolean wantsMore() {
        return !query.stopsAtCount || found < query.count;
    }
}
