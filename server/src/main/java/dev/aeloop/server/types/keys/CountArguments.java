package dev.aeloop.server.types.keys;

import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Errors;

/**
 * Parses the count arguments that commands of several types share, with the same error messages.
 */
public final class CountArguments {
    private CountArguments() {}

    /** Reads the {@code count} of LPOP, SPOP, ZPOPMIN and the like, which follows the key. */
    public static long ofPop(Call call) {
        return call.longArg(2, 0, Long.MAX_VALUE, "ERR value is out of range, must be positive");
    }

    /** Reads a {@code numkeys}. */
    public static long ofKeys(Call call, int index) {
        return call.longArg(index, 1, Long.MAX_VALUE, "ERR numkeys should be greater than 0");
    }

    /** Reads the {@code [LIMIT limit]} with which SINTERCARD and ZINTERCARD end. */
    public static long ofIntersection(Call call, int index) {
        long limit = 0;
        for (int i = index; i < call.count(); i += 2) {
            if (!call.arg(i).is("limit")) {
                throw Errors.syntax();
            }
            limit = call.longArg(i + 1, 0, Long.MAX_VALUE, "ERR LIMIT can't be negative");
        }
        return limit == 0 ? Long.MAX_VALUE : limit;
    }
}
