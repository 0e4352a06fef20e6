package dev.aeloop.server.storage.packed;

import dev.aeloop.server.base.bytes.Bytes;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A sequence of byte strings in one array, used where Redis uses a listpack. Each has its length
 * before and after it, so the sequence can be walked both ways, and an edit never touches a
 * neighbour.
 *
 * <p>An item is named by its position, which is 0 for the first and {@link #end} after the last:
 *
 * <pre>{@code
 * for (int at = 0; at < packed.end(); at = packed.next(at)) {
 *     reply.bulk(packed.read(at, view));
 * }
 * }</pre>
 *
 * <p>After an edit, positions up to the edited one stay valid, but no view does. So a view of this
 * sequence must not be stored into it. An edit that runs out of heap changes nothing.
 */
public final class PackedStrings {
    public static final int NOT_FOUND = -1;

    private static final int MAX_BYTES = 1 << 30;
    private static final int MIN_SHRINK_BYTES = 256;

    /**
     * A length below this takes one byte. A longer one takes this byte and an int, with the int
     * next to the item.
     */
    private static final int LONG_MARK = 0xff;

    private static final int LONG_LENGTH_BYTES = 1 + Integer.BYTES;
    private static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final byte[] NONE = {};

    // The items fill usedBytes from start. Room on both sides makes both ends cheap to edit.
    private byte[] array;
    private int start;
    private int usedBytes;
    private int count;

    public PackedStrings() {
        array = NONE;
    }

    public PackedStrings(int capacityBytes) {
        array = new byte[capacityBytes];
    }

    /** Creates a sequence of {@code count} items that owns an array of their {@link #bytes}. */
    public PackedStrings(byte[] bytes, int count) {
        array = bytes;
        usedBytes = bytes.length;
        this.count = count;
    }

    /** Returns the bytes that an item of this length takes. */
    public static int packedSize(int length) {
        return length + (length < LONG_MARK ? 2 : 2 * LONG_LENGTH_BYTES);
    }

    public int count() {
        return count;
    }

    /** Returns the position after the last item, which is also the number of bytes in use. */
    public int end() {
        return usedBytes;
    }

    /** Returns a view of all the items as they are packed. */
    public Bytes bytes() {
        return new Bytes().point(array, start, usedBytes);
    }

    public int capacityBytes() {
        return array.length;
    }

    /**
     * Tells whether the sequence stays under 1 GB with {@code bytes} more, whatever the settings
     * allow.
     */
    public boolean hasRoomFor(long bytes) {
        return usedBytes + bytes < MAX_BYTES;
    }

    public int next(int position) {
        return position + packedSize(length(position));
    }

    /** Returns the position of the previous item. {@code position} must not be 0. */
    public int previous(int position) {
        int after = start + position;
        int length = array[after - 1] & 0xff;
        return position
                - packedSize(length < LONG_MARK ? length : intAt(after - LONG_LENGTH_BYTES));
    }

    /** Returns the position of item {@code index}, or the end for {@link #count}. */
    public int seek(int index) {
        if (index <= count / 2) {
            return skip(0, index);
        }
        int position = usedBytes;
        for (int i = count; i > index; i--) {
            position = previous(position);
        }
        return position;
    }

    public int length(int position) {
        int length = array[start + position] & 0xff;
        return length < LONG_MARK ? length : intAt(start + position + 1);
    }

    /** Points {@code view} at an item, and returns it. */
    public Bytes read(int position, Bytes view) {
        int length = length(position);
        return view.point(array, contentOffset(position, length), length);
    }

    public boolean matches(int position, Bytes item) {
        int length = item.length();
        if (length(position) != length) {
            return false;
        }
        int from = contentOffset(position, length);
        // Names tend to share a prefix, so the last byte tells most of them apart.
        return length == 0
                || (array[from + length - 1] == item.at(length - 1)
                        && Arrays.equals(
                                array,
                                from,
                                from + length,
                                item.array(),
                                item.offset(),
                                item.offset() + length));
    }

    /**
     * Returns the position of the first equal item, or {@link #NOT_FOUND}.
     *
     * @param stride 1 to look at every item, 2 to look at the first of each pair
     */
    public int find(Bytes item, int stride) {
        int position = 0;
        while (position < usedBytes) {
            if (matches(position, item)) {
                return position;
            }
            position = skip(position, stride);
        }
        return NOT_FOUND;
    }

    public void append(Bytes item) {
        insert(usedBytes, item);
    }

    /** Appends the items of another sequence, from one of its positions on. */
    public void appendFrom(PackedStrings other, int position) {
        int bytes = other.usedBytes - position;
        int end = usedBytes;
        open(end, bytes);
        System.arraycopy(other.array, other.start + position, array, start + end, bytes);
        for (int at = end; at < usedBytes; at = next(at)) {
            count++;
        }
    }

    /** Puts {@code item} at {@code position}, before what was there. */
    public void insert(int position, Bytes item) {
        open(position, packedSize(item.length()));
        write(position, item);
        count++;
    }

    /** Inserts both or, if the heap is full, neither. */
    public void insert(int position, Bytes first, Bytes second) {
        int firstBytes = packedSize(first.length());
        open(position, firstBytes + packedSize(second.length()));
        write(position, first);
        write(position + firstBytes, second);
        count += 2;
    }

    public void replace(int position, Bytes item) {
        int growth = packedSize(item.length()) - packedSize(length(position));
        if (growth > 0) {
            open(position, growth);
        } else if (growth < 0) {
            close(position, -growth);
        }
        write(position, item);
    }

    /** Removes {@code items} from {@code position} on, and gives back memory if most is unused. */
    public void remove(int position, int items) {
        int after = skip(position, items);
        int bytes = after - position;
        if (array.length >= MIN_SHRINK_BYTES && usedBytes - bytes < array.length / 4) {
            var smaller = new byte[(usedBytes - bytes) * 2];
            System.arraycopy(array, start, smaller, 0, position);
            System.arraycopy(array, start + after, smaller, position, usedBytes - after);
            array = smaller;
            start = 0;
            usedBytes -= bytes;
        } else {
            close(position, bytes);
        }
        count -= items;
    }

    /** Removes {@code items} from {@code position} on, and keeps the memory for reuse. */
    public void discard(int position, int items) {
        close(position, skip(position, items) - position);
        count -= items;
    }

    /** Returns the same items, with no room to spare. */
    public PackedStrings copy() {
        return new PackedStrings(Arrays.copyOfRange(array, start, start + usedBytes), count);
    }

    private int skip(int position, int items) {
        int after = position;
        for (int i = 0; i < items; i++) {
            after = next(after);
        }
        return after;
    }

    private int intAt(int offset) {
        return (int) INTS.get(array, offset);
    }

    private int contentOffset(int position, int length) {
        return start + position + (length < LONG_MARK ? 1 : LONG_LENGTH_BYTES);
    }

    private void write(int position, Bytes item) {
        int length = item.length();
        int from = contentOffset(position, length);
        System.arraycopy(item.array(), item.offset(), array, from, length);
        if (length < LONG_MARK) {
            array[from - 1] = (byte) length;
            array[from + length] = (byte) length;
        } else {
            array[from - LONG_LENGTH_BYTES] = (byte) LONG_MARK;
            INTS.set(array, from - Integer.BYTES, length);
            INTS.set(array, from + length, length);
            array[from + length + Integer.BYTES] = (byte) LONG_MARK;
        }
    }

    /** Makes a gap, by moving the shorter side if there is room beyond it. */
    private void open(int position, int bytes) {
        int afterBytes = usedBytes - position;
        boolean nearFront = position < afterBytes;
        if (nearFront && bytes <= start) {
            move(start, start - bytes, position);
            start -= bytes;
        } else if ((position > 0 || !nearFront) && bytes <= array.length - start - usedBytes) {
            move(start + position, start + position + bytes, afterBytes);
        } else {
            rearrange(position, bytes);
        }
        usedBytes += bytes;
    }

    /** Makes a gap, and leaves the spare room at the end that is being added to. */
    private void rearrange(int position, int bytes) {
        int neededBytes = usedBytes + bytes;
        byte[] target = array;
        if (array.length - neededBytes < usedBytes / 8) {
            // Rounded up, since the JVM pads an array to a multiple of 8 bytes anyway.
            target = new byte[(neededBytes + usedBytes / 2 + 7) & -8];
        }
        int newStart = position == 0 && usedBytes > 0 ? target.length - neededBytes : 0;
        System.arraycopy(array, start, target, newStart, position);
        System.arraycopy(
                array, start + position, target, newStart + position + bytes, usedBytes - position);
        array = target;
        start = newStart;
    }

    private void close(int position, int bytes) {
        int afterBytes = usedBytes - position - bytes;
        if (bytes == usedBytes) {
            start = 0;
        } else if (position < afterBytes) {
            move(start, start + bytes, position);
            start += bytes;
        } else {
            move(start + position + bytes, start + position, afterBytes);
        }
        usedBytes -= bytes;
    }

    private void move(int from, int to, int bytes) {
        if (bytes > 0) {
            System.arraycopy(array, from, array, to, bytes);
        }
    }
}
