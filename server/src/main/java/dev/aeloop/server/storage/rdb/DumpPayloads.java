package dev.aeloop.server.storage.rdb;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the payloads of DUMP and FUNCTION DUMP: a value or some function libraries, then
 * a footer of the RDB version and a checksum.
 */
public final class DumpPayloads {
    /** A payload's value: either a string's bytes or a {@link Value}, and the other is null. */
    public record Content(@Nullable Bytes string, @Nullable Value value) {}

    static final int FOOTER_BYTES = Short.BYTES + Long.BYTES;

    private final RdbCodecs codecs;

    public DumpPayloads(RdbCodecs codecs) {
        this.codecs = codecs;
    }

    /** Returns a payload in the recipient's listpack layout, or for null the configured one. */
    public DumpPayload of(Content content, boolean compress, @Nullable ListpackLayout layout) {
        Value value = content.value;
        return value == null
                ? new DumpPayload(requireNonNull(content.string), compress)
                : new DumpPayload(() -> codecs.withLayout(layout).writerOf(value), compress);
    }

    public static Bytes ofLibraries(List<Bytes> sources, boolean compress) {
        var out = new RdbOutput(compress);
        sources.forEach(out::library);
        writeFooter(out, 0);
        return out.view();
    }

    /** Ends a payload, given the checksum of the part that has already left {@code out}. */
    static void writeFooter(RdbOutput out, long crc) {
        out.fixed(RdbDialect.WRITTEN_VERSION, Short.BYTES);
        out.checksum(Crc64.update(crc, out.bytes(), 0, out.size()));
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

    /**
     * Reads a payload that {@link #hasValidFooter}. A value is created in {@code values}. Any
     * checked exception is an {@link RdbException}.
     */
    public Content read(Bytes payload, Values values) throws IOException {
        RdbInput in = bodyOf(payload);
        RdbType rdbType = requireNonNull(dialectOf(payload)).type(in.unsignedByte(), in);
        Content content =
                rdbType == RdbType.STRING
                        ? readString(in, values)
                        : new Content(null, codecs.read(rdbType, in, values));
        if (content.value != null && content.value.isEmptyCollection()) {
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

    private static Content readString(RdbInput in, Values values) throws IOException {
        var longString = new StringValueBuilder(values);
        Bytes string = in.stringOr(longString);
        return new Content(string, string == null ? longString.take() : null);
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
