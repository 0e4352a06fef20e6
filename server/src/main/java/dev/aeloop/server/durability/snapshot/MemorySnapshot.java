package dev.aeloop.server.durability.snapshot;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A snapshot on the heap, which can be read any number of times. */
public final class MemorySnapshot implements SnapshotSink {
    private final List<byte[]> chunks = new ArrayList<>();
    private long size;
    private @Nullable IOException failure;

    @Override
    public void write(byte[] bytes, int length) {
        chunks.add(Arrays.copyOf(bytes, length));
        size += length;
    }

    @Override
    public long pendingBytes() {
        return 0;
    }

    @Override
    public boolean isAborted() {
        return failure != null;
    }

    @Override
    public void end() {}

    @Override
    public void fail(IOException cause) {
        failure = cause;
        chunks.clear();
    }

    public long size() {
        return size;
    }

    /** Returns its bytes, or throws the failure that left it incomplete. */
    public InputStream open() throws IOException {
        if (failure != null) {
            throw new IOException("the data could not be kept: " + failure.getMessage(), failure);
        }
        return new SequenceInputStream(
                Collections.enumeration(chunks.stream().map(ByteArrayInputStream::new).toList()));
    }
}
