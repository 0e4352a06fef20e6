package dev.aeloop.server.types.strings;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.storage.keyspace.Database;

/**
 * The options of SET and GETEX, as the low bits of a {@code long}. Its high half holds the index of
 * the time argument, if any, so that parsing allocates nothing.
 */
final class SetOptions {
    static final long NX = 1;
    static final long XX = 1 << 1;
    static final long GET = 1 << 2;
    static final long KEEPTTL = 1 << 3;
    static final long PERSIST = 1 << 4;
    static final long EX = 1 << 5;
    static final long PX = 1 << 6;
    static final long EXAT = 1 << 7;
    static final long PXAT = 1 << 8;

    static final long TIMES = EX | PX | EXAT | PXAT;
    static final long OF_SET = NX | XX | GET | KEEPTTL | TIMES;
    static final long OF_GETEX = PERSIST | TIMES;

    /** In the order of their bits. */
    private static final String[] WORDS = {
        "nx", "xx", "get", "keepttl", "persist", "ex", "px", "exat", "pxat"
    };

    private SetOptions() {}

    static long parse(Call call, int from, long allowed) {
        long options = 0;
        int timeIndex = 0;
        int next = from;
        while (next < call.count()) {
            long option = named(call.arg(next++)) & allowed;
            options |= option;
            if (has(option, TIMES)) {
                timeIndex = next++;
            }
            boolean clash =
                    Long.bitCount(options & (NX | XX)) > 1
                            || Long.bitCount(options & (KEEPTTL | PERSIST | TIMES)) > 1;
            if (option == 0 || clash || next > call.count()) {
                throw Errors.syntax();
            }
        }
        return timeAt(timeIndex, options);
    }

    static long timeAt(int index, long options) {
        return options | ((long) index << Integer.SIZE);
    }

    static boolean has(long options, long any) {
        return (options & any) != 0;
    }

    /** Returns the expire time that the options ask for, as {@link Database#setString} takes it. */
    static long expireAt(Call call, long options) {
        if (!has(options, TIMES)) {
            return has(options, KEEPTTL) ? Database.KEEP_TTL : Database.NEVER;
        }
        long time = call.longArg((int) (options >>> Integer.SIZE));
        long unitMillis = has(options, EX | EXAT) ? 1000 : 1;
        long base = has(options, EX | PX) ? call.nowMillis() : 0;
        if (time <= 0 || time > (Long.MAX_VALUE - base) / unitMillis) {
            throw Errors.expireTime(call.command());
        }
        return base + time * unitMillis;
    }

    private static long named(Bytes word) {
        for (int bit = 0; bit < WORDS.length; bit++) {
            if (word.is(WORDS[bit])) {
                return 1L << bit;
            }
        }
        return 0;
    }
}
