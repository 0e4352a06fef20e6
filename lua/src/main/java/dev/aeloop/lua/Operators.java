package dev.aeloop.lua;

import static java.util.Objects.requireNonNull;

import dev.aeloop.lua.code.Name;
import dev.aeloop.lua.code.Op;
import dev.aeloop.lua.number.Numbers;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What each operator means for any values: coercions, metamethods and errors. */
final class Operators {
    private static final int MAX_METATABLE_CHAIN = 100;

    /** An operand's number, for a value that the source has no name for. */
    private static final int UNNAMED = -1;

    private final Lua lua;

    Operators(Lua lua) {
        this.lua = lua;
    }

    @Nullable Object index(@Nullable Object container, @Nullable Object key) {
        lua.spendOn(key);
        Object current = container;
        for (int hops = 0; hops < MAX_METATABLE_CHAIN; hops++) {
            Object value = current instanceof Table table ? table.get(key) : null;
            Object handler = value == null ? handlerOf(current, "__index", hops) : null;
            if (handler == null) {
                return value;
            }
            if (Values.isFunction(handler)) {
                return Values.first(lua.call(handler, current, key));
            }
            current = handler;
        }
        throw lua.error("loop in gettable");
    }

    void assign(@Nullable Object container, @Nullable Object key, @Nullable Object value) {
        lua.spendOn(key);
        Object current = container;
        for (int hops = 0; hops < MAX_METATABLE_CHAIN; hops++) {
            Object handler = handlerOf(current, "__newindex", hops);
            if (current instanceof Table table) {
                if (handler == null || table.get(key) != null) {
                    table.set(key, value);
                    return;
                }
                table.checkAssignable(key);
            }
            if (Values.isFunction(handler)) {
                lua.call(handler, current, key, value);
                return;
            }
            current = handler;
        }
        throw lua.error("loop in settable");
    }

    /** Only a table can be indexed without a handler. */
    private @Nullable Object handlerOf(@Nullable Object container, String event, int hops) {
        Object handler = lua.metamethod(container, event);
        if (handler == null && !(container instanceof Table)) {
            throw typeError("index", container, hops == 0 ? 0 : UNNAMED);
        }
        return handler;
    }

    @Nullable Object arithmetic(Op op, @Nullable Object left, @Nullable Object right) {
        if (left instanceof Double x && right instanceof Double y) {
            return compute(op, x, y);
        }
        return coercedArithmetic(op, left, right);
    }

    private static double compute(Op op, double x, double y) {
        return switch (op) {
            case ADD -> x + y;
            case SUBTRACT -> x - y;
            case MULTIPLY -> x * y;
            case DIVIDE -> x / y;
            case MODULO -> x - Math.floor(x / y) * y;
            case POWER -> Numbers.power(x, y);
            default -> -x;
        };
    }

    private @Nullable Object coercedArithmetic(
            Op op, @Nullable Object left, @Nullable Object right) {
        Double x = lua.toNumber(left);
        Double y = lua.toNumber(right);
        if (x != null && y != null) {
            return compute(op, x, y);
        }
        String event =
                switch (op) {
                    case ADD -> "__add";
                    case SUBTRACT -> "__sub";
                    case MULTIPLY -> "__mul";
                    case DIVIDE -> "__div";
                    case MODULO -> "__mod";
                    case POWER -> "__pow";
                    default -> "__unm";
                };
        Object handler = handlerOfEither(left, right, event);
        if (handler == null) {
            throw typeError("perform arithmetic on", x == null ? left : right, x == null ? 0 : 1);
        }
        return Values.first(lua.call(handler, left, right));
    }

    private @Nullable Object handlerOfEither(
            @Nullable Object left, @Nullable Object right, String event) {
        Object handler = lua.metamethod(left, event);
        return handler != null ? handler : lua.metamethod(right, event);
    }

    double length(@Nullable Object value) {
        if (value instanceof Table table) {
            return table.length();
        }
        if (value instanceof String text) {
            return text.length();
        }
        throw typeError("get length of", value, 0);
    }

