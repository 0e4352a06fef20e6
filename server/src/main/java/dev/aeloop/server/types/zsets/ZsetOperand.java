package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.WrongTypeException;
import dev.aeloop.server.types.sets.SetValue;
import org.jspecify.annotations.Nullable;

/** One input of a union, intersection or difference. A plain set's members all have score 1. */
record ZsetOperand(@Nullable Value value, double weight) {
    static ZsetOperand read(Database db, Bytes key) {
        Value value = db.read(key, Value.class);
        if (value != null && !(value instanceof ZsetValue || value instanceof SetValue)) {
            throw new WrongTypeException();
        }
        return new ZsetOperand(value, 1);
    }

    int size() {
        return value instanceof ZsetValue sorted
                ? sorted.size()
                : value instanceof SetValue plain ? plain.size() : 0;
    }

    /** Returns a member's score before weighting, or NaN for what is not a member. */
    double score(Bytes member) {
        if (value instanceof ZsetValue sorted) {
            return sorted.score(member);
        }
        return value instanceof SetValue plain && plain.contains(member) ? 1 : Double.NaN;
    }

    void visit(ScoreVisitor visitor) {
        if (value instanceof ZsetValue sorted) {
            sorted.visit(visitor);
        } else if (value instanceof SetValue plain) {
            plain.forEachWhile(member -> visitor.visit(member, 1));
        }
    }
}
