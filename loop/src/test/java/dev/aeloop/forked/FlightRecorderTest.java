package dev.aeloop.forked;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.EventLoop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlightRecorderTest {
    private static final String CLASS_PATH = Jvm.pathOf(EventLoop.class, Program.class);

    @Test
    void noJfrClassLoadsUnlessItRecords() throws IOException, InterruptedException {
        assertThat(
                        Jvm.run(
                                Jvm.JAVA,
                                "-Xlog:class+load",
                                "-cp",
                                CLASS_PATH,
                                Program.class.getName()))
                .anyMatch(line -> line.contains("the loop was blocked"))
                .noneMatch(line -> line.contains(" jdk.jfr.") || line.contains("SlowHandlerEvent"));
    }

    @Test
    void aRecordingThatStartsLaterNamesTheSlowHandler(@TempDir Path folder)
            throws IOException, InterruptedException {
        Path file = folder.resolve("loop.jfr");
        Jvm.run(Jvm.JAVA, "-cp", CLASS_PATH, Recorded.class.getName(), file.toString());
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        assertThat(events)
                .filteredOn(
                        event -> event.getEventType().getName().equals("dev.aeloop.SlowHandler"))
                .extracting(event ->
                        event.getString("role")
                                + " of "
                                + event.getString("subject")
                                + ": "
                                + event.getString("handler")
                                + ", "
                                + (event.getDuration().toMillis() >= 10))
                .containsExactly(
                        "handler of timer 1: a lambda in " + Program.class.getName() + ", true",
                        "handler of timer 2: a lambda in " + Program.class.getName() + ", true");
    }

    static final class Program {
        public static void main(String[] arguments) throws IOException {
            try (EventLoop loop = EventLoop.open()) {
                loop.monitor(Duration.ofMillis(1));
                block(loop);
            }
        }

        static void block(EventLoop loop) {
            loop.after(
                    Duration.ZERO,
                    () -> {
                        try {
                            Thread.sleep(20);
                        } catch (InterruptedException e) {
                            throw new IllegalStateException(e);
                        }
                    });
            loop.tick(EventLoop.ALL_EVENTS);
        }
    }

    static final class Recorded {
        public static void main(String[] arguments) throws IOException {
            try (EventLoop loop = EventLoop.open()) {
                Program.block(loop);
                try (Recording recording = new Recording()) {
                    recording.start();
                    Program.block(loop);
                    Program.block(loop);
                    recording.dump(Path.of(arguments[0]));
                }
            }
        }
    }
}
