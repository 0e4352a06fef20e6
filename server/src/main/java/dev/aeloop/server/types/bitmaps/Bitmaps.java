package dev.aeloop.server.types.bitmaps;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Type;

/** What the bit commands share: parsing an offset, and growing a string to reach it. */
final class Bitmaps {
    static final KeyEvent SETBIT = new KeyEvent(KeyEvent.Kind.STRING, "setbit");

    private Bitmaps() {}

    /** Parses an offset in units of {@code unitBits}, and returns it in bits. */
    static long offset(Call call, Bytes word, int unitBits, Config config) {
        // A field that begins in the last byte may take 8 more.
        long maxBytes =
                Math.min(
                        call.limitUnlessReplaying(config.get(Settings.PROTO_MAX_BULK_LEN)),
                        StringValue.MAX_BYTES - Long.BYTES);
        long units = Integers.isLong(word) ? Integers.parse(word) : -1;
        if (units < 0 || units > (maxBytes * Byte.SIZE - 1) / unitBits) {
            throw new CommandException("ERR bit offset is not an integer or out of range");
        }
        return units * unitBits;
    }

    /** Opens a string for editing, and creates it if it is missing. */
    static StringValue open(Call call) {
        return call.db().editOrCreate(call.arg(1), Type.STRING, StringValue.class);
    }

    /** Pads a string to hold {@code bitCount} bits. */
    static void growTo(StringValue string, long bitCount) {
        string.growTo((int) Arithmetic.ceilDiv(bitCount, Byte.SIZE));
    }
}
