package dev.aeloop.server.types.sets;

import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;

/** How far a server's sets keep their small forms, and the hasher for those that do not. */
record SetLimits(Config config, SipHash hasher) {
    long maxIntegers() {
        return Math.min(config.get(Settings.SET_MAX_INTSET_ENTRIES), Intset.MAX_SIZE);
    }

    long maxPackedMembers() {
        return config.get(Settings.SET_MAX_LISTPACK_ENTRIES);
    }

    long maxPackedBytes() {
        return config.get(Settings.SET_MAX_LISTPACK_VALUE);
    }
}
