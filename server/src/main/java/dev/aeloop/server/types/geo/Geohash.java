package dev.aeloop.server.types.geo;

import static dev.aeloop.server.types.geo.Point.MAX_LATITUDE;
import static dev.aeloop.server.types.geo.Point.MAX_LONGITUDE;

/**
 * Turns points into scores and back. The map is a grid of 2^26 columns and rows, and a score has
 * the bits of the column and the row by turns, so each cell of a coarser grid is one range of
 * scores.
 */
final class Geohash {
    static final int BITS = 26;

    private static final long ROW_BITS = 0x5555555555555555L;
    private static final long COLUMN_BITS = ROW_BITS << 1;
    private static final double POLE = 90;
    private static final String ALPHABET = "0123456789bcdefghjkmnpqrstuvwxyz";
    private static final int LETTER_BITS = 5;

    private Geohash() {}

    static double score(Point point) {
        return (double) encode(point, MAX_LATITUDE);
    }

    /** Returns the middle of the cell that a score names. Any score names one. */
    static Point point(double score) {
        long bits = bits(score);
        return new Point(
                middle(Long.compress(bits, COLUMN_BITS), MAX_LONGITUDE),
                middle(Long.compress(bits, ROW_BITS), MAX_LATITUDE));
    }

    /** Converts to an unsigned integer as x86-64 does, for scores that ZADD gave. */
    static long bits(double score) {
        return score < 0x1p63 ? (long) score : score < 0x1p64 ? (long) (score - 0x1p64) : 0;
    }

    /** Returns the standard 11 letters, whose grid reaches the poles. */
    static String text(Point point) {
        long bits = encode(point, POLE);
        var text = new StringBuilder();
        for (int shift = 2 * BITS - LETTER_BITS; shift >= 0; shift -= LETTER_BITS) {
            text.append(ALPHABET.charAt((int) (bits >>> shift) & (ALPHABET.length() - 1)));
        }
        return text.append('0').toString();
    }

    /** Returns the column or row, in a grid of 2^level, of a coordinate that ends at ±limit. */
    static long index(double degrees, double limit, int level) {
        return (long) Math.floor((degrees + limit) / (2 * limit) * (1L << level));
    }

    static long interleave(long column, long row) {
        return Long.expand(column, COLUMN_BITS) | Long.expand(row, ROW_BITS);
    }

    private static long encode(Point point, double maxLatitude) {
        return interleave(
                index(point.longitude(), MAX_LONGITUDE, BITS),
                index(point.latitude(), maxLatitude, BITS));
    }

    private static double middle(long index, double limit) {
        return Math.min(limit, (edge(index, limit) + edge(index + 1, limit)) / 2);
    }

    private static double edge(long index, double limit) {
        return -limit + (double) index / (1L << BITS) * (2 * limit);
    }
}
