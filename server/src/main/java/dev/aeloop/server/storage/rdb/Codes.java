package dev.aeloop.server.storage.rdb;

/** The bytes that begin a file's records, other than a key's {@link Form}, and its strings. */
final class Codes {
    static final int SLOT_SIZES = 0xf4;
    static final int LIBRARY = 0xf5;
    static final int DRAFT_LIBRARY = 0xf6;
    static final int MODULE_DATA = 0xf7;
    static final int IDLE = 0xf8;
    static final int FREQUENCY = 0xf9;
    static final int AUX = 0xfa;
    static final int SIZE_HINT = 0xfb;
    static final int DEADLINE_MILLIS = 0xfc;
    static final int DEADLINE_SECONDS = 0xfd;
    static final int SELECT = 0xfe;
    static final int END = 0xff;

    // A length below the first of these is the byte itself.
    static final int LENGTH_14 = 0x40;
    static final int LENGTH_32 = 0x80;
    static final int LENGTH_64 = 0x81;

    // In place of a string's length.
    static final int INT_8 = 0xc0;
    static final int INT_16 = 0xc1;
    static final int INT_32 = 0xc2;
    static final int COMPRESSED = 0xc3;

    private Codes() {}
}
