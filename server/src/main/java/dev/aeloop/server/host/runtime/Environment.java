package dev.aeloop.server.host.runtime;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.log.FileSink;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.log.StreamSink;
import dev.aeloop.server.base.log.SystemLoggerSink;
import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.durability.disk.Disk;
import dev.aeloop.server.durability.disk.SystemDisk;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * What a server takes from whoever runs it.
 *
 * @param embedded whether it is a guest in an application. Then {@code port 0} means any free port,
 *     rather than no TCP as in Redis; and it uses neither io_uring nor a file unless asked to.
 */
public record Environment(
        Log.Sink log, TimeSource time, RandomGenerator random, Disk disk, boolean embedded) {
    /** Is for a server that has its process to itself. */
    public static Environment standalone(Config config) {
        return new Environment(
                new StreamSink(config, System.out),
                TimeSource.SYSTEM,
                new SplittableRandom(),
                new SystemDisk(),
                false);
    }

    /** Returns this with its log in {@code logfile}, if the settings name one. */
    Environment withLogFile(Config config) {
        return new Environment(FileSink.orElse(config, log), time, random, disk, embedded);
    }

    /** Is for a server inside an application. */
    public static Environment inApplication(TimeSource time) {
        return new Environment(
                new SystemLoggerSink(), time, new SplittableRandom(), new SystemDisk(), true);
    }
}
