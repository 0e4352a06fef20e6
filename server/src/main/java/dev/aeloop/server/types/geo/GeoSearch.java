package dev.aeloop.server.types.geo;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.types.zsets.ZsetValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Finds the members of a sorted set that answer a query. */
final class GeoSearch {
    record Hit(Bytes member, double score, double meters) {}

    private static final Comparator<Hit> BY_DISTANCE = Comparator.comparingDouble(Hit::meters);

    private final GeoQuery query;
    private final long enough;
    private final List<Hit> hits = new ArrayList<>();

    private GeoSearch(GeoQuery query) {
        this.query = query;
        enough = query.stopsAtCount ? query.count : Long.MAX_VALUE;
    }

    /** Returns the matches. Their members are views, valid until the set changes. */
    static List<Hit> run(ZsetValue set, GeoQuery query) {
        return new GeoSearch(query).searchIn(set);
    }

    private List<Hit> searchIn(ZsetValue set) {
        var view = new Bytes();
        for (GeohashCover.Cell cell : GeohashCover.of(query.center, query.area)) {
            if (hits.size() < enough) {
                int from = set.countBelow(cell.from(), false);
                set.visit(from, set.countBelow(cell.to(), false), false, view, this::consider);
            }
        }
        if (query.order != GeoQuery.Order.UNSORTED) {
            hits.sort(
                    query.order == GeoQuery.Order.NEAREST_FIRST
                            ? BY_DISTANCE
                            : BY_DISTANCE.reversed());
        }
        return hits.subList(0, (int) Math.min(hits.size(), query.count));
    }

    private boolean consider(Bytes member, double score) {
        double meters = query.area.metersTo(query.center, Geohash.point(score));
        if (meters != GeoShape.OUTSIDE) {
            Bytes kept = new Bytes().point(member.array(), member.offset(), member.length());
            hits.add(new Hit(kept, score, meters));
        }
        return hits.size() < enough;
    }
}
