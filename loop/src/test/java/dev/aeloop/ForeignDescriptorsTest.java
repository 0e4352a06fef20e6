package dev.aeloop;

import static dev.aeloop.Descriptor.NONE;
import static dev.aeloop.Descriptor.READABLE;
import static dev.aeloop.Descriptor.WRITABLE;
import static dev.aeloop.Fixture.Ability.RAW_DESCRIPTORS;
import static dev.aeloop.Fixture.Ability.REAL_SOCKETS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Descriptors that the test's own native code opens, in blocking mode as standard input is. */
class ForeignDescriptorsTest extends OnEveryBackend {
    private static final int O_RDWR = 2;

    @BeforeEach
    void needTheKernel() {
        assume(RAW_DESCRIPTORS);
        assume(REAL_SOCKETS);
    }

    @SuppressWarnings("restricted")
    private static int callC(String name, MemorySegment pointer, int flags) throws Throwable {
        Linker linker = Linker.nativeLinker();
        var type =
                FunctionDescriptor.of(
                        ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.JAVA_INT);
        var function = linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type);
        int result = (int) function.invokeExact(pointer, flags);
        assertThat(result).as(name).isNotNegative();
        return result;
    }

    private Descriptor wrap(int number) {
        probe.openDescriptors.add(number);
        return Descriptor.wrap(loop, number);
    }

    private Descriptor.Pair blockingPipe() throws Throwable {
        MemorySegment ends = Arena.ofAuto().allocate(ValueLayout.JAVA_INT, 2);
        callC("pipe", ends, 0);
        int[] numbers = ends.toArray(ValueLayout.JAVA_INT);
        return new Descriptor.Pair(wrap(numbers[0]), wrap(numbers[1]));
    }

    private Descriptor open(Path file) throws Throwable {
        return wrap(callC("open", Arena.ofAuto().allocateFrom(file.toString()), O_RDWR));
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
    void aBlockingPipeNeverBlocksARead() throws Throwable {
        Descriptor.Pair pipe = blockingPipe();
        assertThat(pipe.first().read(ByteBuffer.allocate(1))).isZero();
        pipe.second().write(ByteBuffer.wrap(bytes("typed in")));
        pipe.second().close();
        assertThat(loop.reactor().transport.isBlocking(pipe.first().number())).isTrue();
        assertThat(readToEnd(pipe.first())).isEqualTo("typed in");
    }

    @Test
    void aFullBlockingPipeTakesNothing() throws Throwable {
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
    void aRegularFileIsReadToItsEnd(@TempDir Path folder) throws Throwable {
        Path file = Files.writeString(folder.resolve("input"), "redirected input");
        assertThat(readToEnd(open(file))).isEqualTo("redirected input");
        assertThat(readToEnd(open(Path.of("/dev/null")))).isEmpty();
    }

    @Test
    void aRegularFileIsReadyUntilUnwatchedAndItsNumberIsThenFree(@TempDir Path folder)
            throws Throwable {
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
