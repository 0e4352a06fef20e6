package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import dev.aeloop.server.storage.rdb.ListpackWriter;
import dev.aeloop.server.storage.rdb.WriteStep;
import org.jspecify.annotations.Nullable;

/**
 * Writes {@link StreamNode}s as RDB has them: the base ID as a string, and then a listpack.
 *
 * <pre>
 * listpack = live deleted count name... 0 entry...
 * entry    = flags millis sequence (value... | count (name value)...) elements
 * </pre>
 *
 * <p>IDs are relative to the base, and an entry ends with the number of its other elements.
 */
final class StreamNodeWriter implements WriteStep.Source {
    static final int ID_BYTES = 2 * Long.BYTES;

    /** The elements that begin an entry: its flags and the two parts of its ID. */
    static final int HEAD_ELEMENTS = 3;

    private static final int NO_TRAILER = -1;

    private final ListpackWriter listpack;
    private final ListpackLayout layout;
    private final Bytes view = new Bytes();
    private @Nullable StreamNode node;
    private boolean inNode;
    private int at;

    // What remains to write of the node's names or of an entry: stringCount strings, then the
    // trailer.
    private long stringCount;
    private long trailer = NO_TRAILER;

    StreamNodeWriter(@Nullable StreamNode first, ListpackLayout layout) {
        this.layout = layout;
        listpack = new ListpackWriter(layout);
        node = first;
    }

    @Override
    public boolean writeTo(WriteStep step) {
        while (node != null && step.hasRoom()) {
            if (stringCount > 0) {
                stringCount--;
                at = pointView(node.bytes(), at);
                listpack.add(view, step);
            } else if (trailer != NO_TRAILER) {
                listpack.add(trailer, step);
                trailer = NO_TRAILER;
            } else if (!inNode) {
                beginNode(node, step);
            } else if (at < node.end()) {
                beginEntry(node, step);
            } else {
                listpack.end(step);
                inNode = false;
                node = node.next;
            }
        }
        return node != null;
    }

    private void beginNode(StreamNode current, WriteStep step) {
        inNode = true;
        step.length(ID_BYTES);
        StreamRdbSource.writeRawId(current.base, step);
        long saved = layout == ListpackLayout.WIDE ? 0 : savedBytes(current);
        listpack.begin(current.listpackBytes() - saved, step);
        listpack.add(current.liveCount(), step);
        listpack.add(current.deletedCount(), step);
        stringCount = Varints.read(current.bytes(), 0);
        listpack.add(stringCount, step);
        trailer = 0;
        at = Varints.skip(current.bytes(), 0);
    }

    /**
     * Returns how much smaller a node is in this layout than in the wide one, whose size it tracks.
     */
    private long savedBytes(StreamNode current) {
        byte[] bytes = current.bytes();
        long saved = 0;
        int next = Varints.skip(bytes, 0);
        for (long names = Varints.read(bytes, 0); names > 0; names--) {
            next = pointView(bytes, next);
            saved += listpack.savedBytes(view);
        }
        while (next < current.end()) {
            int end = current.after(next);
            boolean sameNames = (bytes[next] & StreamNode.SAME_NAMES) != 0;
            next = sameNames ? current.body(next) : Varints.skip(bytes, current.body(next));
            while (next < end) {
                next = pointView(bytes, next);
                saved += listpack.savedBytes(view);
            }
        }
        return saved;
    }

    /** Points the view at a string, and returns the offset that follows it. */
    private int pointView(byte[] bytes, int string) {
        view.point(bytes, Varints.skip(bytes, string), (int) Varints.read(bytes, string));
        return view.offset() + view.length();
    }

    private void beginEntry(StreamNode current, WriteStep step) {
        byte[] bytes = current.bytes();
        int flags = bytes[at] & (StreamNode.DELETED | StreamNode.SAME_NAMES);
        listpack.add(flags, step);
        listpack.add(current.millis(at) - current.base.millis(), step);
        listpack.add(current.sequence(at) - current.base.sequence(), step);
        at = current.body(at);
        if ((flags & StreamNode.SAME_NAMES) != 0) {
            stringCount = Varints.read(bytes, 0);
            trailer = HEAD_ELEMENTS + stringCount;
        } else {
            stringCount = 2 * Varints.read(bytes, at);
            listpack.add(stringCount / 2, step);
            trailer = HEAD_ELEMENTS + 1 + stringCount;
            at = Varints.skip(bytes, at);
        }
    }
}
