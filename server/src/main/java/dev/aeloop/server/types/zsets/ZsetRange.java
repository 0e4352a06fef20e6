package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;

/**
 * A range by rank, score or lexicographic order, and the ranks that it covers in a set. One
 * instance is reused for every request.
 */
final class ZsetRange {
    enum By {
        RANK,
        SCORE,
        LEX
    }

    /** One end, in whichever terms the request uses. */
    private static final class End {
        private final Bytes member = new Bytes();
        private long rank;
        private double score;
        private byte sign;
    }

    private final End min = new End();
    private final End max = new End();
    private By by = By.RANK;
    private boolean reversed;
    private int from;
    private int to;

    /**
     * Parses the two bounds at {@code index}. A reversed score or lex range gives its maximum
     * first.
     */
    void parse(Call call, int index, By by, boolean reversed) {
        this.by = by;
        this.reversed = reversed;
        boolean swapped = reversed && by != By.RANK;
        parse(call, swapped ? index + 1 : index, min);
        parse(call, swapped ? index : index + 1, max);
    }

    private void parse(Call call, int index, End end) {
        Bytes word = call.arg(index);
        end.sign = word.length() == 0 ? 0 : word.at(0);
        switch (by) {
            case RANK -> end.rank = call.longArg(index);
            case SCORE -> {
                end.score = Doubles.parseLoosely(word, end.sign == '(' ? 1 : 0);
                if (Double.isNaN(end.score)) {
                    throw new CommandException("ERR min or max is not a float");
                }
            }
            case LEX -> {
                boolean alone = word.length() < 2 || word.at(1) == 0;
                boolean infinite = (end.sign == '-' || end.sign == '+') && alone;
                if (!infinite && end.sign != '(' && end.sign != '[') {
                    throw new CommandException("ERR min or max not valid string range item");
                }
                end.member.point(word.array(), word.offset() + 1, word.length() - 1);
            }
        }
    }

    /** Works out {@link #from} and {@link #to}, in logarithmic time. */
    void locate(ZsetValue set) {
        int size = set.size();
        if (by == By.RANK) {
            int first = Arithmetic.clamp(min.rank < 0 ? min.rank + size : min.rank, 0, size);
            int last =
                    Arithmetic.clamp(
                            max.rank < 0 ? max.rank + size : max.rank, first - 1, size - 1);
            from = reversed ? size - 1 - last : first;
            to = from + last + 1 - first;
        } else {
            from = countBelow(set, min, min.sign == '(');
            to = Math.max(from, countBelow(set, max, max.sign != '('));
        }
        min.member.clear();
        max.member.clear();
    }

    /** Applies LIMIT to the located ranks. A negative count means all. */
    void limit(long offset, long count) {
        int left = offset < 0 || offset > size() ? 0 : size() - (int) offset;
        int kept = count < 0 || count > left ? left : (int) count;
        from = reversed ? from + left - kept : to - left;
        to = from + kept;
    }

    int from() {
        return from;
    }

    int to() {
        return to;
    }

    int size() {
        return to - from;
    }

    private int countBelow(ZsetValue set, End end, boolean orEqual) {
        if (by == By.SCORE) {
            return set.countBelow(end.score, orEqual);
        }
        return switch (end.sign) {
            case '-' -> 0;
            case '+' -> set.size();
            default -> set.countBelow(end.member, orEqual);
        };
    }
}
