package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.storage.keyspace.Type;
import org.jspecify.annotations.Nullable;

/** The ways in which a value is laid out, each with the type byte that announces it. */
public enum Form {
    STRING(0, Type.STRING),
    LIST(1, Type.LIST),
    SET(2, Type.SET),
    ZSET_TEXT_SCORES(3, Type.ZSET),
    HASH(4, Type.HASH),
    ZSET(5, Type.ZSET),
    HASH_ZIPMAP(9, Type.HASH),
    LIST_ZIPLIST(10, Type.LIST),
    SET_INTSET(11, Type.SET),
    ZSET_ZIPLIST(12, Type.ZSET),
    HASH_ZIPLIST(13, Type.HASH),
    LIST_OF_ZIPLISTS(14, Type.LIST),
    STREAM_1(15, Type.STREAM),
    HASH_LISTPACK(16, Type.HASH),
    ZSET_LISTPACK(17, Type.ZSET),
    LIST_OF_LISTPACKS(18, Type.LIST),
    STREAM_2(19, Type.STREAM),
    SET_LISTPACK(20, Type.SET),
    STREAM_3(21, Type.STREAM),
    STREAM_4(26, Type.STREAM),
    STREAM_5(27, Type.STREAM);

    private static final @Nullable Form[] BY_CODE = new Form[256];

    static {
        for (Form form : values()) {
            BY_CODE[form.code] = form;
        }
    }

    private final int code;
    private final Type type;

    Form(int code, Type type) {
        this.code = code;
        this.type = type;
    }

    static @Nullable Form of(int code) {
        return BY_CODE[code];
    }

    public int code() {
        return code;
    }

    Type type() {
        return type;
    }
}
