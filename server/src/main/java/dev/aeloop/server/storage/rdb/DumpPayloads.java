package dev.aeloop.server.storage.rdb;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.Value;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the payloads of DUMP and FUNCTION DUMP: a value or some function libraries, then
 * a footer of the RDB version and a checksum.
 */
public final class DumpPayloads {
    /** A payload's value: either a string or a collection, and the other is null. */
    public record Content(@Nullable Bytes string, @Nullable Value collection) {}

    private static final int FOOTER_BYTES = Short.BYTES + Long.BYTES;

    /** What a payload holds besides its value: the type, the version and the checksum. */
    public static final int FRAME_BYTES = 1 + FOOTER_BYTES;

    private final RdbCodecs codecs;

    public DumpPayloads(RdbCodecs codecs) {
        this.codecs = codecs;
    }

    public Bytes of(Content content, boolean compress) {
        return of(content, compress, null);
    }

    /** Returns a payload in the recipient's listpack layout, or for null the configured one. */
    public Bytes of(Content content, boolean compress, @Nullable ListpackLayout layout) {
        var out = new RdbOutput(compress);
        if (content.collection == null) {
            out.code(RdbType.STRING.code());
            out.string(requireNonNull(content.string));
        } else {
            ValueWriter writer = codecs.withLayout(layout).writerOf(content.collection);
            out.code(writer.type());
            boolean more = true;
            while (more) {
                more = writer.writeSome(out);
            }
        }
        return withFooter(out);
    }

    public static Bytes ofLibraries(List<Bytes> sources, boolean compress) {
        var out = new RdbOutput(compress);
        sources.forEach(out::library);
        return withFooter(out);
    }

    private static Bytes withFooter(RdbOutput out) {
        out.fixed(RdbDialect.WRITTEN_VERSION, Short.BYTES);
        out.checksum(Crc64.update(0, out.bytes(), 0, out.size()));
        return out.view();
    }

    /** Tells whether the version is known and the checksum right, as reading requires. */
    public static boolean hasValidFooter(Bytes payload) {
        int summed = payload.length() - Long.BYTES;
        return payload.length() >= FOOTER_BYTES
                && dialectOf(payload) != null
                && payload.wordAt(summed)
                        == Crc64.update(0, payload.array(), payload.offset(), summed);
    }

    /** Tells whether a payload with a valid footer has a later version than this server writes. */
    public static boolean isNewer(Bytes payload) {
        return versionOf(payload) > RdbDialect.WRITTEN_VERSION;
    }

    /** Reads a payload that {@link #hasValidFooter}. Any exception is an {@link RdbException}. */
    public Content read(Bytes payload) throws IOException {
        RdbInput in = bodyOf(payload);
        RdbType rdbType = requireNonNull(dialectOf(payload)).type(in.unsignedByte(), in);
        Content content =
                rdbType == RdbType.STRING
                        ? new Content(in.string(), null)
                        : new Content(null, codecs.read(rdbType, in));
        if (content.collection != null && content.collection.isEmptyCollection()) {
            throw in.corrupt("a collection is empty");
        }
        if (in.offset() < payload.length() - FOOTER_BYTES) {
            throw in.corrupt("more follows the value");
        }
        return content;
    }

    /** Reads a payload of function libraries. Returns null if it holds something else. */
    public static @Nullable List<Bytes> readLibraries(Bytes payload) throws IOException {
        RdbInput in = bodyOf(payload);
        List<Bytes> sources = new ArrayList<>();
        while (in.offset() < payload.length() - FOOTER_BYTES) {
            if (in.unsignedByte() != RdbOpcode.FUNCTION2) {
                return null;
            }
            sources.add(in.string().copy());
        }
        return sources;
    }

    private static RdbInput bodyOf(Bytes payload) {
        return new RdbInput(
                new Bytes()
                        .point(payload.array(), payload.offset(), payload.length() - FOOTER_BYTES));
    }

    private static @Nullable RdbDialect dialectOf(Bytes payload) {
        return RdbDialect.of(versionOf(payload));
    }

    private static int versionOf(Bytes payload) {
        return (int) payload.wordAt(payload.length() - FOOTER_BYTES) & 0xffff;
    }
}
