package dev.aeloop.server.types.hyperloglog;

import static dev.aeloop.server.types.hyperloglog.HllFormat.MAX_RANK;
import static dev.aeloop.server.types.hyperloglog.HllFormat.REGISTERS;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Arrays;

/**
 * The union of any number of counters, with one byte for each register, and its cardinality. The
 * estimate is Otmar Ertl's improved raw estimator, which needs no table of biases.
 */
final class HllUnion {
    private static final double ALPHA = 1 / (2 * StrictMath.log(2));

    private final byte[] ranks = new byte[REGISTERS];
    private final Bytes words = Bytes.of(ranks);

    /** Has room for ranks that no hash produces, since a client can SET any bytes. */
    private final int[] histogram = new int[1 << DenseHll.RANK_BITS];

    void clear() {
        Arrays.fill(ranks, (byte) 0);
    }

    /** Merges in a counter whose header has been checked. */
    void add(Bytes counter) {
        if (counter.length() > SparseHll.MAX_BYTES) {
            throw HllFormat.corrupt(); // Before any read, which would load all of it.
        }
        if (HllFormat.isDense(counter)) {
            DenseHll.mergeInto(ranks, counter);
        } else {
            SparseHll.mergeInto(ranks, counter);
        }
    }

    int rank(int register) {
        return ranks[register];
    }

    long estimate() {
        countRanks();
        double size = REGISTERS;
        double sum = size * tau(1 - histogram[MAX_RANK] / size);
        for (int rank = MAX_RANK - 1; rank > 0; rank--) {
            sum = (sum + histogram[rank]) / 2;
        }
        sum += size * sigma(histogram[0] / size);
        return Math.round(ALPHA * size * size / sum);
    }

    private void countRanks() {
        Arrays.fill(histogram, 0);
        int skipped = 0;
        for (int first = 0; first < REGISTERS; first += Long.BYTES) {
            if (words.wordAt(first) == 0) {
                skipped += Long.BYTES;
            } else {
                for (int i = first; i < first + Long.BYTES; i++) {
                    histogram[ranks[i]]++;
                }
            }
        }
        histogram[0] += skipped;
    }

    /** Corrects for the share of registers that are zero: x + the sum of x^(2^k) * 2^(k-1). */
    private static double sigma(double share) {
        if (share == 1) {
            return Double.POSITIVE_INFINITY;
        }
        double sum = share;
        double power = share * share;
        for (double weight = 1; sum + power * weight != sum; weight *= 2) {
            sum += power * weight;
            power *= power;
        }
        return sum;
    }

    /** Corrects for those that are full: (1 - x - the sum of (1 - x^(2^-k))^2 * 2^-k) / 3. */
    private static double tau(double shareNotFull) {
        if (shareNotFull == 0) {
            return 0;
        }
        double sum = 1 - shareNotFull;
        double root = shareNotFull;
        double previous = Double.NaN;
        for (double weight = 0.5; sum != previous; weight /= 2) {
            previous = sum;
            root = Math.sqrt(root);
            sum -= (1 - root) * (1 - root) * weight;
        }
        return sum / 3;
    }
}
