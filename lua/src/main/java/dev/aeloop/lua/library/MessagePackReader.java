package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Reads MessagePack values. Like Redis, it knows neither the binary nor the extension formats. */
final class MessagePackReader {
    private static final int MAX_DEPTH = 1_000;

    private final Args args;
    private final Lua lua;
    private final String data;
    private int position;
    private int depth;

    MessagePackReader(Args args, String data, int position) {
        this.args = args;
        this.lua = args.lua();
        this.data = data;
        this.position = position;
    }

    boolean atEnd() {
        return position == data.length();
    }

    int position() {
        return position;
    }

    @Nullable Object read() {
        lua.spend(1);
        int tag = data.charAt(take(1));
        if ((byte) tag >= MessagePack.MIN_FIX_INT) {
            return (double) (byte) tag;
        } else if (tag < MessagePack.FIX_ARRAY) {
            return readMap(tag - MessagePack.FIX_MAP);
        } else if (tag < MessagePack.FIX_STRING) {
            return readArray(tag - MessagePack.FIX_ARRAY);
        } else if (tag < MessagePack.NIL) {
            return readString(tag - MessagePack.FIX_STRING);
        } else if (tag >= MessagePack.MAP_16) {
            return readMap(readUnsigned(Short.BYTES << (tag - MessagePack.MAP_16)));
        } else if (tag >= MessagePack.ARRAY_16) {
            return readArray(readUnsigned(Short.BYTES << (tag - MessagePack.ARRAY_16)));
        } else if (tag >= MessagePack.STRING_8) {
            return readString(readUnsigned(1 << (tag - MessagePack.STRING_8)));
        }
        return readScalar(tag);
    }

    private @Nullable Object readScalar(int tag) {
        return switch (tag) {
            case MessagePack.NIL -> null;
            case MessagePack.FALSE -> false;
            case MessagePack.TRUE -> true;
            case MessagePack.FLOAT_32 ->
                    (double) Float.intBitsToFloat((int) readUnsigned(Float.BYTES));
            case MessagePack.FLOAT_64 -> Double.longBitsToDouble(readUnsigned(Double.BYTES));
            // As in Redis, an unsigned integer from 2^63 up comes out negative.
            case MessagePack.UINT_8,
                    MessagePack.UINT_8 + 1,
                    MessagePack.UINT_8 + 2,
                    MessagePack.UINT_8 + 3 ->
                    (double) readUnsigned(1 << (tag - MessagePack.UINT_8));
            case MessagePack.INT_8,
                    MessagePack.INT_8 + 1,
                    MessagePack.INT_8 + 2,
                    MessagePack.INT_8 + 3 ->
                    (double) readSigned(1 << (tag - MessagePack.INT_8));
            default -> throw args.error("Bad data format in input.");
        };
    }

    private String readString(long length) {
        int start = take(length);
        lua.allocateString(length);
        return data.substring(start, position);
    }

    /** The table grows with what is read, so a false count takes no memory. */
    private Table readArray(long count) {
        Table array = descend();
        for (int i = 1; i <= count; i++) {
            array.set(i, read());
        }
        depth--;
        return array;
    }

    private Table readMap(long count) {
        Table map = descend();
        for (int i = 1; i <= count; i++) {
            map.set(read(), read());
        }
        depth--;
        return map;
    }

    private Table descend() {
        if (++depth > MAX_DEPTH) {
            throw args.error("stack overflow (more than " + MAX_DEPTH + " nested arrays and maps)");
        }
        return new Table(lua);
    }

    private long readSigned(int size) {
        return Binary.signed(readUnsigned(size), size);
    }

    private long readUnsigned(int size) {
        return Binary.read(data, take(size), size, ByteOrder.BIG_ENDIAN);
    }

    /** Skips some bytes, and returns where they start. */
    private int take(long size) {
        if (size > data.length() - position) {
            throw args.error("Missing bytes in input.");
        }
        int start = position;
        position += (int) size;
        return start;
    }
}
