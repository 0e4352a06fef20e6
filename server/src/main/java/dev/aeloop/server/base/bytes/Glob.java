package dev.aeloop.server.base.bytes;

/**
 * Redis's patterns: {@code *}, {@code ?}, {@code [a-z]}, {@code [^a-z]} and backslash escapes.
 * Every pattern is valid: an unclosed class runs to the end, and a final backslash stands for
 * itself. As in Redis, a pattern matches nothing if over 1,000 runs of stars have something after
 * them.
 */
public final class Glob {
    private static final int MISMATCH = -1;
    private static final int MAX_STAR_RUNS = 1000;

    private Glob() {}

    /**
     * Tells whether text matches a pattern. It allocates nothing, and takes time at worst in
     * proportion to the product of the lengths.
     */
    public static boolean matches(Bytes pattern, Bytes text, boolean ignoreCase) {
        if (text.length() == 0) {
            // To KEYS and SCAN, one star matches the empty key and two do not.
            return pattern.length() == 0 || pattern.is("*");
        }
        // Every element but a star takes one byte, so only the latest star need ever be retried.
        int afterStar = MISMATCH;
        int takenByStar = 0;
        int starRuns = 0;
        int at = 0;
        int index = 0;
        while (index < text.length()) {
            if (at < pattern.length() && pattern.at(at) == '*') {
                afterStar = ++at;
                takenByStar = index;
                if (at == pattern.length()) {
                    return true;
                }
                if (pattern.at(at) != '*' && ++starRuns > MAX_STAR_RUNS) {
                    return false;
                }
                continue;
            }
            at = matchElement(pattern, at, text.at(index++), ignoreCase);
            if (at == MISMATCH) {
                if (afterStar == MISMATCH) {
                    return false;
                }
                at = afterStar;
                index = ++takenByStar;
            }
        }
        while (at < pattern.length() && pattern.at(at) == '*') {
            at++;
        }
        return at == pattern.length();
    }

    /** Returns where the next element starts, if the one at {@code at} matches {@code b}. */
    private static int matchElement(Bytes pattern, int at, byte b, boolean ignoreCase) {
        if (at == pattern.length()) {
            return MISMATCH;
        }
        byte first = pattern.at(at);
        if (first == '?') {
            return at + 1;
        }
        if (first == '[') {
            return matchClass(pattern, at + 1, b, ignoreCase);
        }
        int literal = first == '\\' && at + 1 < pattern.length() ? at + 1 : at;
        return fold(pattern.at(literal), ignoreCase) == fold(b, ignoreCase)
                ? literal + 1
                : MISMATCH;
    }

    private static int matchClass(Bytes pattern, int start, byte b, boolean ignoreCase) {
        int end = pattern.length();
        boolean negated = start < end && pattern.at(start) == '^';
        int folded = fold(b, ignoreCase);
        boolean member = false;
        int at = negated ? start + 1 : start;
        while (at < end && pattern.at(at) != ']') {
            byte first = pattern.at(at);
            if (first == '\\' && at + 1 < end) {
                member |= pattern.at(at + 1) == b;
                at += 2;
            } else if (at + 2 < end && pattern.at(at + 1) == '-') {
                // A range may run backwards or end in ']', and bytes are signed, as on x86-64.
                byte last = pattern.at(at + 2);
                member |=
                        folded >= fold(first < last ? first : last, ignoreCase)
                                && folded <= fold(first < last ? last : first, ignoreCase);
                at += 3;
            } else {
                member |= fold(first, ignoreCase) == folded;
                at++;
            }
        }
        return member == negated ? MISMATCH : Math.min(at + 1, end);
    }

    private static int fold(byte b, boolean ignoreCase) {
        return ignoreCase ? Bytes.toLowerCase(b) : b;
    }
}
