package dev.aeloop.server.storage.rdb;

import org.jspecify.annotations.Nullable;

/** Whose numbering a file or a payload has. The two agree up to version 11. */
enum RdbDialect {
    REDIS,
    VALKEY;

    static final int WRITTEN_VERSION = 11;

    private static final int LAST_REDIS_VERSION = 14;
    private static final int VALKEY_VERSION = 80;

    /** Returns null for a version that we do not know. */
    static @Nullable RdbDialect of(int version) {
        if (version == VALKEY_VERSION) {
            return VALKEY;
        }
        return version <= LAST_REDIS_VERSION ? REDIS : null;
    }

    /** Returns the form that a type byte stands for, or throws what names the type. */
    RdbType type(int code, RdbInput in) throws RdbException {
        RdbType form = RdbType.of(code);
        if (form == null || (this == VALKEY && code > RdbType.STREAM_LISTPACKS_3.code())) {
            throw in.corrupt(describe(code) + " is not supported");
        }
        return form;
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
