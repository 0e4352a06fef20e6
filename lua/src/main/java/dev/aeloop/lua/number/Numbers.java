package dev.aeloop.lua.number;

import java.math.BigInteger;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Lua's conversions between numbers and strings. */
public final class Numbers {
    private static final int PRINTED_DIGITS = 14;
    private static final int MAX_EXACT_DIGITS = 15;

    /** What C's {@code strtod} takes, with white space around it. */
    private static final Pattern NUMERAL =
            Pattern.compile(
                    "\\s*+(?<sign>[-+]?+)(?:"
                            + "(?<hex>0x(?:\\p{XDigit}++\\.?+\\p{XDigit}*+|\\.\\p{XDigit}++))"
                            + "(?<power>p[-+]?+\\d++)?+"
                            + "|(?<decimal>(?:\\d++\\.?+\\d*+|\\.\\d++)(?:e[-+]?+\\d++)?+)"
                            + "|(?<infinity>inf(?:inity)?+)"
                            + "|nan(?:\\(\\w*+\\))?+"
                            + ")\\s*+(?:\0.*+)?+",
                    Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private static final Pattern INTEGER = Pattern.compile("\\s*+([-+]?+)(\\w++)\\s*+");
    private static final Pattern HEX_INTEGER =
            Pattern.compile("\\s*+([-+]?+)(?:0[xX])?(\\w++)\\s*+");
    private static final BigInteger TWO_TO_THE_64 = BigInteger.ONE.shiftLeft(Long.SIZE);

    private Numbers() {}

    /** Returns the number that a string stands for, or null. */
    public static @Nullable Double parse(String text) {
        long digits = text.length() <= MAX_EXACT_DIGITS ? parseDigits(text) : -1;
        if (digits >= 0) {
            return (double) digits;
        }
        if (isPlainDecimal(text)) {
            return Double.parseDouble(text);
        }
        Matcher numeral = NUMERAL.matcher(text);
        if (!numeral.matches()) {
            return null;
        }
        return Math.copySign(magnitude(numeral), numeral.group("sign").equals("-") ? -1 : 1);
    }

    private static long parseDigits(String text) {
        long value = 0;
        for (int i = 0; i < text.length(); i++) {
            int digit = text.charAt(i) - '0';
            if (digit < 0 || digit > 9) {
                return -1;
            }
            value = value * 10 + digit;
        }
        return text.isEmpty() ? -1 : value;
    }

    /**
     * Tells whether text is a plain decimal such as -1 or 0.25, which is too common to leave to a
     * regular expression.
     */
    private static boolean isPlainDecimal(String text) {
        int point = text.indexOf('.');
        int digits = 0;
        for (int i = text.startsWith("-") ? 1 : 0; i < text.length(); i++) {
            if (text.charAt(i) >= '0' && text.charAt(i) <= '9') {
                digits++;
            } else if (i != point) {
                return false;
            }
        }
        return digits > 0;
    }

    private static double magnitude(Matcher numeral) {
        if (numeral.group("decimal") != null) {
            return Double.parseDouble(numeral.group("decimal"));
        }
        if (numeral.group("hex") != null) {
            String power = Objects.requireNonNullElse(numeral.group("power"), "p0");
            return Double.parseDouble(numeral.group("hex") + power);
        }
        return numeral.group("infinity") != null ? Double.POSITIVE_INFINITY : Double.NaN;
    }

    /** Reads a whole number in a base as C's {@code strtoul} does, or returns null. */
    public static @Nullable Double parseUnsigned(String text, int base) {
        Matcher numeral = (base == 16 ? HEX_INTEGER : INTEGER).matcher(text);
        if (!numeral.matches()) {
            return null;
        }
        BigInteger value = BigInteger.ZERO;
        for (int i = numeral.start(2); i < numeral.end(2); i++) {
            int digit = Character.digit(text.charAt(i), base);
            if (digit < 0) {
                return null;
            }
            // Leading zeros and digits after an overflow, which may be millions, change nothing.
            if ((digit > 0 || value.signum() > 0) && value.bitLength() <= Long.SIZE) {
                value = value.multiply(BigInteger.valueOf(base)).add(BigInteger.valueOf(digit));
                value = value.min(TWO_TO_THE_64);
            }
        }
        boolean wraps = numeral.group(1).equals("-") && !value.equals(TWO_TO_THE_64);
        return (wraps ? value.negate().mod(TWO_TO_THE_64) : value).doubleValue();
    }

    /** Drops a number's fraction. As on x86, one that does not fit gives the least integer. */
    public static long truncate(double value) {
        return Math.abs(value) < 0x1p63 ? (long) value : Long.MIN_VALUE;
    }

    /** Computes C's {@code pow}, which unlike Java's is defined for every power of 1. */
    public static double power(double base, double exponent) {
        return base == 1 || (base == -1 && Double.isInfinite(exponent))
                ? 1
                : Math.pow(base, exponent);
    }

    /** Prints as {@code tostring} does, which is C's {@code %.14g}. */
    public static String print(double value) {
        long whole = (long) value;
        if (whole == value && Math.abs(value) < 1e14 && Double.compare(value, -0.0) != 0) {
            return Long.toString(whole);
        }
        return print(value, PRINTED_DIGITS);
    }

    /** Prints as C's {@code %g} does, with so many significant digits. */
    public static String print(double value, int digits) {
        String sign = Double.doubleToRawLongBits(value) < 0 ? "-" : "";
        if (!Double.isFinite(value)) {
            return sign + (Double.isNaN(value) ? "nan" : "inf");
        }
        return sign + Decimals.general(Math.abs(value), digits, false);
    }
}
