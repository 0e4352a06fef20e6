package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.packed.PackedStrings;

/** Creates one server's sorted sets, and applies the {@code zset-max-listpack-*} limits. */
public final class ZsetFactory {
    private final Config config;
    private final SipHash hasher;
    private final PackedZset.Scratch scratch = new PackedZset.Scratch();

    public ZsetFactory(Config config, SipHash hasher) {
        this.config = config;
        this.hasher = hasher;
    }

    public ZsetValue create() {
        return new ZsetValue(this, new PackedZset(new PackedStrings(), scratch));
    }

    ZsetValue fromInline(byte[] bytes, int count) {
        return new ZsetValue(this, new PackedZset(new PackedStrings(bytes, count), scratch));
    }

    /** Wraps a table of members and their scores' raw bits, and takes ownership of it. */
    ZsetValue from(MemberTable scores) {
        return new ZsetValue(this, new TreeZset(scores));
    }

    MemberTable newTable() {
        return new MemberTable(hasher);
    }

    boolean packs(int size) {
        return size <= config.get(Settings.ZSET_MAX_LISTPACK_ENTRIES);
    }

    boolean packs(Bytes member) {
        return member.length() <= config.get(Settings.ZSET_MAX_LISTPACK_VALUE);
    }
}
