package dev.aeloop.server.host.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import dev.aeloop.server.base.time.TimeSource;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class AllocationTest {
    @Test
    @EnabledOnOs(OS.LINUX)
    @EnabledForJreRange(minVersion = 22)
    void warmGetSetAndIncrAllocateNothingOnEpoll() throws IOException {
        var command = Forked.command(Windows.class, "-XX:+UseSerialGC");
        try (var program = Program.start(new ProcessBuilder(command))) {
            assertEquals(0, program.awaitExit(), program::output);
        }
    }

    /** Measures windows of requests until one allocates nothing, which needs the optimising JIT. */
    static final class Windows {
        private static final int ROUND_TRIPS = 500;

        public static void main(String[] arguments) throws IOException {
            try (var server =
                    new LocalServer(TimeSource.SYSTEM, "--event-backend", "epoll", "--hz", "1")) {
                var threadId = new AtomicLong();
                server.inside(unused -> threadId.set(Thread.currentThread().getId()));
                Await.untilEquals(0L, () -> bytesInWindow(server.client, threadId.get()));
            }
        }

        private static long bytesInWindow(RespClient client, long threadId) {
            var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long before = threads.getThreadAllocatedBytes(threadId);
            assertTrue(before > 0, "the counter is on");
            for (int i = 0; i < ROUND_TRIPS; i++) {
                String key = "key" + i;
                client.sendRaw(
                        RespClient.encode("SET", key, "41")
                                + RespClient.encode("INCR", key)
                                + RespClient.encode("GET", key));
                assertEquals("OK", client.read().text());
                assertEquals("42", client.read().text());
                assertEquals("42", client.read().text());
            }
            return threads.getThreadAllocatedBytes(threadId) - before;
        }
    }
}
