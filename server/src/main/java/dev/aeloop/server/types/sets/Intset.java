package dev.aeloop.server.types.sets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.keyspace.InlineValue;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The intset encoding: integers in ascending order, all as wide as the widest that it has held. An
 * id is an index plus one.
 */
final class Intset implements Members {
    /**
     * The most members that are sure to fit in one array, whether as an intset or packed as text.
     */
    static final int MAX_SIZE = 1 << 25;

    private static final VarHandle WORDS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    /**
     * The offset of the first integer. The bytes before it hold one member's digits, so that
     * reading makes no garbage. They also let any integer be read as the high bytes of an 8-byte
     * word.
     */
    private static final int START = Integers.MAX_BYTES;

    private static final int OWN_BYTES = 40;
    private static final int MIN_SHRINK_BYTES = 256;
    private static final byte[] EMPTY = {};

    private byte[] array = EMPTY;
    private int width = 1;
    private int size;

    Intset() {}

    /** Restores an intset from the bytes of {@link #toInline}. */
    Intset(byte[] bytes, int size) {
        array = new byte[START + bytes.length];
        System.arraycopy(bytes, 0, array, START, bytes.length);
        width = bytes.length / size;
        this.size = size;
    }

    @Nullable InlineValue toInline(InlineValue.Factory factory) {
        return size == 0
                ? null
                : new InlineValue(new Bytes().point(array, START, size * width), size, factory);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long memoryBytes() {
        return (long) OWN_BYTES + array.length;
    }

    /** Returns the length of the longest member's text. */
    int longestBytes() {
        return size == 0 ? 0 : Math.max(Integers.length(get(0)), Integers.length(get(size - 1)));
    }

    @Override
    public int find(Bytes member) {
        if (!Integers.isLong(member)) {
            return NONE;
        }
        long value = Integers.parse(member);
        int index = countBelow(value);
        return index < size && get(index) == value ? index + 1 : NONE;
    }

    @Override
    public int next(int id) {
        return id < size ? id + 1 : NONE;
    }

    @Override
    public Bytes member(int id, Bytes view) {
        return view.point(array, 0, Integers.write(get(id - 1), array, 0));
    }

    @Override
    public int random(RandomGenerator random) {
        return random.nextInt(size) + 1;
    }

    /** Adds a member, which must be an integer in canonical form. */
    @Override
    public int add(Bytes member) {
        long value = Integers.parse(member);
        int newWidth = Math.max(width, widthOf(value));
        if (newWidth > width || offsetOf(size + 1) > array.length) {
            resize(size + 1 + size / 2, newWidth);
        }
        int index = countBelow(value);
        System.arraycopy(
                array, offsetOf(index), array, offsetOf(index + 1), (size - index) * width);
        write(array, offsetOf(index), width, value);
        size++;
        return index + 1;
    }

    @Override
    public void remove(int id) {
        if (array.length >= MIN_SHRINK_BYTES && offsetOf(size) < array.length / 4) {
            resize(size * 2, width);
        }
        System.arraycopy(array, offsetOf(id), array, offsetOf(id - 1), (size - id) * width);
        size--;
    }

    @Override
    public Intset copy() {
        var copy = new Intset();
        copy.array = Arrays.copyOf(array, offsetOf(size));
        copy.width = width;
        copy.size = size;
        return copy;
    }

    private long get(int index) {
        long word = (long) WORDS.get(array, offsetOf(index + 1) - Long.BYTES);
        return word >> (Long.SIZE - width * Byte.SIZE);
    }

    private int countBelow(long value) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (get(middle) < value) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private int offsetOf(int index) {
        return START + index * width;
    }

    private void resize(int capacity, int newWidth) {
        // Rounded up, since the JVM pads an array to a multiple of 8 bytes anyway.
        byte[] resized = new byte[(START + capacity * newWidth + 7) & -8];
        for (int i = 0; i < size; i++) {
            write(resized, START + i * newWidth, newWidth, get(i));
        }
        array = resized;
        width = newWidth;
    }

    private static void write(byte[] into, int offset, int width, long value) {
        for (int i = 0; i < width; i++) {
            into[offset + i] = (byte) (value >> (i * Byte.SIZE));
        }
    }

    private static int widthOf(long value) {
        int bitsBesidesSign = Long.SIZE - Long.numberOfLeadingZeros(value < 0 ? ~value : value);
        return bitsBesidesSign / Byte.SIZE + 1;
    }
}
