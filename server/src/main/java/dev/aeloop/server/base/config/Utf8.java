package dev.aeloop.server.base.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.base.bytes.Bytes;

/**
 * Converts between the bytes of files and clients, and the Java strings of paths, arguments and
 * messages.
 */
final class Utf8 {
    private Utf8() {}

    static Bytes encode(String text) {
        return Bytes.of(text.getBytes(UTF_8));
    }

    /** Tells whether a decoder has put its replacement character in the place of some bytes. */
    static boolean hasLostBytes(String text) {
        return text.indexOf('\uFFFD') >= 0;
    }

    /** Decodes strictly, since a path with replaced bytes could name some other file. */
    static String decode(Bytes bytes) {
        var text = new String(bytes.array(), bytes.offset(), bytes.length(), UTF_8);
        if (!encode(text).equals(bytes)) {
            throw new ConfigException("argument must be UTF-8 text");
        }
        return text;
    }
}
