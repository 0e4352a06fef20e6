package dev.aeloop.server.base.bytes;

/** The operations that {@link Math} lacks in Java 17. */
public final class Arithmetic {
    private Arithmetic() {}

    public static int clamp(long value, int min, int max) {
        return (int) Math.min(Math.max(value, min), max);
    }

    public static long clamp(long value, long min, long max) {
        return Math.min(Math.max(value, min), max);
    }

    public static double clamp(double value, double min, double max) {
        return Math.min(Math.max(value, min), max);
    }

    /** Divides by a positive number, and rounds up. */
    public static int ceilDiv(int dividend, int divisor) {
        return (int) ceilDiv((long) dividend, divisor);
    }

    /** Divides by a positive number, and rounds up. */
    public static long ceilDiv(long dividend, long divisor) {
        return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
    }

    /** Returns 10 to a power from 0 to 18. */
    public static long powerOfTen(int exponent) {
        return (long) Math.pow(10, exponent); // Exact, since a double holds each of these.
    }
}
