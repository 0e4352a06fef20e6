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
 * What a server gets from its host: the log's destination, time, randomness and the disk.
 *
 * @param embedded whether it runs inside an application. If so, {@code port 0} picks a free port
 *     (in Redis it turns TCP off), and the server uses neither io_uring nor files unless asked to.
 */
public record Environment(
        Log.Sink log, TimeSource time, RandomGenerator random, Disk disk, boolean embedded) {
    /** Returns the environment of a standalone server. */
    public static Environment standalone(Config config) {
        return new Environment(
                new StreamSink(config, System.out),
                TimeSource.SYSTEM,
                new SplittableRandom(),
                new SystemDisk(),
                false);
    }

    /** Returns a copy that logs to {@code logfile}, if that is set. */
    Environment withLogFile(Config config) {
        return new Environment(FileSink.orElse(config, log), time, random, disk, embedded);
    }

    /** Returns the environment of an embedded server. */
    public static Environment inApplication(TimeSource time) {
        return new Environment(
                new SystemLoggerSink(), time, new SplittableRandom(), new SystemDisk(), true);
    }
}
