package dev.aeloop;

import static dev.aeloop.Descriptor.NONE;
import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Descriptor.WRITABLE;
import static dev.aeloop.Fixture.Ability.RAW_DESCRIPTORS;
import static dev.aeloop.Fixture.Ability.REAL_SOCKETS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.aeloop.sys.Call;
import dev.aeloop.sys.Kernel;
import dev.aeloop.sys.Memory;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Descriptors that the test opens past the loop, in blocking mode as standard input is. */
class ForeignDescriptorsTest extends OnEveryBackend {
    private static final int F_DUPFD = 0;
    private static final int FIRST_AFTER_STDERR = 3;
    private static final int MAX_NUMBER = 1024;

    @BeforeEach
    void needTheKernel() {
        assume(RAW_DESCRIPTORS);
        assume(REAL_SOCKETS);
    }

    private Descriptor wrap(int number) {
        probe.openDescriptors.add(number);
        return Descriptor.wrap(loop, number);
    }

    private Descriptor.Pair blockingPipe() throws IOException {
        long ends = Memory.allocate(2 * Integer.BYTES);
        try {
            Kernel.current().orElseThrow().require(Call.PIPE, ends, 0, 0, 0);
            return new Descriptor.Pair(
                    wrap(Memory.getInt(ends)), wrap(Memory.getInt(ends + Integer.BYTES)));
        } finally {
            Memory.free(ends);
        }
    }

    /** The JDK hides the number of a file that it has opened, so this finds it by its inode. */
    private Descriptor open(Path file) throws IOException {
        Object inode = Files.getAttribute(file, "unix:ino");
        try (var unused = new RandomAccessFile(file.toFile(), "rw")) {
            for (int number = FIRST_AFTER_STDERR; number < MAX_NUMBER; number++) {
                Path link = Path.of("/dev/fd/" + number);
                if (Files.exists(link) && Files.getAttribute(link, "unix:ino").equals(inode)) {
                    return wrap(
                            Kernel.current()
                                    .orElseThrow()
                                    .require(Call.FCNTL, number, F_DUPFD, 0, 0));
                }
            }
        }
        throw new AssertionError(file + " is not in /dev/fd");
    }

    private String readToEnd(Descriptor input) throws IOException {
        StringBuilder text = new StringBuilder();
        input.watch(
                READABLE,
                (descriptor, mask) -> {
                    ByteBuffer buffer = ByteBuffer.allocate(4);
                    if (input.read(buffer) < 0) {
                        input.close();
                    }
                    text.append(take(buffer.flip()));
                });
        tickUntil(() -> input.watched() == NONE);
        return text.toString();
    }

    @Test
    void aBlockingPipeNeverBlocksARead() throws IOException {
        Descriptor.Pair pipe = blockingPipe();
        assertThat(pipe.first().read(ByteBuffer.allocate(1))).isZero();
        pipe.second().write(ByteBuffer.wrap(bytes("typed in")));
        pipe.second().close();
        assertThat(loop.context().transport().isBlocking(pipe.first().number())).isTrue();
        assertThat(readToEnd(pipe.first())).isEqualTo("typed in");
    }

    @Test
    void aFullBlockingPipeTakesNothing() throws IOException {
        Descriptor.Pair pipe = blockingPipe();
        int writes = 0;
        while (pipe.second().write(ByteBuffer.allocate(512)) > 0) {
            writes++;
        }
        assertThat(writes).isPositive();
        pipe.first().close();
        assertThatThrownBy(() -> pipe.second().write(ByteBuffer.allocate(1)))
                .isInstanceOf(IOException.class);
        pipe.second().close();
    }

    @Test
    void aRegularFileIsReadToItsEnd(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("input"), "redirected input");
        assertThat(readToEnd(open(file))).isEqualTo("redirected input");
        assertThat(readToEnd(open(Path.of("/dev/null")))).isEmpty();
    }

    @Test
    void aRegularFileIsReadyUntilUnwatchedAndItsNumberIsThenFree(@TempDir Path folder)
            throws IOException {
        Path path = Files.createFile(folder.resolve("output"));
        try (Descriptor file = open(path)) {
            file.watch(
                    READABLE | WRITABLE,
                    (descriptor, mask) -> file.write(ByteBuffer.wrap(bytes("x"))));
            tickUntil(() -> loop.stats().fileEvents() == 1);
            file.unwatch(READABLE);
            tickUntil(() -> loop.stats().fileEvents() == 2);
        }
        assertThat(path).hasContent("xx");
        idleSocket().watch(READABLE, noteEvent("read"));
        settle();
        assertThat(log).isEmpty();
    }

    @Test
    void aNumberThatIsNotOpenFailsToRead() {
        assertThatThrownBy(() -> Descriptor.wrap(loop, 1_000_000).read(ByteBuffer.allocate(1)))
                .isInstanceOf(IOException.class);
    }
}
