package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import java.util.HexFormat;
import java.util.function.IntBinaryOperator;

/** The {@code bit} library: operations on signed 32-bit integers. */
public final class BitLibrary {
    /** Adding this rounds a number, and leaves it in the low bits of the sum's mantissa. */
    private static final double ROUNDER = 0x1.8p52;

    private static final int HEX_DIGITS = 8;

    private BitLibrary() {}

    public static Table create(Lua lua) {
        return new Table(lua)
                .define("tobit", args -> (double) bits(args, 1))
                .define("tohex", BitLibrary::toHex)
                .define("bnot", args -> (double) ~bits(args, 1))
                .define("band", args -> fold(args, (left, right) -> left & right))
                .define("bor", args -> fold(args, (left, right) -> left | right))
                .define("bxor", args -> fold(args, (left, right) -> left ^ right))
                .define("lshift", args -> (double) (bits(args, 1) << bits(args, 2)))
                .define("rshift", args -> (double) (bits(args, 1) >>> bits(args, 2)))
                .define("arshift", args -> (double) (bits(args, 1) >> bits(args, 2)))
                .define("rol", args -> (double) Integer.rotateLeft(bits(args, 1), bits(args, 2)))
                .define("ror", args -> (double) Integer.rotateRight(bits(args, 1), bits(args, 2)))
                .define("bswap", args -> (double) Integer.reverseBytes(bits(args, 1)));
    }

    private static int bits(Args args, int number) {
        return (int) Double.doubleToRawLongBits(args.number(number) + ROUNDER);
    }

    /**
     * Folds the arguments. After the first it goes backwards, so that an error names the same
     * argument as in Redis.
     */
    private static double fold(Args args, IntBinaryOperator operator) {
        int result = bits(args, 1);
        for (int i = args.count(); i > 1; i--) {
            result = operator.applyAsInt(result, bits(args, i));
        }
        return result;
    }

    private static String toHex(Args args) {
        int value = bits(args, 1);
        long width = args.count() < 2 ? HEX_DIGITS : bits(args, 2);
        HexFormat format = width < 0 ? HexFormat.of().withUpperCase() : HexFormat.of();
        int digits = (int) Math.min(Math.abs(width), HEX_DIGITS);
        return args.lua().counted(format.toHexDigits(value, digits));
    }
}
