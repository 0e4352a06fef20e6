package dev.aeloop.libraries;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.redisson.Redisson;
import org.redisson.api.EvictionMode;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RMapCache;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.api.map.event.EntryCreatedListener;
import org.redisson.api.map.event.EntryEvent;
import org.redisson.api.map.event.EntryExpiredListener;
import org.redisson.api.map.event.EntryRemovedListener;
import org.redisson.api.map.event.EntryUpdatedListener;
import org.redisson.config.Config;
import org.redisson.config.Protocol;

/** Two Redisson clients, one for each protocol, share objects as two applications would. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RedissonTest {
    @AutoClose private final EmbeddedServer server = new EmbeddedServer();

    private final RedissonClient first = connect(Protocol.RESP2);
    private final RedissonClient second = connect(Protocol.RESP3);

    private RedissonClient connect(Protocol protocol) {
        var config = new Config();
        config.setProtocol(protocol).setNettyThreads(2).setThreads(2);
        config.setMinCleanUpDelay(1).setMaxCleanUpDelay(1);
        config.useSingleServer()
                .setAddress("redis://" + EmbeddedServer.HOST + ":" + server.port())
                .setConnectionMinimumIdleSize(1)
                .setTimeout(Patience.MILLIS);
        return server.adopt(Redisson.create(config), RedissonClient::shutdown);
    }

    private RedissonClient either(int worker) {
        return worker % 2 == 0 ? first : second;
    }

    @Test
    void contendedLockAdmitsOneAtATime() {
        assertExclusive("lock", RedissonClient::getLock, RLock::lock);
    }

    @Test
    void contendedFairLockAdmitsOneAtATime() {
        assertExclusive("fair", RedissonClient::getFairLock, RLock::lock);
    }

    @Test
    void contendedWriteLockAdmitsOneAtATime() {
        assertExclusive(
                "write",
                (client, name) -> client.getReadWriteLock(name).writeLock(),
                RedissonTest::lockByRetrying);
    }

    /**
     * Redisson wakes only the writers that are already parked when the lock is released. One that
     * is about to park would sleep through the whole lease of 30 seconds.
     */
    private static void lockByRetrying(RLock lock) {
        boolean locked = false;
        while (!locked) {
            locked = assertDoesNotThrow(() -> lock.tryLock(100, TimeUnit.MILLISECONDS));
        }
    }

    private void assertExclusive(
            String name, BiFunction<RedissonClient, String, RLock> locks, Consumer<RLock> acquire) {
        first.getBucket(name + ":count").set(0L);
        List<Long> written =
                Threads.race(
                        4,
                        worker -> {
                            RLock lock = locks.apply(either(worker), name);
                            RBucket<Long> count = either(worker).getBucket(name + ":count");
                            return Threads.repeat(10, () -> incrementUnder(lock, acquire, count));
                        });
        assertThat(written).containsExactlyInAnyOrderElementsOf(Threads.countTo(40));
        assertThat(locks.apply(first, name).isLocked()).isFalse();
    }

    private static long incrementUnder(RLock lock, Consumer<RLock> acquire, RBucket<Long> count) {
        acquire.accept(lock);
        try {
            long next = count.get() + 1;
            count.set(next);
            return next;
        } finally {
            lock.unlock();
        }
    }

    @Test
    void lockIsReentrantAndPassesOnWhenItsLeaseEnds() throws InterruptedException {
        RLock mine = first.getLock("leased");
        RLock theirs = second.getLock("leased");
        mine.lock(10, MINUTES);
        assertThat(theirs.tryLock()).isFalse();
        assertThatThrownBy(theirs::unlock).isInstanceOf(IllegalMonitorStateException.class);
        mine.lock(10, MINUTES);
        assertThat(mine.getHoldCount()).isEqualTo(2);

        mine.lock(50, MILLISECONDS);
        assertThat(theirs.tryLock(Patience.MILLIS, MILLISECONDS)).isTrue();
        assertThat(mine.isHeldByCurrentThread()).isFalse();
        theirs.unlock();
    }

    /** Redisson packs these events with Lua's struct, and sizes their fields by INFO's os. */
    @Test
    void mapCacheTellsAnotherClientOfEachChange() throws InterruptedException {
        var events = new LinkedBlockingQueue<String>();
        Consumer<EntryEvent<String, String>> record =
                e ->
                        events.add(
                                "%s %s=%s was %s"
                                        .formatted(
                                                e.getType(),
                                                e.getKey(),
                                                e.getValue(),
                                                e.getOldValue()));
        RMapCache<String, String> watched = second.getMapCache("prices");
        watched.addListener((EntryCreatedListener<String, String>) record::accept);
        watched.addListener((EntryUpdatedListener<String, String>) record::accept);
        watched.addListener((EntryRemovedListener<String, String>) record::accept);
        watched.addListener((EntryExpiredListener<String, String>) record::accept);

        RMapCache<String, String> prices = first.getMapCache("prices");
        prices.put("tea", "3", 10, MINUTES);
        assertThat(Patience.next(events)).isEqualTo("CREATED tea=3 was null");
        assertThat(watched.remainTimeToLive("tea")).isBetween(500_000L, 600_000L);
        assertThat(prices.put("tea", "4")).isEqualTo("3");
        assertThat(Patience.next(events)).isEqualTo("UPDATED tea=4 was 3");
        assertThat(prices.remove("tea")).isEqualTo("4");
        assertThat(Patience.next(events)).isEqualTo("REMOVED tea=null was 4");

        prices.put("milk", "1", 1, MILLISECONDS);
        assertThat(List.of(Patience.next(events), Patience.next(events)))
                .containsExactlyInAnyOrder("CREATED milk=1 was null", "EXPIRED milk=1 was null");
        assertThat(watched.readAllMap()).isEmpty();
    }

    @Test
    void boundedMapCacheDropsItsLeastUsedEntry() {
        RMapCache<String, Integer> cache = first.getMapCache("bounded");
        cache.setMaxSize(2, EvictionMode.LFU);
        cache.put("hot", 1);
        cache.put("cold", 2);
        assertThat(Threads.repeat(3, () -> cache.get("hot"))).containsOnly(1);
        cache.put("new", 3);
        assertThat(cache.readAllMap()).isEqualTo(Map.of("hot", 1, "new", 3));
    }

    @Test
    void rateLimiterSharesItsPermitsAmongClients() {
        first.getRateLimiter("hourly").trySetRate(RateType.OVERALL, 25, Duration.ofHours(1));
        List<Boolean> granted =
                Threads.race(
                        4, n -> Threads.repeat(10, either(n).getRateLimiter("hourly")::tryAcquire));
        assertThat(granted).filteredOn(Boolean::booleanValue).hasSize(25);
        assertThat(second.getRateLimiter("hourly").availablePermits()).isZero();
    }

    @Test
    void rateLimiterGetsItsPermitsBack() {
        RRateLimiter limiter = first.getRateLimiter("brief");
        limiter.trySetRate(RateType.OVERALL, 3, Duration.ofMillis(100));
        long startMillis = System.currentTimeMillis();
        assertThat(limiter.tryAcquire(3)).isTrue();
        assertThat(limiter.tryAcquire(3, Patience.LIMIT)).isTrue();
        assertThat(System.currentTimeMillis() - startMillis).isGreaterThanOrEqualTo(100);
    }

    @Test
    @SuppressWarnings("deprecation") // Its successor is not in Redisson's open-source edition.
    void delayedQueueReleasesOnlyWhatIsDue() throws InterruptedException {
        var delayed = first.getDelayedQueue(first.<String>getBlockingQueue("mail"));
        RBlockingQueue<String> due = second.getBlockingQueue("mail");
        long startMillis = System.currentTimeMillis();
        delayed.offer("later", 10, MINUTES);
        delayed.offer("soon", 100, MILLISECONDS);

        assertThat(Patience.next(due)).isEqualTo("soon");
        assertThat(System.currentTimeMillis() - startMillis).isGreaterThanOrEqualTo(100);
        assertThat(due.readAll()).isEmpty();
        assertThat(delayed.readAll()).containsExactly("later");
        assertThat(delayed.remove("later")).isTrue();
        assertThat(delayed.size()).isZero();
        delayed.destroy();
    }

    @Test
    void bloomFilterKnowsItsMembersAndFewOthers() {
        RBloomFilter<String> filter = first.getBloomFilter("seen");
        assertThat(filter.tryInit(1_000, 0.01)).isTrue();
        filter.add(names("member"));

        RBloomFilter<String> shared = second.getBloomFilter("seen");
        assertThat(shared.contains(names("member"))).isEqualTo(1_000);
        assertThat(shared.contains(names("stranger"))).isLessThan(30);
        assertThat(shared.count()).isBetween(950L, 1_050L);
    }

    private static List<String> names(String prefix) {
        return IntStream.range(0, 1_000).mapToObj(n -> prefix + n).toList();
    }
}
