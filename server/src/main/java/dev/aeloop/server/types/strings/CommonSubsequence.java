package dev.aeloop.server.types.strings;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.StringValue;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The longest subsequence that two strings share, found by dynamic programming. The table has a row
 * for each byte of the longer string, so only the shorter one is copied to the heap.
 */
record CommonSubsequence(Bytes text, List<Match> matches) {
    static final CommonSubsequence EMPTY = new CommonSubsequence(new Bytes(), List.of());

    /** A run of bytes that is contiguous in both strings. Matches are listed from the last. */
    record Match(int firstStart, int secondStart, int length) {}

    static int lengthOf(StringValue first, StringValue second) {
        return new Table(first, second).fill(null);
    }

    static CommonSubsequence of(StringValue first, StringValue second) {
        var table = new Table(first, second);
        var stepsUp = new BitSet(Math.multiplyExact(first.length(), second.length()));
        return table.traceBack(stepsUp, table.fill(stepsUp));
    }

    private static final class Table {
        private static final int BLOCK_BYTES = 4096;

        private final boolean firstIsLonger;
        private final StringValue longer;
        private final byte[] shorter;
        private final Bytes block = new Bytes();
        private int blockStart = -1;

        Table(StringValue first, StringValue second) {
            firstIsLonger = first.length() >= second.length();
            longer = firstIsLonger ? first : second;
            shorter = (firstIsLonger ? second : first).view(new Bytes()).toArray();
        }

        /**
         * Returns the subsequence's length. It keeps one row, and for each cell notes in {@code
         * stepsUp} whether the way back leads to the row above.
         */
        int fill(@Nullable BitSet stepsUp) {
            // With under 2^31 cells, the shorter string's length fits in 16 bits.
            char[] row = new char[shorter.length];
            // In a tie, the way back drops a byte of the second string, as Redis's does.
            int tieBreak = firstIsLonger ? 0 : 1;
            int length = 0;
            for (int i = 0, rows = longer.length(); i < rows; i++) {
                byte current = longerAt(i);
                int aboveLeft = 0;
                length = 0;
                for (int j = 0; j < row.length; j++) {
                    int above = row[j];
                    if (current == shorter[j]) {
                        length = aboveLeft + 1;
                    } else if (above + tieBreak > length) {
                        length = above;
                        if (stepsUp != null) {
                            stepsUp.set(i * row.length + j);
                        }
                    }
                    row[j] = (char) length;
                    aboveLeft = above;
                }
            }
            return length;
        }

        CommonSubsequence traceBack(BitSet stepsUp, int length) {
            byte[] text = new byte[length];
            List<Match> matches = new ArrayList<>();
            int i = longer.length() - 1;
            int j = shorter.length - 1;
            int missing = length;
            while (missing > 0) {
                int run = 0;
                while (i >= 0 && j >= 0 && longerAt(i) == shorter[j]) {
                    text[--missing] = shorter[j--];
                    i--;
                    run++;
                }
                if (run > 0) {
                    matches.add(
                            firstIsLonger
                                    ? new Match(i + 1, j + 1, run)
                                    : new Match(j + 1, i + 1, run));
                } else if (stepsUp.get(i * shorter.length + j)) {
                    i--;
                } else {
                    j--;
                }
            }
            return new CommonSubsequence(Bytes.of(text), matches);
        }

        private byte longerAt(int index) {
            int start = index - index % BLOCK_BYTES;
            if (start != blockStart) {
                longer.bytes().view(start, Math.min(longer.length() - start, BLOCK_BYTES), block);
                blockStart = start;
            }
            return block.at(index - start);
        }
    }
}
