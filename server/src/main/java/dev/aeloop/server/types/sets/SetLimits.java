package dev.aeloop.server.types.sets;

import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;

/** The {@code set-max-*} limits, and the hasher for sets that exceed them. */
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
