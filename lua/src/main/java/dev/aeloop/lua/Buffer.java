package dev.aeloop.lua;

/** A string being built, which counts against the memory limit as it grows. */
public final class Buffer {
    private final Lua lua;
    private final StringBuilder text = new StringBuilder();
    private long countedBytes;

    public Buffer(Lua lua) {
        this.lua = lua;
        lua.allocate(MemoryEstimator.OBJECT_BYTES);
    }

    /** Appends the low 8 bits of a value as one byte. */
    public Buffer appendByte(int value) {
        makeRoom(1);
        text.append((char) (value & 0xff));
        return this;
    }

    public Buffer append(String more) {
        return append(more, 0, more.length());
    }

    public Buffer append(String more, int start, int end) {
        makeRoom(end - start);
        text.append(more, start, end);
        return this;
    }

    public int length() {
        return text.length();
    }

    private void makeRoom(int more) {
        long needed = (long) text.length() + more;
        if (needed > countedBytes) {
            lua.checkStringLength(needed);
            lua.allocate(needed * 2 - countedBytes);
            countedBytes = needed * 2;
        }
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
