package dev.aeloop.server.types.sets;

import static dev.aeloop.server.storage.index.Members.NONE;
import static java.util.Comparator.comparingInt;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.members.PackedMembers;
import java.util.List;
import java.util.function.Consumer;

/**
 * Intersections, unions and differences. None changes its operands, of which there is at least one.
 */
final class SetAlgebra {
    private final SetLimits limits;

    SetAlgebra(SetLimits limits) {
        this.limits = limits;
    }

    /**
     * Visits up to {@code maxCount} common members, in the smallest set's order, and counts them.
     */
    static int visitCommon(List<SetValue> sets, long maxCount, Consumer<Bytes> visitor) {
        // The smaller a set is, the likelier it is to rule a member out.
        List<SetValue> sorted =
                sets.stream().distinct().sorted(comparingInt(SetValue::size)).toList();
        Members smallest = sorted.get(0).members();
        var view = new Bytes();
        int count = 0;
        for (int id = smallest.next(NONE); id != NONE && count < maxCount; id = smallest.next(id)) {
            if (othersAgree(sorted, smallest.member(id, view), true)) {
                visitor.accept(view);
                count++;
            }
        }
        return count;
    }

    SetValue intersection(List<SetValue> sets) {
        boolean integers = sets.stream().anyMatch(SetValue::holdsIntegers);
        SetValue result = integers ? new SetValue() : new SetValue(new PackedMembers());
        visitCommon(sets, Long.MAX_VALUE, member -> result.add(member, limits));
        result.sortIfIntegers(limits);
        return result;
    }

    SetValue union(List<SetValue> sets) {
        var result = new SetValue();
        sets.stream().distinct().forEach(set -> set.forEach(member -> result.add(member, limits)));
        return result;
    }

    SetValue difference(List<SetValue> operands) {
        SetValue first = operands.get(0);
        var result = new SetValue();
        if (first.size() == 0 || operands.lastIndexOf(first) > 0) {
            return result;
        }
        List<SetValue> sets = operands.stream().filter(set -> set.size() > 0).toList();
        // Choose the cheaper algorithm. A lookup costs about half as much as an add or a remove.
        long lookUps = (long) first.size() * sets.size();
        if (lookUps / 2 <= sets.stream().mapToLong(SetValue::size).sum()) {
            first.forEach(member -> {
                if (othersAgree(sets, member, false)) {
                    result.add(member, limits);
                }
            });
            return result;
        }
        first.forEach(member -> result.add(member, limits));
        for (int i = 1; i < sets.size() && result.size() > 0; i++) {
            sets.get(i).forEach(result::remove);
        }
        return result;
    }

    /** Tells whether all sets after the first have a member, or whether all lack it. */
    private static boolean othersAgree(List<SetValue> sets, Bytes member, boolean have) {
        for (int i = 1; i < sets.size(); i++) {
            if (sets.get(i).contains(member) != have) {
                return false;
            }
        }
        return true;
    }
}
