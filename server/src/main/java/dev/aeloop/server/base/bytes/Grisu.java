package dev.aeloop.server.base.bytes;

import java.math.BigInteger;

/**
 * Loitsch's Grisu2, which finds digits that read back as a given double. About one time in a
 * thousand they are not the fewest or nearest, and so differ from Java's; but they match Redis's.
 */
final class Grisu {
    private static final int FIRST_POWER = -348;
    private static final int POWER_STEP = 8;
    private static final int POWERS = 87;
    private static final int LEAST_SHIFT = 32;
    private static final int FRACTION_BITS = 52;
    private static final int EXPONENT_BIAS = 1075;

    // Every eighth power of ten, as an unsigned 64-bit significand and a power of two.
    private static final long[] SIGNIFICANDS = new long[POWERS];
    private static final int[] EXPONENTS = new int[POWERS];

    static {
        for (int i = 0; i < POWERS; i++) {
            int power = FIRST_POWER + i * POWER_STEP;
            BigInteger ten = BigInteger.TEN.pow(Math.abs(power));
            int scale = power < 0 ? ten.bitLength() + 2 * Long.SIZE : 0;
            BigInteger exact = power < 0 ? BigInteger.ONE.shiftLeft(scale).divide(ten) : ten;
            int dropped = exact.bitLength() - Long.SIZE;
            SIGNIFICANDS[i] =
                    exact.shiftRight(dropped - 1).add(BigInteger.ONE).shiftRight(1).longValue();
            EXPONENTS[i] = dropped - scale;
        }
    }

    private Grisu() {}

    /**
     * Writes the digits of a positive, finite value, and returns a packed result for {@link #count}
     * and {@link #power}.
     */
    static int digits(double value, byte[] into, int offset) {
        long bits = Double.doubleToRawLongBits(value);
        int biased = (int) (bits >>> FRACTION_BITS);
        long fraction = bits & ((1L << FRACTION_BITS) - 1);
        long significand = biased == 0 ? fraction : fraction | 1L << FRACTION_BITS;
        int spare = Long.numberOfLeadingZeros(significand);
        int exponent = Math.max(biased, 1) - EXPONENT_BIAS - spare;
        long middle = significand << spare;
        long halfStep = 1L << (spare - 1);

        int index = powerFor(exponent);
        long ten = SIGNIFICANDS[index];
        // Each product may be one out, so the interval that rounds to the value is narrowed by one.
        long high = times(middle + halfStep, ten) - 1;
        long low = times(middle - (fraction == 0 ? halfStep / 2 : halfStep), ten) + 1;
        int found =
                generate(
                        high,
                        high - low,
                        high - times(middle, ten),
                        shift(exponent, index),
                        into,
                        offset);
        return result(count(found), power(found) - (FIRST_POWER + index * POWER_STEP));
    }

    static int count(int result) {
        return result & 0xff;
    }

    /** Returns the power of ten of the last digit. */
    static int power(int result) {
        return result >> Byte.SIZE;
    }

    private static int result(int count, int power) {
        return power << Byte.SIZE | count;
    }

    /** Finds a power that leaves from 32 to 60 bits after the point. */
    private static int powerFor(int exponent) {
        int index = Math.min(POWERS - 1, (int) (-exponent * 0.30103 - FIRST_POWER) / POWER_STEP);
        while (shift(exponent, index) < LEAST_SHIFT) {
            index--;
        }
        // Where two powers fit, Redis's digits are those of the smaller.
        return index > 0 && shift(exponent, index - 1) <= 60 ? index - 1 : index;
    }

    private static int shift(int exponent, int index) {
        return -(exponent + EXPONENTS[index] + Long.SIZE);
    }

    private static long times(long a, long b) {
        long unsignedHigh = Math.multiplyHigh(a, b) + (a < 0 ? b : 0) + (b < 0 ? a : 0);
        return unsignedHigh + ((a * b) >>> (Long.SIZE - 1));
    }

    /** Writes the digits of {@code high} until what is left out is within {@code width}. */
    private static int generate(
            long high, long width, long excess, int shift, byte[] into, int offset) {
        long one = 1L << shift;
        long whole = high >>> shift;
        long fraction = high & (one - 1);
        int at = offset;
        int power = Integers.length(whole);
        for (long unit = Arithmetic.powerOfTen(power - 1); unit > 0; unit /= 10) {
            into[at++] = (byte) ('0' + whole / unit);
            whole %= unit;
            power--;
            long rest = (whole << shift) + fraction;
            if (!below(width, rest)) {
                into[at - 1] -= stepsDown(rest, unit << shift, width, excess);
                return result(at - offset, power);
            }
        }
        long scale = 1;
        do {
            scale *= 10;
            fraction *= 10;
            into[at++] = (byte) ('0' + (fraction >>> shift));
            fraction &= one - 1;
            power--;
        } while (!below(fraction, width * scale));
        into[at - 1] -= stepsDown(fraction, one, width * scale, excess * scale);
        return result(at - offset, power);
    }

    /** Tells how far to lower the last digit, to come nearest to {@code excess} below the top. */
    private static byte stepsDown(long firstRest, long unit, long width, long excess) {
        byte steps = 0;
        for (long rest = firstRest;
                below(rest, excess)
                        && !below(width - rest, unit)
                        && (below(rest + unit, excess)
                                || below(rest + unit - excess, excess - rest));
                rest += unit) {
            steps++;
        }
        return steps;
    }

    private static boolean below(long a, long b) {
        return Long.compareUnsigned(a, b) < 0;
    }
}
