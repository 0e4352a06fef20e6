package dev.aeloop.server.types.bitmaps;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.storage.keyspace.StringValue;

/**
 * A cursor over the GET, SET and INCRBY operations of a BITFIELD request, with their arithmetic.
 */
final class BitFieldOps {
    enum Action {
        GET,
        SET,
        INCRBY
    }

    private enum Overflow {
        WRAP,
        SAT,
        FAIL
    }

    private final Config config;
    private final Bytes digits = new Bytes();
    private int nextWord;
    private Overflow overflow = Overflow.WRAP;
    private Action action = Action.GET;
    private boolean signed;
    private int width;
    private long offset;
    private long operand;

    BitFieldOps(Config config) {
        this.config = config;
    }

    void rewind() {
        nextWord = 2;
        overflow = Overflow.WRAP;
    }

    /** Moves to the next operation, and tells whether there is one. Throws if it is malformed. */
    boolean next(Call call) {
        for (; nextWord < call.count() && call.arg(nextWord).is("overflow"); nextWord += 2) {
            overflow = overflow(call.requiredArg(nextWord + 1));
        }
        if (nextWord == call.count()) {
            return false;
        }
        int at = nextWord;
        action = action(call.arg(at));
        nextWord += action == Action.GET ? 3 : 4;
        if (nextWord > call.count()) {
            throw Errors.syntax();
        }
        try {
            parseType(call.arg(at + 1));
            Bytes place = call.arg(at + 2);
            offset =
                    startsWith(place, '#')
                            ? Bitmaps.offset(call, afterFirst(place), width, config)
                            : Bitmaps.offset(call, place, 1, config);
        } finally {
            digits.clear(); // It would keep the read buffer alive.
        }
        operand = action == Action.GET ? 0 : call.longArg(at + 3);
        return true;
    }

    Action action() {
        return action;
    }

    /** Returns the position of the bit after the field. */
    long endBit() {
        return offset + width;
    }

    long read(StringValue string) {
        return wrap(Bits.get(string, offset, width));
    }

    /** Makes sure that {@link #write} cannot fail, once the string has grown to hold the field. */
    void prepare(StringValue string) {
        Bits.prepare(string, offset, endBit());
    }

    void write(StringValue string, long value) {
        Bits.set(string, offset, width, value);
    }

    /** Tells whether the operation overflows under OVERFLOW FAIL, and so must not write. */
    boolean fails(long old) {
        return overflow == Overflow.FAIL && excess(old) != 0;
    }

    /**
     * Tells whether this is a saturating SET below the field's range. Redis may saturate that to
     * the maximum, so the result is propagated in place of the request.
     */
    boolean saturatesDown() {
        return action == Action.SET && overflow == Overflow.SAT && excess(0) < 0;
    }

    /** Adds a SET of the field's present value to the BITFIELD that is being propagated. */
    void propagateField(Propagator propagator, StringValue string) {
        propagator.with("SET").with((signed ? "i" : "u") + width).with(offset).with(read(string));
    }

    /** Returns what SET or INCRBY makes of a field's value. */
    long apply(long old) {
        int excess = overflow == Overflow.SAT ? excess(old) : 0;
        if (excess != 0) {
            return excess > 0 ? max() : min();
        }
        return wrap(action == Action.SET ? operand : old + operand);
    }

    /** Returns 1 if the exact result is above the field's range, -1 if below, and otherwise 0. */
    private int excess(long old) {
        if (action == Action.SET && !signed && operand < 0) {
            return 1; // Redis takes it for a huge unsigned number.
        }
        long base = action == Action.SET ? 0 : old;
        long sum = base + operand;
        if (operand > 0) {
            return sum < base || sum > max() ? 1 : 0;
        }
        return sum > base || sum < min() ? -1 : 0;
    }

    private long max() {
        return Long.MAX_VALUE >> (Long.SIZE - width - (signed ? 0 : 1));
    }

    private long min() {
        return signed ? ~max() : 0;
    }

    private long wrap(long value) {
        int spare = Long.SIZE - width;
        return signed ? (value << spare) >> spare : (value << spare) >>> spare;
    }

    private void parseType(Bytes type) {
        signed = startsWith(type, 'i');
        boolean wellFormed = (signed || startsWith(type, 'u')) && Integers.isLong(afterFirst(type));
        long bits = wellFormed ? Integers.parse(afterFirst(type)) : 0;
        if (bits < 1 || bits > (signed ? Long.SIZE : Long.SIZE - 1)) {
            throw new CommandException(
                    "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not"
                            + " supported but i64 is.");
        }
        width = (int) bits;
    }

    private Bytes afterFirst(Bytes word) {
        return digits.point(word.array(), word.offset() + 1, word.length() - 1);
    }

    private static boolean startsWith(Bytes word, char first) {
        return word.length() > 0 && word.at(0) == first;
    }

    private static Action action(Bytes word) {
        if (word.is("get")) {
            return Action.GET;
        } else if (word.is("set")) {
            return Action.SET;
        } else if (word.is("incrby")) {
            return Action.INCRBY;
        }
        throw Errors.syntax();
    }

    private static Overflow overflow(Bytes word) {
        if (word.is("wrap")) {
            return Overflow.WRAP;
        } else if (word.is("sat")) {
            return Overflow.SAT;
        } else if (word.is("fail")) {
            return Overflow.FAIL;
        }
        throw new CommandException("ERR Invalid OVERFLOW type specified");
    }
}
