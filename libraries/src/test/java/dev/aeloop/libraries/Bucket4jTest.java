package dev.aeloop.libraries;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class Bucket4jTest {
    @AutoClose private final EmbeddedServer server = new EmbeddedServer();
    private final RedisClient client =
            server.adopt(RedisClient.create(server.uri().build()), RedisClient::close);

    /** Each call opens a connection of its own to the same bucket. */
    private Bucket bucket(int tokens, Duration period) {
        var configuration =
                BucketConfiguration.builder()
                        .addLimit(limit -> limit.capacity(tokens).refillIntervally(tokens, period))
                        .build();
        return Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(
                        ExpirationAfterWriteStrategy.fixedTimeToLive(Duration.ofHours(2)))
                .build()
                .getProxy("bucket".getBytes(UTF_8), () -> configuration);
    }

    @Test
    void contendersShareExactlyTheCapacity() {
        List<Boolean> granted =
                Threads.race(
                        4,
                        unused -> {
                            Bucket bucket = bucket(50, Duration.ofHours(1));
                            return Threads.repeat(20, () -> bucket.tryConsume(1));
                        });
        assertThat(granted).filteredOn(Boolean::booleanValue).hasSize(50);
        assertThat(server.observer().ttl("bucket")).isBetween(7_000L, 7_200L);
    }

    @Test
    void emptiedBucketRefills() {
        Bucket bucket = bucket(5, Duration.ofMillis(100));
        assertThat(bucket.tryConsume(5)).isTrue();
        Patience.eventually(() -> assertThat(bucket.tryConsume(5)).isTrue());
    }
}
