package dev.aeloop.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs each example as a user does, and talks to it over real sockets. */
class ProgramsTest {
    @Test
    void echoAnswersDirectlyAndThroughTheProxy() throws IOException {
        try (var echo = new Program(Echo.class);
                var proxy = new Program(Proxy.class, "" + echo.port)) {
            assertThat(echo.exchange("hello")).isEqualTo("hello");
            assertThat(proxy.exchange("hello again")).isEqualTo("hello again");
        }
    }

    @Test
    void chatPassesLinesOn() throws IOException {
        try (var chat = new Program(Chat.class)) {
            assertThat(chat.exchange("grüß dich\r\n"))
                    .isEqualTo("* guest1 joined\nguest1: grüß dich\n");
        }
    }

    @Test
    void tracerShowsEveryPhaseInOrder() throws IOException {
        try (var tracer = new Program(Tracer.class);
                Socket client = tracer.connect()) {
            client.getOutputStream().write('x');
            assertThat(client.getInputStream().read()).isEqualTo('x');

            List<String> phases = new ArrayList<>();
            while (!phases.contains("flush") || !phases.get(phases.size() - 1).equals("timer")) {
                phases.add(tracer.nextLine().strip().replaceFirst(" .*", ""));
            }
            assertThat(String.join(" ", phases))
                    .matches(
                            "(tick before-sleep (flush )?poll after-sleep( file)*( task)?( timer)? ?)+")
                    .contains("file task tick before-sleep flush poll");
        }
    }
}
