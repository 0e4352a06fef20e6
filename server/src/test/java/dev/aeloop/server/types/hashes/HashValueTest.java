package dev.aeloop.server.types.hashes;

import static dev.aeloop.server.storage.index.Members.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.storage.index.MemberMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HashValueTest {
    private final HashLimits limits = new HashLimits(new Config(), new SipHash(1, 2));
    private final SplittableRandom random = new SplittableRandom(1);

    @ParameterizedTest
    @CsvSource({"5, 64, listpack", "500, 64, listpack", "2000, 8, hashtable", "50, 70, hashtable"})
    void followsAModel(int fieldCount, int maxValueBytes, String encoding) {
        var hash = new HashValue();
        Map<String, String> model = new LinkedHashMap<>();
        change(hash, model, fieldCount, maxValueBytes);
        HashValue copy = hash.copy();
        Map<String, String> copied = new LinkedHashMap<>(model);
        change(hash, model, fieldCount, maxValueBytes);

        assertEquals(encoding, hash.encoding());
        assertEquals(model, contents(hash));
        assertEquals(copied, contents(copy));
        if (encoding.equals("listpack")) {
            assertEquals(List.copyOf(model.keySet()), List.copyOf(contents(hash).keySet()));
        }
    }

    private void change(HashValue hash, Map<String, String> model, int fieldCount, int maxBytes) {
        for (int step = 0; step < 5000; step++) {
            // Fields and values look alike, so that taking one for the other shows.
            String field = "1" + random.nextInt(fieldCount);
            String value = "1".repeat(random.nextInt(maxBytes + 1));
            Bytes old = hash.get(Bytes.of(field), new Bytes());
            assertEquals(model.get(field), old == null ? null : old.toString());
            if (random.nextInt(3) == 0) {
                assertEquals(model.remove(field) != null, hash.fields().remove(Bytes.of(field)));
            } else {
                assertEquals(
                        model.put(field, value) == null,
                        hash.put(Bytes.of(field), Bytes.of(value), limits));
            }
            assertEquals(model.size(), hash.size());
        }
    }

    private static Map<String, String> contents(HashValue hash) {
        MemberMap fields = hash.fields();
        Map<String, String> contents = new LinkedHashMap<>();
        for (int id = fields.next(NONE); id != NONE; id = fields.next(id)) {
            contents.put(
                    fields.member(id, new Bytes()).toString(),
                    fields.payload(id, new Bytes()).toString());
        }
        return contents;
    }
}
