package dev.aeloop.server.types.streams;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.pages.Pages;

/** A view of one reader in a {@link ConsumerGroup}. Its times are Unix times. */
final class StreamConsumer {
    /** The {@link #activeMillis} of one that has never been given an entry to acknowledge. */
    static final long NEVER = -1;

    private static final int SEEN_MILLIS = NameTree.PAYLOAD;
    private static final int ACTIVE_MILLIS = SEEN_MILLIS + Long.BYTES;
    private static final int PENDING = ACTIVE_MILLIS + Long.BYTES;
    static final int NAME = PENDING + IdTree.ANCHOR_BYTES;

    final int page;

    /** The IDs of its own pending entries. Only the group changes them. */
    final IdTree pending;

    private final Pages pages;

    StreamConsumer(Pages pages, int page) {
        this.pages = pages;
        this.page = page;
        pending = new IdTree(pages, page, PENDING, 0);
    }

    /** Returns its name, which may be lazy. */
    Bytes name() {
        return new Items(pages).read(pages.read(page) + NAME, new Bytes());
    }

    /** Returns when it last tried to read or claim. */
    long seenMillis() {
        return pages.memory().getLong(pages.read(page) + SEEN_MILLIS);
    }

    /** Sets its seen time, which is neither reported nor propagated. */
    void setSeenMillis(long millis) {
        pages.memory().putLong(pages.editQuietly(page) + SEEN_MILLIS, millis);
    }

    /** Returns when it last read or claimed an entry successfully. */
    long activeMillis() {
        return pages.memory().getLong(pages.read(page) + ACTIVE_MILLIS);
    }

    void setActiveMillis(long millis) {
        pages.memory().putLong(pages.edit(page) + ACTIVE_MILLIS, millis);
    }
}
