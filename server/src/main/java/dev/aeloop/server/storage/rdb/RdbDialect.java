package dev.aeloop.server.storage.rdb;

import org.jspecify.annotations.Nullable;

/**
 * Whether a file or payload numbers its types as Redis or as Valkey. They agree up to version 11.
 */
enum RdbDialect {
    REDIS,
    VALKEY;

    static final int WRITTEN_VERSION = 11;

    private static final int LAST_REDIS_VERSION = 14;
    private static final int VALKEY_VERSION = 80;

    /** Returns the dialect of an RDB version, or null if the version is unknown. */
    static @Nullable RdbDialect of(int version) {
        if (version == VALKEY_VERSION) {
            return VALKEY;
        }
        return version <= LAST_REDIS_VERSION ? REDIS : null;
    }

    /** Returns the type that a type byte stands for, or throws an exception that names it. */
    RdbType type(int code, RdbInput in) throws RdbException {
        RdbType rdbType = RdbType.of(code);
        if (rdbType == null || (this == VALKEY && code > RdbType.STREAM_LISTPACKS_3.code())) {
            throw in.corrupt(describe(code) + " is not supported");
        }
        return rdbType;
    }

    private String describe(int code) {
        String name =
                switch (code) {
                    case 6, 7 -> "a module's value";
                    case 22 -> "a hash with field expiry";
                    case 23, 24, 25 -> this == REDIS ? "a hash with field expiry" : null;
                    case 28 -> this == REDIS ? "an array" : null;
                    case 0xf3 -> this == REDIS ? "a module's key metadata" : "a slot import";
                    case RdbOpcode.FUNCTION_PRE_GA -> "a function of a Redis 7.0 release candidate";
                    case RdbOpcode.MODULE_AUX -> "a module's data";
                    default -> null;
                };
        return "RDB type " + code + (name == null ? "" : " (" + name + ")");
    }
}
