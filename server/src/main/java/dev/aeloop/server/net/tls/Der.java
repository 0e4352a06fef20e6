package dev.aeloop.server.net.tls;

import dev.aeloop.server.base.bytes.Arithmetic;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.spec.InvalidKeySpecException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** One ASN.1 value in DER: just enough to read private keys and name constraints. */
final class Der {
    static final int INTEGER = 0x02;
    static final int OCTET_STRING = 0x04;
    static final int SEQUENCE = 0x30;

    private static final int LONG_LENGTH = 0x80;
    private static final int MAX_LENGTH_BYTES = 3;

    final int tag;
    final byte[] content;

    Der(int tag, byte[] content) {
        this.tag = tag;
        this.content = content;
    }

    static Der sequence(Der... items) {
        var content = new ByteArrayOutputStream();
        Stream.of(items).forEach(item -> content.writeBytes(item.encode()));
        return new Der(SEQUENCE, content.toByteArray());
    }

    static Der parse(byte[] bytes) throws InvalidKeySpecException {
        return read(ByteBuffer.wrap(bytes));
    }

    private static Der read(ByteBuffer in) throws InvalidKeySpecException {
        require(in.remaining() >= 2);
        int tag = in.get() & 0xff;
        int length = in.get() & 0xff;
        if (length >= LONG_LENGTH) {
            int count = length - LONG_LENGTH;
            require(count <= Math.min(MAX_LENGTH_BYTES, in.remaining()));
            for (length = 0; count > 0; count--) {
                length = (length << 8) | (in.get() & 0xff);
            }
        }
        require(length <= in.remaining());
        byte[] content = new byte[length];
        in.get(content);
        return new Der(tag, content);
    }

    List<Der> items() throws InvalidKeySpecException {
        require(tag == SEQUENCE);
        return children();
    }

    /** Returns the values inside this one, whatever its tag. */
    List<Der> children() throws InvalidKeySpecException {
        List<Der> items = new ArrayList<>();
        for (var in = ByteBuffer.wrap(content); in.hasRemaining(); ) {
            items.add(read(in));
        }
        return items;
    }

    Der item(int index) throws InvalidKeySpecException {
        List<Der> items = items();
        require(index < items.size());
        return items.get(index);
    }

    /** Returns the encoded object identifier of an AlgorithmIdentifier, in hex. */
    String algorithm() throws InvalidKeySpecException {
        return HexFormat.of().formatHex(item(0).content);
    }

    byte[] encode() {
        var out = new ByteArrayOutputStream();
        out.write(tag);
        if (content.length < LONG_LENGTH) {
            out.write(content.length);
        } else {
            int count =
                    Arithmetic.ceilDiv(
                            Integer.SIZE - Integer.numberOfLeadingZeros(content.length), 8);
            out.write(LONG_LENGTH + count);
            while (count-- > 0) {
                out.write(content.length >> (8 * count));
            }
        }
        out.writeBytes(content);
        return out.toByteArray();
    }

    private static void require(boolean wellFormed) throws InvalidKeySpecException {
        if (!wellFormed) {
            throw new InvalidKeySpecException("malformed DER");
        }
    }
}
