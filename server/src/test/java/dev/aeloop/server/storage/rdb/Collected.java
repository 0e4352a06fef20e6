package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.host.runtime.LocalFormats;
import dev.aeloop.server.storage.keyspace.Value;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Keeps what a file holds, with each value as a payload. */
final class Collected implements RdbReader.Target {
    record Entry(int database, long expireAt, long idleSeconds, int frequency, String payload) {}

    final Map<String, String> aux = new HashMap<>();
    final List<String> libraries = new ArrayList<>();
    final Map<String, Entry> entries = new LinkedHashMap<>();

    private final DumpPayloads payloads;

    private Collected(RdbCodecs codecs) {
        payloads = new DumpPayloads(codecs);
    }

    static Collected from(byte[] file) throws IOException {
        return from(new RdbInput(new ByteArrayInputStream(file), file.length), true);
    }

    static Collected from(RdbInput in, boolean verifyChecksum) throws IOException {
        try (var formats = new LocalFormats()) {
            var collected = new Collected(formats.codecs);
            new RdbReader(formats.codecs, formats.keyspace.values())
                    .read(in, collected, verifyChecksum);
            return collected;
        }
    }

    @Override
    public void aux(String name, String value) {
        aux.put(name, value);
    }

    @Override
    public void library(Bytes source) {
        libraries.add(source.toString());
    }

    @Override
    public void string(RdbReader.Key key, Bytes string) {
        add(key, new DumpPayloads.Content(string, null));
    }

    @Override
    public void value(RdbReader.Key key, Value value) {
        add(key, new DumpPayloads.Content(null, value));
    }

    private void add(RdbReader.Key key, DumpPayloads.Content content) {
        String payload = payloads.of(content, true, null).toBytes().toString();
        entries.put(
                key.name().toString(),
                new Entry(
                        key.database(),
                        key.expireAt(),
                        key.idleSeconds(),
                        key.frequency(),
                        payload));
    }
}
