package dev.aeloop.server.durability.persistence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.server.storage.rdb.Crc64;
import dev.aeloop.server.storage.rdb.RdbException;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Checks an RDB file without loading it, before the data that it replaces is given up. */
public final class RdbChecksum {
    private static final int BLOCK_BYTES = 64 * 1024;
    private static final int HEADER_BYTES = 9;
    private static final String HEADER_WITHOUT_CHECKSUM = "REDIS000[1-4]";

    private RdbChecksum() {}

    /** Throws {@link RdbException} unless the file ends in its checksum, or has none. */
    public static void verify(Path file) throws IOException {
        long size = Files.size(file);
        try (var input = new DataInputStream(Files.newInputStream(file))) {
            byte[] header = input.readNBytes(HEADER_BYTES);
            if (new String(header, ISO_8859_1).matches(HEADER_WITHOUT_CHECKSUM)) {
                return;
            }
            long left = size - HEADER_BYTES - Long.BYTES;
            if (left < 0) {
                throw new RdbException("the data ends too soon", size);
            }
            long actual = Crc64.update(0, header, 0, HEADER_BYTES);
            byte[] block = new byte[BLOCK_BYTES];
            while (left > 0) {
                int count = (int) Math.min(left, BLOCK_BYTES);
                input.readFully(block, 0, count);
                actual = Crc64.update(actual, block, 0, count);
                left -= count;
            }
            long stored = Long.reverseBytes(input.readLong());
            if (stored != 0 && stored != actual) {
                throw new RdbException("RDB CRC error: the checksum is wrong", size);
            }
        }
    }
}
