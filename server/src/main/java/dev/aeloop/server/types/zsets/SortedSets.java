package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.packed.Packed;

/** Makes one server's sorted sets, and says how large a packed one may be. */
public final class SortedSets {
    private final Config config;
    private final SipHash hasher;
    private final PackedRanking.Scratch scratch = new PackedRanking.Scratch();

    public SortedSets(Config config, SipHash hasher) {
        this.config = config;
        this.hasher = hasher;
    }

    public SortedSet create() {
        return new SortedSet(this, new PackedRanking(new Packed(), scratch));
    }

    SortedSet fromFlat(byte[] bytes, int count) {
        return new SortedSet(this, new PackedRanking(new Packed(bytes, count), scratch));
    }

    /** Takes over a table whose words are the bits of scores. */
    SortedSet from(MemberTable scores) {
        return new SortedSet(this, new TreeRanking(scores));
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
