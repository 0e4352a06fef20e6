package dev.aeloop.server.base.resp;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** A command's name and arguments. A parser reuses one, so {@link #copy} it to keep it. */
public final class Request {
    private static final int FIRST_CAPACITY = 8;
    private static final int MAX_KEPT_CAPACITY = 256;

    /** Where the request ends in the parser's input. */
    int end;

    private Bytes[] words;
    private int count;

    /** Creates an empty request. */
    public Request() {
        this(new Bytes[0]);
    }

    private Request(Bytes[] words) {
        this.words = words;
        count = words.length;
    }

    public static Request of(List<Bytes> words) {
        return new Request(words.toArray(new Bytes[0]));
    }

    /** Returns a request that uses the array without copying it. */
    public static Request of(Bytes[] words) {
        return new Request(words);
    }

    /** Counts the words, the name included. */
    public int count() {
        return count;
    }

    /** Returns a word. Number 0 is the command's name. */
    public Bytes get(int index) {
        return words[Objects.checkIndex(index, count)];
    }

    /** Returns the words from an index on. */
    public List<Bytes> from(int index) {
        return Arrays.asList(words).subList(index, count);
    }

    /** Returns the offset in the parser's input at which the next request begins. */
    public int end() {
        return end;
    }

    public Request copy() {
        Bytes[] copies = new Bytes[count];
        Arrays.setAll(copies, i -> words[i].copy());
        return new Request(copies);
    }

    /**
     * Makes this request equal to {@code other}, whose bytes have been copied to {@code array} with
     * their offsets moved by {@code shift}.
     */
    public void pointAtCopy(Request other, byte[] array, int shift) {
        clear();
        for (int i = 0; i < other.count; i++) {
            add(array, other.words[i].offset() + shift, other.words[i].length());
        }
    }

    void clear() {
        count = 0;
    }

    void add(byte[] array, int offset, int length) {
        if (count == words.length) {
            grow();
        }
        words[count++].point(array, offset, length);
    }

    private void grow() {
        Bytes[] more = Arrays.copyOf(words, Math.max(count * 2, FIRST_CAPACITY));
        for (int i = count; i < more.length; i++) {
            more[i] = new Bytes();
        }
        words = more;
    }

    boolean isOversized() {
        return words.length > MAX_KEPT_CAPACITY;
    }

    /** Drops the references to the input, and the array that a very long request needed. */
    void release() {
        count = 0;
        if (isOversized()) {
            words = new Bytes[0];
        }
        for (Bytes word : words) {
            word.clear();
        }
    }
}
