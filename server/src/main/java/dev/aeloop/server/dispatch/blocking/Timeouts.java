package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;

/** Reads the time-out of a blocking command, and returns it in milliseconds. */
public final class Timeouts {
    private Timeouts() {}

    public static long seconds(Call call, int index) {
        double seconds = Doubles.parse(call.requiredArg(index));
        if (Double.isNaN(seconds)) {
            throw new CommandException("ERR timeout is not a float or out of range");
        }
        return check(call, (long) Math.ceil(seconds * 1000));
    }

    public static long millis(Call call, int index) {
        return check(
                call,
                call.longArg(
                        index,
                        Long.MIN_VALUE,
                        Long.MAX_VALUE,
                        "ERR timeout is not an integer or out of range"));
    }

    private static long check(Call call, long millis) {
        if (millis < 0) {
            throw new CommandException("ERR timeout is negative");
        }
        if (millis > Long.MAX_VALUE - call.nowMillis()) {
            throw new CommandException("ERR timeout is out of range");
        }
        return millis;
    }
}
