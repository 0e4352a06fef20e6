package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.rdb.ListpackReader;
import dev.aeloop.server.storage.rdb.RdbException;
import dev.aeloop.server.storage.rdb.RdbInput;
import java.io.IOException;

/**
 * Reads what {@link StreamNodeWriter} describes, and drops the deleted entries. Each node stays one
 * node whatever the settings say: splitting it would copy its names, of any size, any number of
 * times. A failure leaves the stream unusable.
 */
final class StreamNodeReader {
    private final RdbInput in;
    private final StreamEntries entries;
    private final NodePages nodes;
    private final NodeAppender appender;
    private StreamId lastId = StreamId.MIN;

    // The state of the node that is being read.
    private int node;
    private int nameCount;
    private long stringBytes;
    private long deletedCount;

    StreamNodeReader(RdbInput in, StreamEntries entries) {
        this.in = in;
        this.entries = entries;
        nodes = entries.nodes;
        appender = new NodeAppender(nodes);
    }

    void read() throws IOException {
        Bytes key = in.string();
        require(key.length() == StreamId.BYTES, "has a malformed ID");
        var base =
                new StreamId(
                        Long.reverseBytes(key.wordAt(0)),
                        Long.reverseBytes(key.wordAt(Long.BYTES)));
        var listpack = new ListpackReader(in);
        stringBytes = 0;
        deletedCount = 0;
        long declaredLive = listpack.nextInteger();
        long declaredDeleted = listpack.nextInteger();
        nameCount = fieldCount(listpack);
        // Far too large, so that shrinking it moves it to a block that fits exactly.
        int expectedBytes = 2 * Math.min(listpack.remainingBytes(), nodes.maxLength()) + 256;
        node = appender.beginNode(nameCount, expectedBytes, entries.nodeCount() == 0);
        readStrings(listpack, nameCount, true);
        appender.endNames();
        require(listpack.nextInteger() == 0, "has a malformed header");
        while (listpack.hasNext()) {
            readEntry(listpack, base);
        }
        require(
                declaredLive == nodes.liveCount(node) && declaredDeleted == deletedCount,
                "miscounts its entries");
        if (declaredLive == 0) {
            entries.free(node);
        } else {
            nodes.shrink(node);
            entries.add(node);
        }
    }

    private void readEntry(ListpackReader listpack, StreamId base) throws RdbException {
        long flags = listpack.nextInteger();
        long millis = base.millis() + listpack.nextInteger();
        long sequence = base.sequence() + listpack.nextInteger();
        boolean sameNames = (flags & StreamNodeWriter.SAME_NAMES) != 0;
        boolean isLive = (flags & StreamNodeWriter.DELETED) == 0;
        int fieldCount = sameNames ? nameCount : fieldCount(listpack);
        if (isLive) {
            require(lastId.compareTo(millis, sequence) < 0, "has entries out of order");
            lastId = new StreamId(millis, sequence);
            if (appender.liveCount() == 0) {
                appender.setBase(millis, sequence);
            }
            appender.beginEntry(millis, sequence, fieldCount, sameNames);
        }
        readStrings(listpack, sameNames ? fieldCount : 2 * fieldCount, isLive);
        require(
                listpack.nextInteger() == NodeAppender.elementCount(fieldCount, sameNames),
                "has a malformed entry");
        if (isLive) {
            appender.endEntry();
        } else {
            deletedCount++;
        }
    }

    private int fieldCount(ListpackReader listpack) throws RdbException {
        long count = listpack.nextInteger();
        require(count > 0 && count <= listpack.remainingBytes() / 2, "miscounts its fields");
        return (int) count;
    }

    private void readStrings(ListpackReader listpack, int count, boolean keep) throws RdbException {
        for (int i = 0; i < count; i++) {
            Bytes string = listpack.next();
            stringBytes += string.length();
            require(stringBytes <= NodePages.MAX_BYTES, "is over 1 GB");
            if (keep) {
                appender.add(string);
            }
        }
    }

    private void require(boolean valid, String otherwise) throws RdbException {
        if (!valid) {
            throw in.corrupt("a stream's node " + otherwise);
        }
    }
}
