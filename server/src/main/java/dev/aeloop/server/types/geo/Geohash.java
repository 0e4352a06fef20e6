package dev.aeloop.server.types.geo;

import static dev.aeloop.server.types.geo.GeoPoint.MAX_LATITUDE;
import static dev.aeloop.server.types.geo.GeoPoint.MAX_LONGITUDE;

/**
 * Turns points into scores and back. The map is a grid of 2^26 columns and rows, and a score
 * interleaves the bits of the column and the row, so each cell of a coarser grid is one range of
 * scores.
 */
final class Geohash {
    static final int BITS = 26;

    /** Masks with alternating runs of 1, 2, 4, 8, 16 and 32 bits. */
    private static final long[] RUNS = {
        0x5555555555555555L,
        0x3333333333333333L,
        0x0f0f0f0f0f0f0f0fL,
        0x00ff00ff00ff00ffL,
        0x0000ffff0000ffffL,
        0x00000000ffffffffL
    };

    private static final double POLE = 90;
    private static final String ALPHABET = "0123456789bcdefghjkmnpqrstuvwxyz";
    private static final int LETTER_BITS = 5;

    private Geohash() {}

    static double score(GeoPoint point) {
        return (double) encode(point, MAX_LATITUDE);
    }

    /** Returns the middle of the cell that a score encodes. Every score decodes to some cell. */
    static GeoPoint point(double score) {
        long bits = bits(score);
        return new GeoPoint(
                middle(evenBits(bits >>> 1), MAX_LONGITUDE), middle(evenBits(bits), MAX_LATITUDE));
    }

    /** Converts a score to an unsigned integer as x86-64 does, since ZADD can store any score. */
    static long bits(double score) {
        return score < 0x1p63 ? (long) score : score < 0x1p64 ? (long) (score - 0x1p64) : 0;
    }

    /** Returns the standard 11-character geohash, whose grid reaches the poles. */
    static String text(GeoPoint point) {
        long bits = encode(point, POLE);
        var text = new StringBuilder();
        for (int shift = 2 * BITS - LETTER_BITS; shift >= 0; shift -= LETTER_BITS) {
            text.append(ALPHABET.charAt((int) (bits >>> shift) & (ALPHABET.length() - 1)));
        }
        return text.append('0').toString();
    }

    /** Returns the column or row of a coordinate between ±{@code limit}, in a grid of 2^level. */
    static long index(double degrees, double limit, int level) {
        return (long) Math.floor((degrees + limit) / (2 * limit) * (1L << level));
    }

    static long interleave(long column, long row) {
        return spread(column) << 1 | spread(row);
    }

    /** Moves the low 32 bits to the even places. */
    private static long spread(long value) {
        long bits = value & RUNS[RUNS.length - 1];
        for (int i = RUNS.length - 2; i >= 0; i--) {
            bits = (bits | bits << (1 << i)) & RUNS[i];
        }
        return bits;
    }

    /** Gathers the bits in the even places, and so undoes {@link #spread}. */
    private static long evenBits(long value) {
        long bits = value & RUNS[0];
        for (int i = 1; i < RUNS.length; i++) {
            bits = (bits | bits >>> (1 << (i - 1))) & RUNS[i];
        }
        return bits;
    }

    private static long encode(GeoPoint point, double maxLatitude) {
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
