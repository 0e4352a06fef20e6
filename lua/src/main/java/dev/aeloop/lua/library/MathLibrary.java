package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Builtin;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import dev.aeloop.lua.Values;
import dev.aeloop.lua.number.Numbers;

/** The {@code math} table. */
public final class MathLibrary {
    private static final int SIGNIFICAND_BITS = 53;
    private static final double RADIANS_PER_DEGREE = Math.PI / 180;

    private MathLibrary() {}

    public static Table create(Lua lua) {
        var random = new Rand48();
        Builtin remainder = args -> args.number(1) % args.number(2);
        var library = new Table(lua);
        library.set("huge", Double.POSITIVE_INFINITY);
        library.set("pi", Math.PI);
        return library.define("abs", args -> Math.abs(args.number(1)))
                .define("acos", args -> Math.acos(args.number(1)))
                .define("asin", args -> Math.asin(args.number(1)))
                .define("atan", args -> Math.atan(args.number(1)))
                .define("atan2", args -> Math.atan2(args.number(1), args.number(2)))
                .define("ceil", args -> Math.ceil(args.number(1)))
                .define("cos", args -> Math.cos(args.number(1)))
                .define("cosh", args -> Math.cosh(args.number(1)))
                .define("deg", args -> args.number(1) / RADIANS_PER_DEGREE)
                .define("exp", args -> Math.exp(args.number(1)))
                .define("floor", args -> Math.floor(args.number(1)))
                .define("fmod", remainder)
                .define("frexp", args -> mantissaAndExponent(args.number(1)))
                .define("ldexp", args -> Math.scalb(args.number(1), (int) args.integer(2)))
                .define("log", args -> Math.log(args.number(1)))
                .define("log10", args -> Math.log10(args.number(1)))
                .define("max", args -> extreme(args, true))
                .define("min", args -> extreme(args, false))
                .define("mod", remainder)
                .define("modf", args -> wholeAndFraction(args.number(1)))
                .define("pow", args -> Numbers.power(args.number(1), args.number(2)))
                .define("rad", args -> args.number(1) * RADIANS_PER_DEGREE)
                .define("random", random::next)
                .define("randomseed", random::seed)
                .define("sin", args -> Math.sin(args.number(1)))
                .define("sinh", args -> Math.sinh(args.number(1)))
                .define("sqrt", args -> Math.sqrt(args.number(1)))
                .define("tan", args -> Math.tan(args.number(1)))
                .define("tanh", args -> Math.tanh(args.number(1)));
    }

    /** Unlike with {@link Math#max}, a NaN wins only if it comes first. */
    private static double extreme(Args args, boolean greatest) {
        double best = args.number(1);
        for (int i = 2; i <= args.count(); i++) {
            double next = args.number(i);
            if (greatest ? next > best : next < best) {
                best = next;
            }
        }
        return best;
    }

    private static Object mantissaAndExponent(double value) {
        if (value == 0 || !Double.isFinite(value)) {
            return Values.of(value, 0.0);
        }
        int shift = Math.abs(value) < Double.MIN_NORMAL ? SIGNIFICAND_BITS : 0;
        int exponent = Math.getExponent(Math.scalb(value, shift)) - shift + 1;
        return Values.of(Math.scalb(value, -exponent), (double) exponent);
    }

    private static Object wholeAndFraction(double value) {
        double whole = value < 0 ? Math.ceil(value) : Math.floor(value);
        return Values.of(whole, Math.copySign(Double.isInfinite(value) ? 0 : value - whole, value));
    }

    /** POSIX's {@code lrand48} and {@code srand48}, so that a seed gives what it does in Redis. */
    private static final class Rand48 {
        private static final long MULTIPLIER = 0x5DEECE66DL;
        private static final long INCREMENT = 0xB;
        private static final long MASK = (1L << 48) - 1;
        private static final long LOW_SEED_BITS = 0x330E;

        private long state = 0x1234ABCD330EL;

        Object seed(Args args) {
            state = (args.integer(1) << 16 | LOW_SEED_BITS) & MASK;
            return Values.NONE;
        }

        double next(Args args) {
            state = (state * MULTIPLIER + INCREMENT) & MASK;
            double fraction = (double) ((state >>> 17) % Integer.MAX_VALUE) / Integer.MAX_VALUE;
            if (args.count() == 0) {
                return fraction;
            }
            if (args.count() > 2) {
                throw args.error("wrong number of arguments");
            }
            int least = args.count() == 1 ? 1 : (int) args.integer(1);
            int most = (int) args.integer(args.count());
            if (least > most) {
                throw args.bad(args.count(), "interval is empty");
            }
            return Math.floor(fraction * (most + 1.0 - least)) + least;
        }
    }
}
