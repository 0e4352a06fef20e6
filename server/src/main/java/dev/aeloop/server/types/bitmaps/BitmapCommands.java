package dev.aeloop.server.types.bitmaps;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.OVERWRITES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS_AND_UPDATES;
import static java.util.Objects.requireNonNullElse;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Type;

/** Sets, counts, finds and combines single bits. */
public final class BitmapCommands implements CommandFamily {
    private static final KeyEvent SET = new KeyEvent(KeyEvent.Kind.STRING, "set");

    /** Small enough for the CPU's cache, and for a view to keep its buffer. */
    private static final int BLOCK_BYTES = 8 * 1024;

    private final Config config;
    private final Bytes empty = new Bytes();
    private final Bytes block = new Bytes();
    private final Bytes part = new Bytes();

    public BitmapCommands(Config config) {
        this.config = config;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.BITMAP;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("setbit key offset value", 4, this::setbit)
                .is(WRITE, DENYOOM)
                .key(1, READS_AND_UPDATES)
                .does("Sets or clears one bit, and returns what it was.");
        commands.add("getbit key offset", 3, this::getbit)
                .is(READONLY, FAST)
                .key(1, READS)
                .does("Returns one bit of a string.");
        commands.add("bitcount key [start end [BYTE|BIT]]", -2, this::bitcount)
                .is(READONLY)
                .key(1, READS)
                .does("Counts the ones in a string, or in a part of it.");
        commands.add("bitpos key bit [start [end [BYTE|BIT]]]", -3, this::bitpos)
                .is(READONLY)
                .key(1, READS)
                .does("Finds the first one or zero in a string, or in a part of it.");
        commands.add("bitop <AND|OR|XOR|NOT> destkey key [key ...]", -4, this::bitop)
                .is(WRITE, DENYOOM)
                .key(2, OVERWRITES)
                .keysFrom(3, READS)
                .does("Combines strings bit by bit, and stores the result.");
    }

    private void setbit(Call call) {
        long offset = Bitmaps.offset(call, call.arg(2), 1, config);
        long bit = call.longArg(3, 0, 1, "ERR bit is not an integer or out of range");
        StringValue string = call.db().value(call.arg(1), StringValue.class, Access.WRITE);
        long old = string == null ? 0 : Bits.get(string, offset, 1);
        if (string == null || bit != old || offset >= Bits.length(string)) {
            string = Bitmaps.open(call);
            Bitmaps.growTo(string, offset + 1);
            Bits.set(string, offset, 1, bit);
            call.db().changed(call.arg(1), Bitmaps.SETBIT);
        }
        call.reply().integer(old);
    }

    private void getbit(Call call) {
        long offset = Bitmaps.offset(call, call.arg(2), 1, config);
        StringValue string = call.db().read(call.arg(1), StringValue.class);
        call.reply().integer(string == null ? 0 : Bits.get(string, offset, 1));
    }

    private void bitcount(Call call) {
        StringValue string = call.db().read(call.arg(1), StringValue.class);
        call.reply().integer(string == null ? 0 : count(call, string));
    }

    private static long count(Call call, StringValue string) {
        if (call.count() == 2) {
            return Bits.count(string, 0, Bits.length(string));
        }
        if (call.count() == 3 || call.count() > 5) {
            throw Errors.syntax();
        }
        long start = call.longArg(2);
        long last = call.longArg(3);
        if (last < start && start < 0) {
            return 0;
        }
        int unitBits = unitBits(call, 4);
        long first = firstBit(string, start, unitBits);
        long end = endBit(string, last, unitBits);
        return first < end ? Bits.count(string, first, end) : 0;
    }

    private void bitpos(Call call) {
        long bit = call.longArg(2);
        if (bit != 0 && bit != 1) {
            throw new CommandException("ERR The bit argument must be 1 or 0.");
        }
        StringValue string = call.db().read(call.arg(1), StringValue.class);
        if (string == null) {
            call.reply().integer(bit == 0 ? 0 : Bits.NONE);
        } else {
            call.reply().integer(find(call, string, bit == 1));
        }
    }

    private static long find(Call call, StringValue string, boolean one) {
        if (call.count() > 6) {
            throw Errors.syntax();
        }
        long start = call.count() > 3 ? call.longArg(3) : 0;
        int unitBits = unitBits(call, 5);
        boolean hasEnd = call.count() > 4;
        long first = firstBit(string, start, unitBits);
        long end = endBit(string, hasEnd ? call.longArg(4) : -1, unitBits);
        if (first >= end) {
            return Bits.NONE;
        }
        long found = Bits.find(string, one, first, end);
        // Without an explicit end, the string counts as padded with zeros.
        return found == Bits.NONE && !one && !hasEnd ? end : found;
    }

    private static int unitBits(Call call, int index) {
        if (index >= call.count() || call.arg(index).is("byte")) {
            return Byte.SIZE;
        }
        if (call.arg(index).is("bit")) {
            return 1;
        }
        throw Errors.syntax();
    }

    private static long firstBit(StringValue string, long start, int unitBits) {
        long units = Bits.length(string) / unitBits;
        return Arithmetic.clamp(start < 0 ? start + units : start, 0, units) * unitBits;
    }

    /** Returns the bit after a range's last unit. */
    private static long endBit(StringValue string, long last, int unitBits) {
        return Math.min(firstBit(string, last, unitBits) + unitBits, Bits.length(string));
    }

    private void bitop(Call call) {
        BitOp operator = BitOp.named(call.arg(1));
        if (operator == BitOp.NOT && call.count() != 4) {
            throw new CommandException("ERR BITOP NOT must be called with a single source key.");
        }
        int length = 0;
        int shortest = Integer.MAX_VALUE;
        for (int i = 3; i < call.count(); i++) {
            int operandLength = string(call, i, Access.READ).length();
            length = Math.max(length, operandLength);
            shortest = Math.min(shortest, operandLength);
        }
        if (length == 0) {
            call.db().delete(call.arg(2));
        } else {
            StringValue result = call.db().values().create(Type.STRING, StringValue.class);
            result.growTo(length);
            // An operand counts as padded with zeros, so AND leaves zeros past the shortest.
            int span = operator == BitOp.AND ? shortest : length;
            for (int i = 3; i < call.count(); i++) {
                Bytes operand = string(call, i, Access.PEEK);
                int count = Math.min(operand.length(), span);
                if (i == 3 && operator != BitOp.NOT) {
                    result.write(0, operand.slice(0, count, part));
                } else {
                    fold(operator, result, operand, count);
                }
            }
            call.db().put(call.arg(2), result, Database.NEVER);
            call.db().changed(call.arg(2), SET);
        }
        call.reply().integer(length);
    }

    /** Folds an operand's first {@code count} bytes into the result, a block at a time. */
    private void fold(BitOp operator, StringValue result, Bytes operand, int count) {
        for (int at = 0, bytes; at < count; at += bytes) {
            bytes = Math.min(count - at, BLOCK_BYTES);
            byte[] array = block.pointAtOwn(bytes);
            result.bytes().copyTo(at, array, 0, bytes);
            byte[] operandArray = part.pointAtOwn(bytes);
            operand.copyTo(at, operandArray, 0, bytes);
            operator.apply(array, operandArray, bytes);
            result.write(at, block);
        }
    }

    private Bytes string(Call call, int keyIndex, Access access) {
        return requireNonNullElse(call.db().string(call.arg(keyIndex), access), empty);
    }
}
