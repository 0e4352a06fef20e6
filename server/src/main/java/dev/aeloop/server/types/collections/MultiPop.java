package dev.aeloop.server.types.collections;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.blocking.Timeouts;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.types.keys.CountArguments;
import java.util.function.Function;

/**
 * The arguments of LMPOP, ZMPOP and their blocking forms: {@code [timeout] numkeys key [key ...]
 * end [COUNT count]}.
 *
 * @param keysEnd the index of the word after the keys
 */
public record MultiPop<E>(int firstKey, int keysEnd, E end, long count, long timeoutMillis) {
    /** Parses the arguments; the timeout last, since Redis reports any other error first. */
    public static <E> MultiPop<E> parse(Call call, boolean waits, Function<Bytes, E> parseEnd) {
        int firstKey = waits ? 3 : 2;
        long keyCount = CountArguments.ofKeys(call, firstKey - 1);
        if (keyCount >= call.count() - firstKey) {
            throw Errors.syntax();
        }
        int keysEnd = firstKey + (int) keyCount;
        E end = parseEnd.apply(call.arg(keysEnd));
        long count = parseCount(call, keysEnd + 1);
        return new MultiPop<>(firstKey, keysEnd, end, count, waits ? Timeouts.seconds(call, 1) : 0);
    }

    private static long parseCount(Call call, int index) {
        if (index == call.count()) {
            return 1;
        }
        if (!call.arg(index).is("count")) {
            throw Errors.syntax();
        }
        long count =
                call.longArg(index + 1, 1, Long.MAX_VALUE, "ERR count should be greater than 0");
        if (index + 2 < call.count()) {
            throw Errors.syntax();
        }
        return count;
    }
}
