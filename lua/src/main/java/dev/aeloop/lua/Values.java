package dev.aeloop.lua;

import dev.aeloop.lua.number.Numbers;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Operations on Lua values that need no state. */
public final class Values {
    /** The result of a call that returns nothing. */
    public static final Object[] NONE = {};

    private Values() {}

    /** Packs several values into one call result. */
    public static @Nullable Object[] of(@Nullable Object... values) {
        return values;
    }

    /** Returns the first value of a call's result, or nil if it has none. */
    public static @Nullable Object first(@Nullable Object result) {
        if (result instanceof Object[] values) {
            return values.length == 0 ? null : values[0];
        }
        return result;
    }

    /** Returns a call's result as an array of its values. */
    public static @Nullable Object[] all(@Nullable Object result) {
        return result instanceof Object[] values ? values : of(result);
    }

    public static @Nullable Object[] prepend(@Nullable Object first, @Nullable Object[] rest) {
        @Nullable Object[] all = new Object[rest.length + 1];
        all[0] = first;
        System.arraycopy(rest, 0, all, 1, rest.length);
        return all;
    }

    /** Tells whether a value is neither nil nor false. */
    public static boolean isTrue(@Nullable Object value) {
        return value instanceof Boolean truth ? truth : value != null;
    }

    public static boolean isFunction(@Nullable Object value) {
        return value instanceof Closure || value instanceof Builtin;
    }

    /** Compares two values as {@code rawequal} does, without metamethods. */
    public static boolean rawEquals(@Nullable Object left, @Nullable Object right) {
        if (left instanceof Double x) {
            return right instanceof Double y && x.doubleValue() == y.doubleValue();
        }
        return Objects.equals(left, right);
    }

    /** Converts a number or a numeric string to a number. Returns null for anything else. */
    public static @Nullable Double toNumber(@Nullable Object value) {
        if (value instanceof Double number) {
            return number;
        }
        return value instanceof String text ? Numbers.parse(text) : null;
    }

    /** Converts a string or a number to a string. Returns null for anything else. */
    public static @Nullable String toText(@Nullable Object value) {
        if (value instanceof String text) {
            return text;
        }
        return value instanceof Double number ? Numbers.print(number) : null;
    }

    /** Returns the name of a value's type, as {@code type} does. */
    public static String typeOf(@Nullable Object value) {
        if (value == null) {
            return "nil";
        }
        if (value instanceof String) {
            return "string";
        }
        if (value instanceof Double) {
            return "number";
        }
        if (value instanceof Table) {
            return "table";
        }
        if (value instanceof Boolean) {
            return "boolean";
        }
        if (value instanceof Coroutine) {
            return "thread";
        }
        return value instanceof Userdata ? "userdata" : "function";
    }
}
