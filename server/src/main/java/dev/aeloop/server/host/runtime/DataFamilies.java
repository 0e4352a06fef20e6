package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.dispatch.blocking.Blocking;
import dev.aeloop.server.dispatch.command.Family;
import dev.aeloop.server.features.admin.MemoryCommands;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.rdb.Formats;
import dev.aeloop.server.types.bitmaps.BitFieldCommands;
import dev.aeloop.server.types.bitmaps.BitmapCommands;
import dev.aeloop.server.types.collections.Sampler;
import dev.aeloop.server.types.geo.GeoCommands;
import dev.aeloop.server.types.geo.GeoSearchCommands;
import dev.aeloop.server.types.hashes.HashFormat;
import dev.aeloop.server.types.hashes.HashReadCommands;
import dev.aeloop.server.types.hashes.HashWriteCommands;
import dev.aeloop.server.types.hyperloglog.HyperLogLogCommands;
import dev.aeloop.server.types.keys.ExpiryCommands;
import dev.aeloop.server.types.keys.KeyCommands;
import dev.aeloop.server.types.keys.ObjectCommands;
import dev.aeloop.server.types.lists.ChunkLimit;
import dev.aeloop.server.types.lists.ListCommands;
import dev.aeloop.server.types.lists.ListFormat;
import dev.aeloop.server.types.lists.MoveCommands;
import dev.aeloop.server.types.lists.PopCommands;
import dev.aeloop.server.types.sets.SetAlgebraCommands;
import dev.aeloop.server.types.sets.SetFormat;
import dev.aeloop.server.types.sets.SetReadCommands;
import dev.aeloop.server.types.sets.SetWriteCommands;
import dev.aeloop.server.types.sort.SortCommands;
import dev.aeloop.server.types.streams.StreamClaimCommands;
import dev.aeloop.server.types.streams.StreamEntryCommands;
import dev.aeloop.server.types.streams.StreamFormat;
import dev.aeloop.server.types.streams.StreamGroupCommands;
import dev.aeloop.server.types.streams.StreamInfoCommands;
import dev.aeloop.server.types.streams.StreamPendingCommands;
import dev.aeloop.server.types.streams.StreamRangeCommands;
import dev.aeloop.server.types.streams.StreamReadCommands;
import dev.aeloop.server.types.strings.CounterCommands;
import dev.aeloop.server.types.strings.LcsCommand;
import dev.aeloop.server.types.strings.StringCommands;
import dev.aeloop.server.types.strings.SubstringCommands;
import dev.aeloop.server.types.zsets.AlgebraCommands;
import dev.aeloop.server.types.zsets.RangeCommands;
import dev.aeloop.server.types.zsets.SampleCommands;
import dev.aeloop.server.types.zsets.ScoreCommands;
import dev.aeloop.server.types.zsets.ScorePopCommands;
import dev.aeloop.server.types.zsets.SortedSetFormat;
import dev.aeloop.server.types.zsets.SortedSets;
import java.util.List;
import java.util.function.Supplier;

/** Lists the families of the commands that work on keys. */
final class DataFamilies {
    private DataFamilies() {}

    /** Returns a maker of formats, each of which may be used by another thread. */
    static Supplier<Formats> formats(Config config, Keyspace keyspace) {
        var chunkLimit = new ChunkLimit(config);
        return () ->
                new Formats(type ->
                        switch (type) {
                            case LIST -> new ListFormat(chunkLimit);
                            case SET -> new SetFormat(config, keyspace.hasher());
                            case HASH -> new HashFormat(config, keyspace.hasher());
                            case ZSET -> new SortedSetFormat(config, keyspace.hasher());
                            case STREAM -> new StreamFormat(config);
                            case STRING ->
                                    throw new IllegalArgumentException("no format for " + type);
                        });
    }

    static List<Family> of(Config config, Keyspace keyspace, Blocking blocking) {
        var sortedSets = new SortedSets(config, keyspace.hasher());
        return List.of(
                new StringCommands(),
                new CounterCommands(),
                new SubstringCommands(config),
                new LcsCommand(config),
                new BitmapCommands(config),
                new BitFieldCommands(config),
                new HyperLogLogCommands(config),
                new ListCommands(config),
                new PopCommands(blocking),
                new MoveCommands(config, blocking),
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
                new ScoreCommands(sortedSets),
                new RangeCommands(sortedSets),
                new ScorePopCommands(blocking),
                new AlgebraCommands(sortedSets),
                new SampleCommands(keyspace.random(), new Sampler(keyspace.random(), config)),
                new GeoCommands(sortedSets),
                new GeoSearchCommands(sortedSets),
                new ObjectCommands(),
                new MemoryCommands(keyspace),
                new KeyCommands(keyspace),
                new ExpiryCommands());
    }
}
