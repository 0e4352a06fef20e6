package dev.aeloop.server.types.strings;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The longest subsequence that two strings share, found by dynamic programming. */
record CommonSubsequence(Bytes text, List<Match> matches) {
    /** A run of bytes that is contiguous in both strings. Matches are listed from the last. */
    record Match(int firstStart, int secondStart, int length) {}

    /** Keeps one row of the table, and one bit for each cell to find the way back. */
    static CommonSubsequence of(Bytes first, Bytes second) {
        int width = first.length() == 0 ? 0 : second.length();
        var dropsFromFirst = new BitSet(Math.multiplyExact(first.length(), width));
        // With under 2^31 cells, the shorter string's length fits in 16 bits.
        char[] row = new char[width];
        int length = 0;
        for (int i = 0; i < first.length(); i++) {
            int aboveLeft = 0;
            length = 0;
            for (int j = 0; j < width; j++) {
                int above = row[j];
                if (first.at(i) == second.at(j)) {
                    length = aboveLeft + 1;
                } else if (above > length) {
                    length = above;
                    dropsFromFirst.set(i * width + j);
                }
                row[j] = (char) length;
                aboveLeft = above;
            }
        }
        return traceBack(first, second, dropsFromFirst, length);
    }

    private static CommonSubsequence traceBack(
            Bytes first, Bytes second, BitSet dropsFromFirst, int length) {
        byte[] text = new byte[length];
        List<Match> matches = new ArrayList<>();
        int i = first.length() - 1;
        int j = second.length() - 1;
        int missing = length;
        while (missing > 0) {
            int run = 0;
            while (i >= 0 && j >= 0 && first.at(i) == second.at(j)) {
                text[--missing] = first.at(i--);
                j--;
                run++;
            }
            if (run > 0) {
                matches.add(new Match(i + 1, j + 1, run));
            } else if (dropsFromFirst.get(i * second.length() + j)) {
                i--;
            } else {
                j--;
            }
        }
        return new CommonSubsequence(Bytes.of(text), matches);
    }
}