    /**
     * Concatenates from the right, and joins each run of strings and numbers in one step. It clears
     * each operand as it uses it, because the memory limit cannot see the array.
     */
    @Nullable Object concatenate(@Nullable Object[] operands) {
        int last = operands.length - 1;
        while (last > 0) {
            int first = last + 1;
            while (first > 0 && isText(operands[first - 1])) {
                first--;
            }
            if (first < last) {
                operands[first] = join(operands, first, last);
            } else {
                first = last - 1;
                operands[first] = concatenateByHandler(operands, first);
            }
            Arrays.fill(operands, first + 1, last + 1, null);
            last = first;
        }
        return operands[0];
    }

    private static boolean isText(@Nullable Object value) {
        return value instanceof String || value instanceof Double;
    }

    private String join(@Nullable Object[] operands, int first, int last) {
        String[] parts = new String[last - first + 1];
        long length = 0;
        for (int i = 0; i < parts.length; i++) {
            parts[i] = requireNonNull(Values.toText(operands[first + i]));
            length += parts[i].length();
        }
        lua.allocateString(length);
        return parts.length == 2 ? parts[0].concat(parts[1]) : String.join("", parts);
    }

    private @Nullable Object concatenateByHandler(@Nullable Object[] operands, int left) {
        Object handler = handlerOfEither(operands[left], operands[left + 1], "__concat");
        if (handler == null) {
            int culprit = isText(operands[left]) ? left + 1 : left;
            throw typeError("concatenate", operands[culprit], culprit);
        }
        Object right = operands[left + 1];
        operands[left + 1] = null;
        return Values.first(lua.call(handler, operands[left], right));
    }

    boolean isEqual(@Nullable Object left, @Nullable Object right) {
        if (left != right && left instanceof Table && right instanceof Table) {
            Object handler = sharedHandler(left, right, "__eq");
            return handler != null && holds(handler, left, right);
        }
        lua.spendOn(left);
        return Values.rawEquals(left, right);
    }

    boolean isLess(@Nullable Object left, @Nullable Object right) {
        if (left instanceof Double x && right instanceof Double y) {
            return x < y;
        }
        if (left instanceof String x && right instanceof String y) {
            lua.spendOn(x);
            return x.compareTo(y) < 0;
        }
        Object handler = sharedHandler(left, right, "__lt");
        if (handler == null) {
            throw orderError(left, right);
        }
        return holds(handler, left, right);
    }

    boolean isAtMost(@Nullable Object left, @Nullable Object right) {
        if (left instanceof Double x && right instanceof Double y) {
            return x <= y;
        }
        if (left instanceof String x && right instanceof String y) {
            lua.spendOn(x);
            return x.compareTo(y) <= 0;
        }
        Object handler = sharedHandler(left, right, "__le");
        if (handler != null) {
            return holds(handler, left, right);
        }
        if (sharedHandler(left, right, "__lt") == null) {
            throw orderError(left, right);
        }
        return !isLess(/* left= */ right, /* right= */ left);
    }

    private @Nullable Object sharedHandler(
            @Nullable Object left, @Nullable Object right, String event) {
        Object handler = lua.metamethod(left, event);
        lua.spendOn(handler);
        boolean isShared =
                handler != null
                        && Values.typeOf(left).equals(Values.typeOf(right))
                        && Values.rawEquals(handler, lua.metamethod(right, event));
        return isShared ? handler : null;
    }

    private boolean holds(Object handler, @Nullable Object first, @Nullable Object second) {
        return Values.isTrue(Values.first(lua.call(handler, first, second)));
    }

    private LuaError orderError(@Nullable Object left, @Nullable Object right) {
        String x = Values.typeOf(left);
        String y = Values.typeOf(right);
        return lua.error(
                "attempt to compare " + (x.equals(y) ? "two " + x + " values" : x + " with " + y));
    }

    /** Returns the {@code __call} metamethod of a value that is not a function. */
    Object callHandler(@Nullable Object value, boolean isOperand) {
        Object handler = lua.metamethod(value, "__call");
        if (handler == null || !Values.isFunction(handler)) {
            throw typeError("call", value, isOperand ? 0 : UNNAMED);
        }
        return handler;
    }

    private LuaError typeError(String action, @Nullable Object value, int operand) {
        Name name = lua.top instanceof LuaFrame frame ? frame.current().nameOf(operand) : null;
        String type = "a " + Values.typeOf(value) + " value";
        boolean isNamed = name != null && !name.kind().isEmpty();
        return lua.error(
                "attempt to " + action + " " + (isNamed ? name + " (" + type + ")" : type));
    }
}
