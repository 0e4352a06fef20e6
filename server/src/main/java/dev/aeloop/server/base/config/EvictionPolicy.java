package dev.aeloop.server.base.config;

/** The value of {@code maxmemory-policy}: which keys are evicted when memory is full. */
public enum EvictionPolicy {
    VOLATILE_LRU,
    VOLATILE_LFU,
    VOLATILE_RANDOM,
    VOLATILE_TTL,
    ALLKEYS_LRU,
    ALLKEYS_LFU,
    ALLKEYS_RANDOM,
    NOEVICTION;

    /** Tells whether only keys with an expire time may be evicted. */
    public boolean isVolatile() {
        return this == VOLATILE_LRU
                || this == VOLATILE_LFU
                || this == VOLATILE_RANDOM
                || this == VOLATILE_TTL;
    }

    public boolean isLru() {
        return this == VOLATILE_LRU || this == ALLKEYS_LRU;
    }

    public boolean isLfu() {
        return this == VOLATILE_LFU || this == ALLKEYS_LFU;
    }
}
