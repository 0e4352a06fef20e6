package dev.aeloop.server.base.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SipHashTest {
    private final SipHash hasher = new SipHash(0x0706050403020100L, 0x0f0e0d0c0b0a0908L);

    /** The hashes of the bytes 0, 1, 2, ... as Rust's {@code SipHasher13} computes them. */
    @ParameterizedTest
    @CsvSource(
            textBlock =
                    """
                    0, abac0158050fc4dc
                    1, c9f49bf37d57ca93
                    2, 82cb9b024dc7d44d
                    3, 8bf80ab8e7ddf7fb
                    4, cf75576088d38328
                    5, def9d52f49533b67
                    6, c50d2b50c59f22a7
                    7, d3927d989bb11140
                    8, 369095118d299a8e
                    9, 25a48eb36c063de4
                    15, d320d86d2a519956
                    16, cc4fdd1a7d908b66
                    17, 9cf2689063dbd80c
                    63, 9d199062b7bbb3a8
                    200, b73fe861830efaed
                    """)
    void agreesWithAnotherImplementationWhateverSurroundsTheInput(int length, String hash) {
        for (int margin = 0; margin <= Long.BYTES; margin++) {
            byte[] bytes = new byte[margin + length + margin];
            Arrays.fill(bytes, (byte) -1);
            for (int i = 0; i < length; i++) {
                bytes[margin + i] = (byte) i;
            }
            assertThat(HexFormat.of().toHexDigits(hasher.hash(bytes, margin, length)))
                    .isEqualTo(hash);
        }
    }
}
