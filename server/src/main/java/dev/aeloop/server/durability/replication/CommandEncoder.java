package dev.aeloop.server.durability.replication;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** Writes the commands that servers send each other. */
final class CommandEncoder {
    private CommandEncoder() {}

    /** Each char is one byte. */
    static byte[] command(String... words) {
        var out = new StringBuilder("*" + words.length + "\r\n");
        for (String word : words) {
            out.append('$').append(word.length()).append("\r\n").append(word).append("\r\n");
        }
        return out.toString().getBytes(ISO_8859_1);
    }
}
