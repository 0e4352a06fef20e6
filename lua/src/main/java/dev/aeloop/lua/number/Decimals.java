package dev.aeloop.lua.number;

import java.math.BigDecimal;
import java.math.RoundingMode;

/**
 * C's {@code %f}, {@code %e} and {@code %g}, exactly rounded, for finite numbers without a sign.
 */
public final class Decimals {
    private static final int MAX_LONG_PLACES = 18;

    private Decimals() {}

    /** Formats as {@code %f} does. */
    public static String fixed(double magnitude, int places) {
        return withPoint(scaled(magnitude, places), places);
    }

    /** Formats as {@code %e} does. */
    public static String scientific(double magnitude, int places) {
        Rounded rounded = round(magnitude, places + 1);
        return withPoint(rounded.digits, places) + suffix(rounded.exponent);
    }

    /** Formats as {@code %g} does. The precision must be at least 1. */
    public static String general(double magnitude, int precision, boolean keepsZeros) {
        Rounded rounded = round(magnitude, precision);
        boolean isPlain = rounded.exponent >= -4 && rounded.exponent < precision;
        int places = precision - 1 - (isPlain ? rounded.exponent : 0);
        int end = rounded.digits.length();
        while (!keepsZeros && places > 0 && rounded.digits.charAt(end - 1) == '0') {
            places--;
            end--;
        }
        String text = withPoint(rounded.digits.substring(0, end), places);
        return isPlain ? text : text + suffix(rounded.exponent);
    }

    /** Significant digits, and the power of ten of the first. */
    private record Rounded(String digits, int exponent) {}

    private static Rounded round(double magnitude, int precision) {
        if (magnitude == 0) {
            return new Rounded("0".repeat(precision), 0);
        }
        // The logarithm is inexact, so the guess errs low: that shows as a digit too many.
        for (int exponent = (int) Math.floor(Math.log10(magnitude) - 1e-9); ; exponent++) {
            String digits = scaled(magnitude, precision - 1 - exponent);
            if (digits.length() == precision) {
                return new Rounded(digits, exponent);
            }
        }
    }

    /** Returns the whole number nearest to {@code magnitude * 10^places}; a tie goes to even. */
    private static String scaled(double magnitude, int places) {
        if (places >= 0 && places <= MAX_LONG_PLACES) {
            long power = (long) Math.pow(10, places); // Exact, since a double holds it.
            long whole = (long) magnitude;
            double fraction = (magnitude - whole) * power;
            double nearest = Math.rint(fraction);
            // The product's own rounding can bring it onto a half, but never across one.
            if (magnitude * power < 9e18
                    && fraction < 0x1p52
                    && Math.abs(fraction - nearest) != 0.5) {
                return Long.toString(whole * power + (long) nearest);
            }
        }
        return new BigDecimal(magnitude)
                .scaleByPowerOfTen(places)
                .setScale(0, RoundingMode.HALF_EVEN)
                .toPlainString();
    }

    private static String withPoint(String digits, int places) {
        if (places == 0) {
            return digits;
        }
        int point = digits.length() - places;
        return point > 0
                ? digits.substring(0, point) + "." + digits.substring(point)
                : "0." + "0".repeat(-point) + digits;
    }

    private static String suffix(int exponent) {
        int size = Math.abs(exponent);
        return (exponent < 0 ? "e-" : "e+") + (size < 10 ? "0" : "") + size;
    }
}
