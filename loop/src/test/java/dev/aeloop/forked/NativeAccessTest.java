package dev.aeloop.forked;

import static dev.aeloop.forked.Jvm.JAVA;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.Backend;
import dev.aeloop.EventLoop;
import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The whole output is compared, so any warning of the JVM's fails these tests. */
class NativeAccessTest {
    private static final String MAIN = Program.class.getName();

    @Test
    void withoutTheFlagAutoTakesTheJdkAndNothingWarns() throws IOException, InterruptedException {
        List<String> lines = Jvm.run(JAVA, "-cp", Jvm.pathOf(EventLoop.class, Program.class), MAIN);
        assertThat(lines).hasSize(2).startsWith("echoed on jdk");
        assertThat(lines.get(lines.size() - 1))
                .startsWith("the epoll back end is not available; this system has [jdk]");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    @EnabledForJreRange(minVersion = 22)
    void asAModuleItAsksForTheFlagByItsOwnName() throws IOException, InterruptedException {
        List<String> lines = runAsModule(Jvm.NATIVE_ACCESS);
        assertThat(lines).hasSize(2).startsWith("echoed on jdk");
        assertThat(lines.get(lines.size() - 1)).contains("--enable-native-access=dev.aeloop");

        assertThat(runAsModule("--enable-native-access=dev.aeloop"))
                .containsExactly("echoed on epoll", "opened epoll");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    @EnabledForJreRange(maxVersion = 21)
    void anOlderJavaSaysWhichItNeeds() throws IOException, InterruptedException {
        assertThat(runAsModule("--enable-native-access=dev.aeloop"))
                .containsExactly(
                        "echoed on jdk",
                        "the epoll back end is not available; this system has [jdk] (for more, use"
                                + " Java 22 or later; this is Java "
                                + Runtime.version().feature()
                                + ")");
    }

    private static List<String> runAsModule(String flag) throws IOException, InterruptedException {
        return Jvm.run(
                JAVA,
                flag,
                "--module-path=" + Jvm.pathOf(EventLoop.class),
                "--add-modules=dev.aeloop",
                "--class-path=" + Jvm.pathOf(Program.class),
                MAIN);
    }

    static final class Program {
        public static void main(String[] arguments) throws IOException {
            try (EventLoop loop = EventLoop.open()) {
                var address = new InetSocketAddress("127.0.0.1", 0);
                Listener listener = Listener.open(loop, address, c -> c.onData(c::write));
                Connection.connect(loop, listener.address(), Duration.ofSeconds(20))
                        .thenAccept(client -> {
                            client.write(new byte[1]);
                            client.onData(unused -> loop.stop());
                        });
                loop.run();
                System.out.println("echoed on " + loop.backend());
            }
            try (EventLoop loop = EventLoop.open(Backend.EPOLL)) {
                System.out.println("opened " + loop.backend());
            } catch (UnsupportedOperationException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
