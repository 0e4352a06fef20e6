package dev.aeloop.server.types.geo;

import static dev.aeloop.server.types.geo.GeoPoint.MAX_LATITUDE;
import static dev.aeloop.server.types.geo.GeoPoint.MAX_LONGITUDE;

import dev.aeloop.server.base.bytes.Arithmetic;
import java.util.LinkedHashSet;
import java.util.Set;

/** Finds the few cells of a coarse geohash grid that together cover a search area. */
final class GeohashCover {
    /** The scores in one cell: {@code from} inclusive, {@code to} exclusive. */
    record Cell(double from, double to) {}

    private static final double HALF_EQUATOR_METERS = 20037726.37;

    /** Allows for rounding, and for a point being decoded as the middle of its finest cell. */
    private static final double MARGIN_DEGREES = 1e-5;

    /** The scores of points on the map's east or north edge, which overflow 52 bits. */
    private static final Cell FAR_EDGES = new Cell(0x1p52, 0x1p54);

    /** Steps east and north from the center, in the order in which Redis gives unsorted results. */
    private static final int[][] NEIGHBORS = {
        {0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}
    };

    private final int level;
    private final long column;
    private final long row;

    // The columns may run past either edge of the map, and wrap around.
    private final long west;
    private final long east;
    private final long south;
    private final long north;

    private GeohashCover(GeoPoint center, GeoShape area, int level) {
        this.level = level;
        double across = area.longitudeSpan(center) + MARGIN_DEGREES;
        double up = area.latitudeSpan() + MARGIN_DEGREES;
        column = columnOf(center.longitude());
        west = columnOf(center.longitude() - across);
        east = columnOf(center.longitude() + across);
        row = rowOf(center.latitude());
        south = rowOf(center.latitude() - up);
        north = rowOf(center.latitude() + up);
    }

    static Set<Cell> of(GeoPoint center, GeoShape area) {
        var cover = new GeohashCover(center, area, levelFor(center, area));
        if (cover.level > 1 && !cover.isAmongNeighbors()) {
            cover = new GeohashCover(center, area, cover.level - 1);
        }
        return cover.cells();
    }

    /** Chooses cells of about the area's size, allowing for their narrowness near the poles. */
    private static int levelFor(GeoPoint center, GeoShape area) {
        int doublings = 0;
        while (doublings < 2 * Geohash.BITS
                && Math.scalb(area.reach(), doublings) < HALF_EQUATOR_METERS) {
            doublings++;
        }
        double latitude = Math.abs(center.latitude());
        return Arithmetic.clamp(
                doublings - (latitude > 80 ? 3 : latitude > 66 ? 2 : 1), 1, Geohash.BITS);
    }

    private boolean isAmongNeighbors() {
        return west >= column - 1 && east <= column + 1 && south >= row - 1 && north <= row + 1;
    }

    private Set<Cell> cells() {
        Set<Cell> cells = new LinkedHashSet<>();
        for (int[] step : NEIGHBORS) {
            add(cells, column + step[0], row + step[1]);
        }
        for (long x = west; x <= east; x++) {
            for (long y = south; y <= north; y++) {
                add(cells, x, y);
            }
        }
        if (west < 0 || east >= side() || north == side()) {
            cells.add(FAR_EDGES);
        }
        return cells;
    }

    private void add(Set<Cell> cells, long x, long y) {
        if (x >= west && x <= east && y >= south && y <= north && y < side()) {
            long hash = Geohash.interleave(Math.floorMod(x, side()), y);
            int shift = 2 * (Geohash.BITS - level);
            cells.add(new Cell((double) (hash << shift), (double) ((hash + 1) << shift)));
        }
    }

    private long side() {
        return 1L << level;
    }

    private long columnOf(double longitude) {
        return Geohash.index(longitude, MAX_LONGITUDE, level);
    }

    private long rowOf(double latitude) {
        return Geohash.index(
                Arithmetic.clamp(latitude, -MAX_LATITUDE, MAX_LATITUDE), MAX_LATITUDE, level);
    }
}
