package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.storage.rdb.ListpackReader;
import dev.aeloop.server.storage.rdb.RdbException;
import dev.aeloop.server.storage.rdb.RdbInput;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link StreamNodeWriter} describes, and drops the deleted entries. Each node stays one
 * node whatever the settings say: splitting it would copy its names, of any size, any number of
 * times.
 */
final class StreamNodeReader {
    private final RdbInput in;
    private final StreamEntries entries;
    private long lastMillis;
    private long lastSequence;

    // The state of the node that is being read.
    private @Nullable StreamNode node;
    private long stringBytes;
    private long deletedCount;

    StreamNodeReader(RdbInput in, StreamEntries entries) {
        this.in = in;
        this.entries = entries;
    }

    void read() throws IOException {
        Bytes key = in.string();
        require(key.length() == StreamNodeWriter.ID_BYTES, "has a malformed ID");
        var base =
                new StreamId(
                        Long.reverseBytes(key.wordAt(0)),
                        Long.reverseBytes(key.wordAt(Long.BYTES)));
        var listpack = new ListpackReader(in);
        stringBytes = 0;
        deletedCount = 0;
        long declaredLive = listpack.nextInteger();
        long declaredDeleted = listpack.nextInteger();
        Request shared = newFields(listpack);
        readWords(listpack, shared, 0, 2);
        require(listpack.nextInteger() == 0, "has a malformed header");
        while (listpack.hasNext()) {
            readEntry(listpack, base, shared);
        }
        require(
                declaredLive == (node == null ? 0 : node.liveCount())
                        && declaredDeleted == deletedCount,
                "miscounts its entries");
        if (node != null) {
            entries.addFilled(node);
            node = null;
        }
    }

    private void readEntry(ListpackReader listpack, StreamId base, Request shared)
            throws RdbException {
        int capacity = listpack.remainingBytes();
        long flags = listpack.nextInteger();
        long millis = base.millis() + listpack.nextInteger();
        long sequence = base.sequence() + listpack.nextInteger();
        boolean sameNames = (flags & StreamNode.SAME_NAMES) != 0;
        Request fields = sameNames ? shared : newFields(listpack);
        readWords(listpack, fields, sameNames ? 1 : 0, sameNames ? 2 : 1);
        int elements = sameNames ? fields.count() / 2 : fields.count() + 1;
        require(
                listpack.nextInteger() - StreamNodeWriter.HEAD_ELEMENTS == elements,
                "has a malformed entry");
        if ((flags & StreamNode.DELETED) != 0) {
            deletedCount++;
            return;
        }
        var id = new StreamId(millis, sequence);
        require(id.compareTo(lastMillis, lastSequence) > 0, "has entries out of order");
        lastMillis = millis;
        lastSequence = sequence;
        if (node == null) {
            node = new StreamNode(id, shared, 0, capacity);
        }
        node.append(millis, sequence, fields, 0, sameNames);
    }

    /** Reads a number of fields, and returns views for their names and values. */
    private Request newFields(ListpackReader listpack) throws RdbException {
        long count = listpack.nextInteger();
        require(count > 0 && count <= listpack.remainingBytes() / 2, "miscounts its fields");
        var words = new Bytes[2 * (int) count];
        Arrays.setAll(words, unused -> new Bytes());
        return Request.of(words);
    }

    private void readWords(ListpackReader listpack, Request fields, int first, int step)
            throws RdbException {
        for (int i = first; i < fields.count(); i += step) {
            listpack.nextInto(fields.get(i));
            stringBytes += fields.get(i).length();
        }
        require(stringBytes <= StreamNode.MAX_BYTES, "is over 1 GB");
    }

    private void require(boolean valid, String otherwise) throws RdbException {
        if (!valid) {
            throw in.corrupt("a stream's node " + otherwise);
        }
    }
}
