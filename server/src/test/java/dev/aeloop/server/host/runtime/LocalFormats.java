package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.CommandLine;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.DumpPayloads;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import java.io.IOException;
import java.util.List;
import java.util.Random;

/** The formats of a server with default settings, and a keyspace for the values that they read. */
public final class LocalFormats implements AutoCloseable {
    public final Keyspace keyspace =
            new Keyspace(1, new Clock(new ManualTime()), new Random(1), new SipHash(1, 2));
    public final RdbCodecs codecs;

    public LocalFormats() throws IOException {
        Config config = CommandLine.parse(List.of());
        keyspace.values().define(DataTypes.values(config, keyspace));
        codecs = DataTypes.formats(config, keyspace).get();
    }

    /** Reads a DUMP payload. Its value is valid until the next is read. */
    public DumpPayloads.Content read(Bytes payload) throws IOException {
        keyspace.values().closeTo(0);
        keyspace.keepPace();
        return new DumpPayloads(codecs).read(payload, keyspace.values());
    }

    @Override
    public void close() {
        keyspace.close();
    }
}
