package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.dispatch.blocking.Blocking;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.features.admin.MemoryCommands;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.RdbCodecs;
import dev.aeloop.server.types.bitmaps.BitFieldCommands;
import dev.aeloop.server.types.bitmaps.BitmapCommands;
import dev.aeloop.server.types.collections.Sampler;
import dev.aeloop.server.types.geo.GeoCommands;
import dev.aeloop.server.types.geo.GeoSearchCommands;
import dev.aeloop.server.types.hashes.HashRdbCodec;
import dev.aeloop.server.types.hashes.HashReadCommands;
import dev.aeloop.server.types.hashes.HashWriteCommands;
import dev.aeloop.server.types.hyperloglog.HyperLogLogCommands;
import dev.aeloop.server.types.keys.ExpireCommands;
import dev.aeloop.server.types.keys.KeyCommands;
import dev.aeloop.server.types.keys.ObjectCommands;
import dev.aeloop.server.types.lists.ListChunkLimit;
import dev.aeloop.server.types.lists.ListCommands;
import dev.aeloop.server.types.lists.ListMoveCommands;
import dev.aeloop.server.types.lists.ListPopCommands;
import dev.aeloop.server.types.lists.ListRdbCodec;
import dev.aeloop.server.types.sets.SetAlgebraCommands;
import dev.aeloop.server.types.sets.SetRdbCodec;
import dev.aeloop.server.types.sets.SetReadCommands;
import dev.aeloop.server.types.sets.SetWriteCommands;
import dev.aeloop.server.types.sort.SortCommands;
import dev.aeloop.server.types.streams.StreamClaimCommands;
import dev.aeloop.server.types.streams.StreamEntryCommands;
import dev.aeloop.server.types.streams.StreamGroupCommands;
import dev.aeloop.server.types.streams.StreamInfoCommands;
import dev.aeloop.server.types.streams.StreamPendingCommands;
import dev.aeloop.server.types.streams.StreamRangeCommands;
import dev.aeloop.server.types.streams.StreamRdbCodec;
import dev.aeloop.server.types.streams.StreamReadCommands;
import dev.aeloop.server.types.strings.CounterCommands;
import dev.aeloop.server.types.strings.LcsCommand;
import dev.aeloop.server.types.strings.StringCommands;
import dev.aeloop.server.types.strings.SubstringCommands;
import dev.aeloop.server.types.zsets.ZsetAlgebraCommands;
import dev.aeloop.server.types.zsets.ZsetFactory;
import dev.aeloop.server.types.zsets.ZsetMemberCommands;
import dev.aeloop.server.types.zsets.ZsetPopCommands;
import dev.aeloop.server.types.zsets.ZsetRangeCommands;
import dev.aeloop.server.types.zsets.ZsetRdbCodec;
import dev.aeloop.server.types.zsets.ZsetScanCommands;
import java.util.List;
import java.util.function.Supplier;

/** Lists the commands and the RDB formats of the data types. */
final class DataTypes {
    private DataTypes() {}

    /** Returns a factory of RDB formats, so that each thread can have its own. */
    static Supplier<RdbCodecs> formats(Config config, Keyspace keyspace) {
        var chunkLimit = new ListChunkLimit(config);
        return () ->
                new RdbCodecs(type ->
                        switch (type) {
                            case LIST -> new ListRdbCodec(chunkLimit);
                            case SET -> new SetRdbCodec(config, keyspace.hasher());
                            case HASH -> new HashRdbCodec(config, keyspace.hasher());
                            case ZSET -> new ZsetRdbCodec(config, keyspace.hasher());
                            case STREAM -> new StreamRdbCodec(config);
                            case STRING ->
                                    throw new IllegalArgumentException("no format for " + type);
                        });
    }

    static List<CommandFamily> of(Config config, Keyspace keyspace, Blocking blocking) {
        var sortedSets = new ZsetFactory(config, keyspace.hasher());
        return List.of(
                new StringCommands(),
                new CounterCommands(),
                new SubstringCommands(config),
                new LcsCommand(config),
                new BitmapCommands(config),
                new BitFieldCommands(config),
                new HyperLogLogCommands(config),
                new ListCommands(config),
                new ListPopCommands(blocking),
                new ListMoveCommands(config, blocking),
                new SortCommands(config),
                new HashReadCommands(config, keyspace),
                new HashWriteCommands(config, keyspace),
                new SetReadCommands(config, keyspace),
                new SetWriteCommands(config, keyspace),
                new SetAlgebraCommands(config, keyspace),
                new StreamEntryCommands(config),
                new StreamRangeCommands(),
                new StreamReadCommands(blocking),
                new StreamGroupCommands(),
                new StreamPendingCommands(),
                new StreamClaimCommands(),
                new StreamInfoCommands(),
                new ZsetMemberCommands(sortedSets),
                new ZsetRangeCommands(sortedSets),
                new ZsetPopCommands(blocking),
                new ZsetAlgebraCommands(sortedSets),
                new ZsetScanCommands(keyspace.random(), new Sampler(keyspace.random(), config)),
                new GeoCommands(sortedSets),
                new GeoSearchCommands(sortedSets),
                new ObjectCommands(),
                new MemoryCommands(keyspace),
                new KeyCommands(keyspace),
                new ExpireCommands());
    }
}
