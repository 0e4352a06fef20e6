package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.CommandLine;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.base.time.ManualTime;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import java.io.IOException;
import java.util.List;
import java.util.Random;

/** The formats that a server with some settings would have. */
public final class LocalFormats {
    private LocalFormats() {}

    public static RdbCodecs of(String... arguments) throws IOException {
        var keyspace =
                new Keyspace(1, new Clock(new ManualTime()), new Random(1), new SipHash(1, 2));
        return DataTypes.formats(CommandLine.parse(List.of(arguments)), keyspace).get();
    }
}
