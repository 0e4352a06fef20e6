package dev.aeloop.forked;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.aeloop.Backend;
import dev.aeloop.EventLoop;
import dev.aeloop.net.Listener;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A process that is really out of descriptors, where the JVM cannot open its own files either. */
@EnabledOnOs(OS.LINUX)
class OutOfDescriptorsTest {
    @ParameterizedTest
    @EnumSource(names = {"EPOLL", "JDK"})
    void rule29TheDefaultErrorHandlerSaysWhyAndTheListenerRecovers(
            Backend backend, @TempDir Path folder) throws IOException, InterruptedException {
        assumeTrue(Backend.available().contains(backend));
        List<String> lines =
                Jvm.run(
                        "sh",
                        "-c",
                        "ulimit -n 64 && LC_ALL=C exec \"$@\"",
                        "sh",
                        Jvm.JAVA,
                        Jvm.NATIVE_ACCESS,
                        // Reading a container's limits would take and free descriptors at random.
                        "-XX:-UseContainerSupport",
                        "--class-path=" + jarOfTheLoop(folder) + ":" + Jvm.pathOf(Program.class),
                        Program.class.getName(),
                        backend.name());
        assertThat(lines)
                .anyMatch(line -> line.matches(".*cannot accept: .*Too many open files.*"))
                .endsWith("accepted");
    }

    /** Loading a class from a folder takes a descriptor, while a jar stays open. */
    private static Path jarOfTheLoop(Path folder) {
        Path classes = Path.of(Jvm.pathOf(EventLoop.class));
        if (!Files.isDirectory(classes)) {
            return classes;
        }
        Path jar = folder.resolve("aeloop.jar");
        String[] arguments = {"c0f", jar.toString(), "-C", classes.toString(), "."};
        assertThat(
                        ToolProvider.findFirst("jar")
                                .orElseThrow()
                                .run(System.out, System.err, arguments))
                .isZero();
        return jar;
    }

    static final class Program {
        private final List<FileInputStream> hoard = new ArrayList<>();
        private boolean accepted;

        public static void main(String[] arguments) throws IOException {
            new Program().run(arguments);
        }

        private void run(String[] arguments) throws IOException {
            try (EventLoop loop = EventLoop.open(Backend.named(arguments[0]))) {
                var address = new InetSocketAddress("127.0.0.1", 0);
                Listener listener = Listener.open(loop, address, unused -> accepted = true);
                try (var unused = SocketChannel.open(listener.address())) {
                    takeEveryDescriptor();
                    loop.tick(EventLoop.ALL_EVENTS);
                    for (FileInputStream file : hoard) {
                        file.close();
                    }
                    while (!accepted) {
                        loop.tick(EventLoop.ALL_EVENTS);
                    }
                }
                System.out.println("accepted");
            }
        }

        private void takeEveryDescriptor() {
            try {
                while (hoard.size() < 64) {
                    hoard.add(new FileInputStream("/dev/null"));
                }
            } catch (FileNotFoundException ignored) {
                // None is left.
            }
        }
    }
}
