package dev.aeloop.server.types.hashes;

import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;

/** The {@code hash-max-listpack-*} limits, and the hasher for hashes that exceed them. */
record HashLimits(Config config, SipHash hasher) {
    long maxPackedFields() {
        return config.get(Settings.HASH_MAX_LISTPACK_ENTRIES);
    }

    long maxPackedBytes() {
        return config.get(Settings.HASH_MAX_LISTPACK_VALUE);
    }
}
