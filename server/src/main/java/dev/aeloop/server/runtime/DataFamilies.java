package dev.aeloop.server.runtime;

import dev.aeloop.server.admin.MemoryCommands;
import dev.aeloop.server.bitmaps.BitFieldCommands;
import dev.aeloop.server.bitmaps.BitmapCommands;
import dev.aeloop.server.blocking.Blocking;
import dev.aeloop.server.command.Family;
import dev.aeloop.server.config.Config;
import dev.aeloop.server.geo.GeoCommands;
import dev.aeloop.server.geo.GeoSearchCommands;
import dev.aeloop.server.hashes.HashFormat;
import dev.aeloop.server.hashes.HashReadCommands;
import dev.aeloop.server.hashes.HashWriteCommands;
import dev.aeloop.server.hyperloglog.HyperLogLogCommands;
import dev.aeloop.server.keys.ExpiryCommands;
import dev.aeloop.server.keys.KeyCommands;
import dev.aeloop.server.keys.ObjectCommands;
import dev.aeloop.server.lists.ChunkLimit;
import dev.aeloop.server.lists.ListCommands;
import dev.aeloop.server.lists.ListFormat;
import dev.aeloop.server.lists.MoveCommands;
import dev.aeloop.server.lists.PopCommands;
import dev.aeloop.server.members.Sampler;
import dev.aeloop.server.rdb.Formats;
import dev.aeloop.server.sets.SetAlgebraCommands;
import dev.aeloop.server.sets.SetFormat;
import dev.aeloop.server.sets.SetReadCommands;
import dev.aeloop.server.sets.SetWriteCommands;
import dev.aeloop.server.sort.SortCommands;
import dev.aeloop.server.store.Keyspace;
import dev.aeloop.server.streams.StreamClaimCommands;
import dev.aeloop.server.streams.StreamEntryCommands;
import dev.aeloop.server.streams.StreamFormat;
import dev.aeloop.server.streams.StreamGroupCommands;
import dev.aeloop.server.streams.StreamInfoCommands;
import dev.aeloop.server.streams.StreamPendingCommands;
import dev.aeloop.server.streams.StreamRangeCommands;
import dev.aeloop.server.streams.StreamReadCommands;
import dev.aeloop.server.strings.CounterCommands;
import dev.aeloop.server.strings.LcsCommand;
import dev.aeloop.server.strings.StringCommands;
import dev.aeloop.server.strings.SubstringCommands;
import dev.aeloop.server.zsets.AlgebraCommands;
import dev.aeloop.server.zsets.RangeCommands;
import dev.aeloop.server.zsets.SampleCommands;
import dev.aeloop.server.zsets.ScoreCommands;
import dev.aeloop.server.zsets.ScorePopCommands;
import dev.aeloop.server.zsets.SortedSetFormat;
import dev.aeloop.server.zsets.SortedSets;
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
