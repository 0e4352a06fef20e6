package dev.aeloop.server.types.streams;

import static dev.aeloop.server.storage.pages.Pages.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import dev.aeloop.server.storage.rdb.ListpackWriter;
import dev.aeloop.server.storage.rdb.WriteStep;
import org.jspecify.annotations.Nullable;

/**
 * Writes a stream's nodes as RDB has them: the base ID as a string, and then a listpack.
 *
 * <pre>
 * listpack = live deleted count name... 0 entry...
 * entry    = flags millis sequence (value... | count (name value)...) elements
 * </pre>
 *
 * <p>IDs are relative to the base, and an entry ends with the number of its other elements.
 */
final class StreamNodeWriter implements WriteStep.Source {
    // An entry's flags.
    static final int DELETED = 1;
    static final int SAME_NAMES = 2;

    private static final int NO_TRAILER = -1;

    private final NodePages nodes;
    private final StreamEntries.NodeCursor walk;
    private final NodeScanner scanner;
    private final ListpackWriter listpack;
    private final ListpackLayout layout;
    private final Bytes view = new Bytes();

    /** The base ID of the node that has been begun, if any. */
    private @Nullable StreamId base;

    /** The number that follows the strings that the scanner has left. */
    private long trailer = NO_TRAILER;

    StreamNodeWriter(StreamEntries entries, ListpackLayout layout) {
        this.layout = layout;
        nodes = entries.nodes;
        scanner = new NodeScanner(nodes);
        listpack = new ListpackWriter(layout);
        walk = entries.fromFirstNode();
        if (entries.liveNodeCount() < entries.nodeCount()) {
            walk.next();
        }
    }

    @Override
    public boolean writeTo(WriteStep step) {
        if (base != null) {
            scanner.resume();
        }
        while (walk.node() != NONE && step.hasRoom()) {
            if (base == null) {
                beginNode(walk.node(), step);
            } else if (scanner.hasString()) {
                writeString(scanner.nextString(), step);
            } else if (trailer != NO_TRAILER) {
                listpack.add(trailer, step);
                trailer = NO_TRAILER;
            } else if (scanner.nextEntry()) {
                beginEntry(base, step);
            } else {
                listpack.end(step);
                base = null;
                nodes.markSaved(walk.node());
                walk.next();
            }
        }
        return walk.node() != NONE;
    }

    private void beginNode(int node, WriteStep step) {
        base = nodes.base(node);
        step.length(StreamId.BYTES);
        StreamRdbSource.writeRawId(base, step);
        listpack.begin(nodes.listpackBytes(node) - savedBytes(node), step);
        listpack.add(nodes.liveCount(node), step);
        listpack.add(nodes.deletedCount(node), step);
        listpack.add(scanner.open(node).nameCount(), step);
        trailer = 0;
    }

    /**
     * Returns how much smaller a node is in this layout than in the wide one, whose size it tracks.
     * They differ only for strings that are long enough to be out of line.
     */
    private long savedBytes(int node) {
        long saved = 0;
        if (layout != ListpackLayout.WIDE && nodes.hasOutOfLine(node)) {
            scanner.open(node);
            while (scanner.findString()) {
                saved += listpack.savedBytes(nodes.items.read(scanner.nextString(), view));
            }
        }
        return saved;
    }

    private void beginEntry(StreamId nodeBase, WriteStep step) {
        boolean sameNames = scanner.hasSameNames();
        listpack.add((scanner.isDeleted() ? DELETED : 0) | (sameNames ? SAME_NAMES : 0), step);
        listpack.add(scanner.millis() - nodeBase.millis(), step);
        listpack.add(scanner.sequence() - nodeBase.sequence(), step);
        if (!sameNames) {
            listpack.add(scanner.fieldCount(), step);
        }
        trailer = NodeAppender.elementCount(scanner.fieldCount(), sameNames);
    }

    private void writeString(long item, WriteStep step) {
        if (nodes.items.isInteger(item)) {
            listpack.add(nodes.items.integer(item), step);
        } else {
            listpack.add(nodes.items.read(item, view), step);
        }
    }
}
