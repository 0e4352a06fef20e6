package dev.aeloop.server.base.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class RespWriterTest {
    @Test
    void eachTypeHasItsProtocolsForm() {
        assertForms(RespWriter::nil, "$-1;", "_;");
        assertForms(RespWriter::nilArray, "*-1;", "_;");
        assertForms(out -> out.map(2), "*4;", "%2;");
        assertForms(out -> out.mapAt(0, 2), "*4;", "%2;");
        assertForms(out -> out.set(2), "*2;", "~2;");
        assertForms(out -> out.push(2), "*2;", ">2;");
        assertForms(out -> out.verbatim("hi"), "$2;hi;", "=6;txt:hi;");
    }

    @Test
    void noTextCanForgeAReply() {
        assertForms(out -> out.error("ERR a\r\n+OK"), "-ERR a  +OK;", "-ERR a  +OK;");
        assertForms(out -> out.status("a\u010ab"), "+a b;", "+a b;");
    }

    @Test
    void randomRepliesMatchTheirTextAsTheBufferGrows() {
        var random = new Random(1);
        for (int round = 0; round < 300; round++) {
            var out = new RespWriter();
            var model = new StringBuilder();
            for (int i = 0; i < 40; i++) {
                int mark = out.size();
                long number = i == 0 ? Long.MIN_VALUE : random.nextLong() >> random.nextInt(64);
                String text = "\377".repeat(random.nextInt(40));
                out.ok();
                out.integer(number);
                out.bulk(number);
                out.bulk(Bytes.of(text));
                out.arrayAt(mark, i);
                if (random.nextInt(4) == 0) {
                    out.truncate(mark);
                } else {
                    model.append(
                            "*" + i + ";+OK;:" + number + ";" + bulk("" + number) + bulk(text));
                }
            }
            assertEquals(model.toString(), text(out));
        }
    }

    @Test
    void clearingLetsGoOfAHugeBuffer() {
        var out = new RespWriter();
        out.bulk(Bytes.of(new byte[5 << 20]));
        out.clear();
        assertThat(out.size()).isZero();
        assertThat(out.bytes().length).isLessThan(1024);
    }

    @Test
    void loansCountTowardsTheLongestReply() {
        byte[] megabyte = new byte[1 << 20];
        var zeroCopy = RespWriter.zeroCopy();
        for (int i = 0; i < 2047; i++) {
            zeroCopy.bulkZeroCopy(ByteBuffer.wrap(megabyte));
        }
        assertThatThrownBy(() -> zeroCopy.bulkZeroCopy(ByteBuffer.wrap(megabyte)))
                .hasMessage("a reply cannot be over 2 GB");
    }

    @Test
    void loansKeepTheirPlacesThroughLateHeadersAndEndWhenTakenBack() {
        var out = RespWriter.zeroCopy();
        ByteBuffer cancelled = buffer("gone");
        out.bulkZeroCopy(buffer("first"));
        int mark = out.size();
        out.bulkZeroCopy(buffer("second"));
        int end = out.size();
        out.bulkZeroCopy(cancelled);
        out.truncate(end);
        out.ok();
        out.arrayAt(mark, 2);
        String expected = (bulk("first") + "*2;" + bulk("second") + "+OK;").replace(";", "\r\n");
        assertThat(cancelled.hasRemaining()).isFalse();
        assertThat(out.totalSize()).isEqualTo(expected.length());

        var sent = new StringBuilder();
        out.writeTo(
                new RespWriter.Output() {
                    @Override
                    public boolean write(byte[] bytes, int offset, int length) {
                        return lend(ByteBuffer.wrap(bytes, offset, length));
                    }

                    @Override
                    public boolean lend(ByteBuffer bytes) {
                        sent.append(ISO_8859_1.decode(bytes));
                        return true;
                    }
                });
        assertThat(sent).hasToString(expected);
    }

    private static ByteBuffer buffer(String text) {
        return ISO_8859_1.encode(text);
    }

    private static String bulk(String text) {
        return "$" + text.length() + ";" + text + ";";
    }

    private static void assertForms(Consumer<RespWriter> reply, String resp2, String resp3) {
        for (Protocol protocol : Protocol.values()) {
            var out = new RespWriter();
            out.setProtocol(protocol);
            reply.accept(out);
            assertEquals(protocol == Protocol.RESP2 ? resp2 : resp3, text(out));
        }
    }

    private static String text(RespWriter out) {
        return new String(out.bytes(), 0, out.size(), ISO_8859_1).replace("\r\n", ";");
    }
}
