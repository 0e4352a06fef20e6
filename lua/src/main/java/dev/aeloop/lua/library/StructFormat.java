package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import java.nio.ByteOrder;

/** A cursor over the options in a {@code struct} format, with the sizes of 64-bit Linux. */
final class StructFormat {
    private static final int MAX_INTEGER_BYTES = 32;
    private static final int NATIVE_ALIGNMENT = 8;

    private final Args args;
    private final String text;
    private int position;
    private char option;
    private int size;
    private int alignment = 1;
    private ByteOrder order = ByteOrder.LITTLE_ENDIAN;

    /** Reads a call's first argument. */
    StructFormat(Args args) {
        this.args = args;
        this.text = args.string(1);
    }

    /** Moves to the next option, if there is one. */
    boolean next() {
        if (position == text.length() || text.charAt(position) == 0) {
            return false;
        }
        args.lua().spend(1);
        option = text.charAt(position++);
        size =
                switch (option) {
                    case 'b', 'B', 'x' -> 1;
                    case 'h', 'H' -> Short.BYTES;
                    case 'f' -> Float.BYTES;
                    case 'l', 'L', 'T', 'd' -> Long.BYTES;
                    case 'i', 'I' -> integerSize();
                    case 'c' -> count(1);
                    default -> 0;
                };
        return true;
    }

    char option() {
        return option;
    }

    /** Returns the option's size in bytes, which is 0 if it has no fixed one. */
    int size() {
        return size;
    }

    ByteOrder order() {
        return order;
    }

    /** Returns how many bytes of padding the option needs at an offset. */
    int paddingAt(long offset) {
        if (size == 0 || option == 'c') {
            return 0;
        }
        int unit = Math.min(size, alignment);
        return (unit - ((int) offset & (unit - 1))) & (unit - 1);
    }

    /** Applies an option that carries no data, such as a byte order. */
    void applyMode() {
        switch (option) {
            case ' ' -> {}
            case '<' -> order = ByteOrder.LITTLE_ENDIAN;
            case '>' -> order = ByteOrder.BIG_ENDIAN;
            case '!' -> {
                alignment = count(NATIVE_ALIGNMENT);
                if (Integer.bitCount(alignment) != 1) {
                    throw args.error("alignment " + alignment + " is not a power of 2");
                }
            }
            default -> throw args.bad(1, "invalid format option '" + option + "'");
        }
    }

    private int integerSize() {
        int bytes = count(Integer.BYTES);
        if (bytes > MAX_INTEGER_BYTES) {
            throw args.error(
                    "integral size " + bytes + " is larger than limit of " + MAX_INTEGER_BYTES);
        }
        return bytes;
    }

    private int count(int ifAbsent) {
        int start = position;
        long value = 0;
        while (position < text.length() && Ascii.isDigit(text.charAt(position))) {
            value = value * 10 + (text.charAt(position++) - '0');
            if (value > Integer.MAX_VALUE) {
                throw args.error("integral size overflow");
            }
        }
        args.lua().spend(position - start);
        return position == start ? ifAbsent : (int) value;
    }
}
