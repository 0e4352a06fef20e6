package dev.aeloop.server.storage.rdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.host.runtime.LocalFormats;
import dev.aeloop.server.storage.keyspace.StringValue;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Strings that are too long to pass through the heap whole. */
class LongStringsTest {
    private static final int PIECE = RdbInput.PIECE_BYTES;

    private final Random random = new Random(1);
    @AutoClose private final LocalFormats formats = new LocalFormats();

    LongStringsTest() throws IOException {}

    @ParameterizedTest
    @ValueSource(ints = {PIECE - 1, PIECE, PIECE + 1, 2 * PIECE, 2 * PIECE + 263, 3_000_000})
    void piecesJoinUpWhetherCompressedOrNot(int length) throws IOException {
        Bytes string = repetitive(length);
        for (Bytes encoded : new Bytes[] {plain(string), compressed(string)}) {
            assertThat(streamOf(encoded, encoded.length()).string().equals(string)).isTrue();
            assertThat(streamOf(encoded, -1).string().equals(string)).isTrue();

            var joined = new ByteArrayOutputStream();
            Bytes whole =
                    streamOf(encoded, -1).stringOr(piece -> joined.writeBytes(piece.toArray()));
            assertThat(whole == null).isEqualTo(length > PIECE);
            assertThat(string.equals(whole == null ? Bytes.of(joined.toByteArray()) : whole))
                    .isTrue();
        }
    }

    @Test
    void damageIsFoundJustAsInAShortString() throws IOException {
        int length = PIECE + 9000;
        byte[] body = lzf(repetitive(length)).toArray();
        for (int round = 0; round < 200; round++) {
            byte[] damaged = Arrays.copyOf(body, body.length - random.nextInt(2) * (round % 3));
            damaged[random.nextInt(round % 2 == 0 ? 40 : damaged.length)] ^=
                    (byte) (1 << (round % 8));
            RdbInput in = streamOf(compressed(Bytes.of(damaged), length), -1);
            byte[] expected = new byte[length];
            if (Lzf.expand(Bytes.of(damaged), expected, length)) {
                assertThat(in.string().equals(Bytes.of(expected))).isTrue();
            } else {
                assertThatThrownBy(in::string).hasMessage(Lzf.DAMAGED);
            }
        }
    }

    @Test
    void aLengthThatCannotBeCheckedTakesNoMemoryAhead() {
        var out = new RdbOutput(false);
        out.length(1 << 30);
        out.raw(repetitive(3 * PIECE));
        long before = allocatedBytes();
        assertThatThrownBy(streamOf(out.view(), -1)::string).hasMessage("the data ends too soon");
        assertThat(allocatedBytes() - before).isLessThan(8 << 20);
    }

    @Test
    void restoringAndDumpingTakeLittleHeap() throws IOException {
        Bytes string = repetitive(16 << 20);
        Bytes payload = payloadOf(compressed(string));
        Bytes expected = payloadOf(plain(string));
        byte[] dumped = new byte[expected.length()];
        int[] size = {0};

        long before = allocatedBytes();
        DumpPayloads.Content content = formats.read(payload);
        Bytes lazy = ((StringValue) content.value()).view(new Bytes());
        new DumpPayloads(formats.codecs)
                .of(new DumpPayloads.Content(lazy, null), true, null)
                .writeTo(piece -> {
                    piece.copyTo(0, dumped, size[0], piece.length());
                    size[0] += piece.length();
                });

        assertThat(allocatedBytes() - before).isLessThan(4 << 20);
        assertThat(Bytes.of(dumped).equals(expected)).isTrue();
    }

    @Test
    void aLargeCollectionIsDumpedInSmallPieces() throws IOException {
        var list = new RdbOutput(false);
        list.code(RdbType.LIST.code());
        list.length(41);
        for (int i = 0; i <= 40; i++) {
            list.string(repetitive(i * 7000));
        }
        Bytes expected = Samples.seal(list.view().toArray());

        DumpPayload payload =
                new DumpPayloads(formats.codecs).of(formats.read(expected), false, null);
        assertThat(payload.length()).isEqualTo(expected.length());
        payload.writeTo(piece -> assertThat(piece.length()).isLessThan(2 * PIECE));
        assertThat(payload.toBytes().equals(expected)).isTrue();
    }

    /** Returns bytes that repeat earlier ones from every distance that LZF can express. */
    private Bytes repetitive(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        for (int at = 1; at < length; at += random.nextInt(40)) {
            int distance = 1 + random.nextInt(Math.min(at, 1 << random.nextInt(14)));
            for (int end = Math.min(at + random.nextInt(600), length); at < end; at++) {
                bytes[at] = bytes[at - distance];
            }
        }
        return Bytes.of(bytes);
    }

    private static Bytes plain(Bytes string) {
        var out = new RdbOutput(false);
        out.string(string);
        return out.view();
    }

    private static Bytes compressed(Bytes string) {
        return compressed(lzf(string), string.length());
    }

    private static Bytes compressed(Bytes body, int length) {
        var out = new RdbOutput(false);
        out.code(RdbOpcode.COMPRESSED);
        out.length(body.length());
        out.length(length);
        out.raw(body);
        return out.view();
    }

    private static Bytes lzf(Bytes string) {
        byte[] body = new byte[string.length() + Lzf.SLACK_BYTES];
        return new Bytes().point(body, 0, new Lzf().compress(string, body, 0, string.length()));
    }

    private static Bytes payloadOf(Bytes encodedString) {
        var out = new RdbOutput(false);
        out.code(RdbType.STRING.code());
        out.raw(encodedString);
        return Samples.seal(out.view().toArray());
    }

    private static RdbInput streamOf(Bytes bytes, long size) {
        return new RdbInput(new ByteArrayInputStream(bytes.array(), 0, bytes.length()), size);
    }

    private static long allocatedBytes() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        return threads.getCurrentThreadAllocatedBytes();
    }
}
