package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Values;
import java.util.ArrayList;
import java.util.List;

/** One call of {@code struct.unpack}. */
final class StructReader {
    private final Args args;
    private final StructFormat format;
    private final String data;
    private final List<Object> values = new ArrayList<>();
    private long position;

    StructReader(Args args) {
        this.args = args;
        this.format = new StructFormat(args);
        this.data = args.string(2);
        this.position = args.integer(3, 1) - 1;
        if (position == -1) {
            throw args.bad(3, "offset must be 1 or greater");
        }
    }

    /** Returns the values, and then the position after them. */
    Object[] readAll() {
        while (format.next()) {
            position += format.paddingAt(position);
            int start = take(format.size());
            if (args.count() + values.size() + 2 > Lua.MAX_RESULTS) {
                throw args.error("stack overflow (too many results)");
            }
            switch (format.option()) {
                case 'b', 'h', 'i', 'l' ->
                        values.add((double) Binary.signed(bitsAt(start), format.size()));
                case 'B', 'H', 'I', 'L', 'T' -> values.add(unsigned(bitsAt(start)));
                case 'f' -> values.add((double) Float.intBitsToFloat((int) bitsAt(start)));
                case 'd' -> values.add(Double.longBitsToDouble(bitsAt(start)));
                case 'c' -> addString(format.size() == 0 ? take(previousSize()) : start);
                case 's' -> addTerminatedString(start);
                case 'x' -> {}
                default -> format.applyMode();
            }
        }
        values.add((double) (position + 1));
        return values.toArray();
    }

    /** Skips some bytes, and returns where they start. */
    private int take(long size) {
        if (position < 0 || size < 0 || size > data.length() - position) {
            throw args.bad(2, "data string too short");
        }
        position += size;
        return (int) (position - size);
    }

    private long bitsAt(int start) {
        return Binary.read(data, start, format.size(), format.order());
    }

    /** Halves a number that has its top bit set, and keeps the lost bit for the rounding. */
    private static double unsigned(long bits) {
        return bits >= 0 ? (double) bits : (double) (bits >>> 1 | (bits & 1)) * 2;
    }

    private long previousSize() {
        Double size = values.isEmpty() ? null : Values.toNumber(values.remove(values.size() - 1));
        if (size == null) {
            throw args.error("format 'c0' needs a previous size");
        }
        return Binary.bitsOf(size);
    }

    private void addTerminatedString(int start) {
        position = data.indexOf(0, start);
        if (position < 0) {
            throw args.error("unfinished string in data");
        }
        addString(start);
        position++;
    }

    private void addString(int start) {
        args.lua().allocateString(position - start);
        values.add(data.substring(start, (int) position));
    }
}
