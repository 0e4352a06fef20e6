package dev.aeloop.net;

import static dev.aeloop.EventLoop.ALL_EVENTS;
import static dev.aeloop.EventLoop.DONT_WAIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.OnEveryBackend;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Checks random operations on a connection against a model: an array that grows at one end and is
 * read at the other.
 */
class StreamPropertyTest extends OnEveryBackend {
    private static final int STEPS = 300;

    private Random random;

    /** One direction of a link, and its model. */
    private final class Stream {
        final Connection writer;
        final Connection reader;
        final ByteArrayOutputStream written = new ByteArrayOutputStream();
        final ByteArrayOutputStream taken = new ByteArrayOutputStream();
        long releasedBytes;
        boolean holding;
        boolean finishing;
        boolean reading;

        Stream(Connection writer, Connection reader) {
            this.writer = writer;
            this.reader = reader;
            reader.onData(this::takeSome);
            reader.onEnd(() -> log.add("end with " + (written.size() - taken.size()) + " to come"));
        }

        void step() {
            switch (random.nextInt(10)) {
                case 0 -> reader.pauseReading();
                case 1, 2 -> reader.resumeReading();
                case 3 -> hold(random.nextInt(3) == 0);
                case 4 -> reader.redeliver();
                default -> writeSome();
            }
        }

        void hold(boolean hold) {
            holding = hold;
            writer.holdOutput(hold);
        }

        void writeSome() {
            byte[] bytes = new byte[anySize() + 2];
            new SplittableRandom(random.nextLong()).nextBytes(bytes); // It is far faster.
            int length = bytes.length - 2;
            written.write(bytes, 1, length);
            ByteBuffer buffer = ByteBuffer.wrap(bytes, 1, length).asReadOnlyBuffer();
            switch (random.nextInt(3)) {
                case 0 -> writer.write(bytes, 1, length);
                case 1 -> writer.write(buffer);
                default -> writer.lend(buffer);
            }
        }

        void takeSome(ByteBuffer bytes) {
            assertThat(reading).as("re-entered").isFalse();
            assertThat((long) taken.size() + bytes.remaining()).isLessThanOrEqualTo(releasedBytes);
            reading = true;
            if (random.nextInt(8) == 0) {
                tickNow();
            }
            int count = finishing ? bytes.remaining() : Math.min(anySize(), bytes.remaining());
            taken.write(bytes.array(), bytes.arrayOffset() + bytes.position(), count);
            bytes.position(bytes.position() + count);
            reading = false;
        }

        void beforeFlush() {
            releasedBytes = holding ? releasedBytes : written.size();
        }

        void finish() {
            finishing = true;
            hold(false);
            writer.shutdownOutput();
            reader.resumeReading();
            reader.redeliver();
        }
    }

    /** Returns a size that is as likely to be tiny as to span several chunks. */
    private int anySize() {
        return random.nextInt(1 << random.nextInt(20));
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4})
    void rules31To33HoldForAnyMixOfWritesHoldsPausesAndNestedTicks(long seed) throws IOException {
        random = new Random(seed);
        Link link = link();
        Stream[] streams = {
            new Stream(link.near(), link.far()), new Stream(link.far(), link.near())
        };
        loop.beforeSleep(() -> Arrays.stream(streams).forEach(Stream::beforeFlush));
        for (int i = 0; i < STEPS; i++) {
            streams[random.nextInt(2)].step();
            if (random.nextInt(3) == 0) {
                loop.tick((random.nextBoolean() ? FULL_TICK : ALL_EVENTS) | DONT_WAIT);
            }
        }
        Arrays.stream(streams).forEach(Stream::finish);
        tickUntil(probe.openDescriptors::isEmpty);

        for (Stream stream : streams) {
            assertThat(Arrays.mismatch(stream.taken.toByteArray(), stream.written.toByteArray()))
                    .as("the first byte that differs")
                    .isEqualTo(-1);
        }
        assertThat(log).containsExactly("end with 0 to come", "end with 0 to come");
    }
}
