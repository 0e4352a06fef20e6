package dev.aeloop.server.storage.keyspace;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.pages.Pages;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Value} while it is in use, and the link between its pages and its key's entry. It is
 * <i>detached</i> while it has no key, and <i>gone</i> once its key was deleted or overwritten.
 */
final class OpenValue implements Pages.Host {
    final Pages pages;
    final Value value;

    /** Whether a command that fails must delete the key again. */
    boolean isNewKey;

    private final Values values;

    /** Null unless it is stored. */
    private @Nullable KeyTable table;

    private int ref;
    private int hash;
    private boolean isDetached;
    private boolean isEditable;

    /** Its share of the table's count of bytes. */
    private long countedBytes;

    /** The pages' count of edits when a change was last reported. */
    private int reportedEdits;

    /** The table whose removed entry still holds the inline root, or else null. */
    private @Nullable KeyTable removedFrom;

    OpenValue(Values values, Pages pages, Value value) {
        this.values = values;
        this.pages = pages;
        this.value = value;
    }

    void create() {
        pages.create();
        isDetached = true;
        value.load();
    }

    void open(KeyTable keys, int entryRef, int keyHash) {
        table = keys;
        ref = entryRef;
        hash = keyHash;
        reportedEdits = 0;
        EntryReader.pointAtValue(keys.address(ref), pages, this);
        value.load();
    }

    /** Returns the address of its entry, or 0 unless it is stored. */
    long entry() {
        return table == null ? 0 : table.address(ref);
    }

    /** Tells whether it needs an entry's block to stay where it is. */
    boolean holdsEntry() {
        return table != null || removedFrom != null;
    }

    void allowEdits() {
        if (!isEditable) {
            isEditable = true;
            countedBytes = pages.pageBytes();
            pages.allowEdits();
        }
    }

    /** Stores this detached value as {@link KeyTable#putString} does, and leaves it editable. */
    int store(KeyTable keys, int oldRef, Bytes key, int keyHash, long expireAt) {
        if (!isDetached) {
            throw new IllegalStateException("a value is stored under two keys");
        }
        int newRef;
        if (pages.fitsInline()) {
            long root = pages.read(Pages.ROOT);
            int length = pages.length(Pages.ROOT);
            newRef = keys.putInlineRoot(oldRef, key, value.type(), root, length, expireAt);
            pages.release();
        } else {
            pages.trimRoot();
            newRef = keys.putRootPage(oldRef, key, value.type(), pages, expireAt);
        }
        isDetached = false;
        open(keys, newRef, keyHash);
        values.entryChanged(this);
        allowEdits();
        return newRef;
    }

    @Override
    public long resizeInline(int length) {
        KeyTable keys = requireNonNull(table);
        setRef(keys.resizeInlineRoot(ref, hash, length));
        return keys.valueAddress(ref);
    }

    @Override
    public void holdRoot(int root) {
        setRef(requireNonNull(table).setRootPage(ref, hash, root));
    }

    /** Called when its entry has moved. */
    void moved(int newRef) {
        setRef(newRef);
        pages.inlineMoved(requireNonNull(table).valueAddress(ref));
    }

    /** Brings the table's count of bytes up to date. */
    void recount() {
        if (isEditable && table != null) {
            long bytes = pages.pageBytes();
            table.valuePageBytes += bytes - countedBytes;
            countedBytes = bytes;
        }
    }

    void markReported() {
        reportedEdits = pages.editCount();
        isNewKey = false;
    }

    boolean hasUnreportedEdits() {
        return table != null && pages.editCount() != reportedEdits;
    }

    /** Returns its key. It must be stored. */
    Bytes key() {
        return requireNonNull(table).key(ref);
    }

    /** Removes its entry. It can still be read until it is closed. */
    void remove() {
        KeyTable keys = requireNonNull(table);
        recount();
        long entry = keys.unlink(ref, hash);
        if (pages.rootPage() == Pages.NONE) {
            pages.pointAtInline(keys.valueAddress(ref), pages.length(Pages.ROOT), null);
            removedFrom = keys;
            table = null;
        } else {
            keys.slabs.free(entry);
            markGone();
        }
    }

    /** Called when its entry holds another value. It can still be read, unless it was inline. */
    void markGone() {
        pages.pointAt(pages.rootPage(), null);
        table = null;
    }

    void close() {
        if (isDetached) {
            pages.release();
        } else if (removedFrom != null) {
            removedFrom.slabs.free(removedFrom.address(ref));
            removedFrom = null;
        } else if (isEditable && table != null) {
            if (pages.fitsInline()) {
                moveRootIn(table);
            }
            recount();
        }
        pages.close();
        table = null;
        isDetached = false;
        isEditable = false;
        isNewKey = false;
    }

    private void setRef(int newRef) {
        ref = newRef;
        values.entryChanged(this);
    }

    private void moveRootIn(KeyTable keys) {
        int length = pages.length(Pages.ROOT);
        try {
            ref = keys.resizeInlineRoot(ref, hash, length);
        } catch (OutOfMemoryError e) {
            return; // It stays in its page, which works just as well.
        }
        pages.memory().move(pages.read(Pages.ROOT), keys.valueAddress(ref), length);
        pages.release();
    }
}
