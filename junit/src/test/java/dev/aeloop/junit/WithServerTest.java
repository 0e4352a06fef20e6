package dev.aeloop.junit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.Fault;
import dev.aeloop.server.Server;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

@WithServer({"maxclients 77", "save \"\""})
class WithServerTest {
    private static final String LIBRARY =
            "#!lua name=lib\nredis.register_function('f', function() return 1 end)";

    private static Server staticField;
    private static int firstPort;

    private final Server fromConstructor;
    private Server field;

    WithServerTest(Server server) {
        fromConstructor = server;
    }

    @BeforeAll
    static void notePort(Server server) {
        assertThat(staticField).isSameAs(server);
        firstPort = server.port();
    }

    @BeforeEach
    void everyWayGivesOneServerOnOnePort(Server server) {
        assertThat(List.of(staticField, field, fromConstructor)).containsOnly(server);
        assertThat(server.port()).isEqualTo(firstPort);
        assertThat(System.getProperty("aeloop.host")).isEqualTo("127.0.0.1");
        assertThat(Integer.getInteger("aeloop.port")).isEqualTo(firstPort);
        assertThat(System.getProperty("aeloop.uri")).isEqualTo("redis://127.0.0.1:" + firstPort);
    }

    @RepeatedTest(2)
    void nothingIsLeftFromTheLastTest(Server server) throws IOException {
        assertThat(server.call("DBSIZE").integer()).isZero();
        assertThat(server.call("FUNCTION", "LIST").items()).isEmpty();
        assertThat(setting(server, "maxclients")).isEqualTo("77");
        assertThat(Instant.ofEpochSecond(server.call("TIME").items().get(0).integer()))
                .isBefore(Instant.now().plusSeconds(60));
        try (var socket = new Socket(server.host(), server.port())) {
            assertThat(ping(socket)).isEqualTo("+PONG\r\n");
        }

        server.call("SET", "key", "value");
        server.call("FUNCTION", "LOAD", LIBRARY);
        server.call("CONFIG", "SET", "maxclients", "5");
        server.advanceTime(Duration.ofDays(1));
        server.inject(Fault.disconnect("PING"));
    }

    @RepeatedTest(2)
    @WithServer({"hz 20", "save 900 1000000", "save \"\"", "dbfilename \"two words.rdb\""})
    void methodAddsToItsClass(Server server) {
        assertThat(setting(server, "maxclients")).isEqualTo("77");
        assertThat(setting(server, "hz")).isEqualTo("20");
        assertThat(setting(server, "save")).isEmpty();
        assertThat(setting(server, "dbfilename")).isEqualTo("two words.rdb");
    }

    @RepeatedTest(2)
    void closedServerIsReplaced(Server server) {
        assertThat(server.call("PING").text()).isEqualTo("PONG");
        server.close();
    }

    @RepeatedTest(2)
    void stoppedServerIsReplaced(Server server) {
        assertThat(server.call("PING").text()).isEqualTo("PONG");
        server.call("SHUTDOWN");
    }

    @Nested
    @WithServer("maxclients 78")
    class Inner {
        @AutoClose private static Socket lasting;

        @AutoClose private Server own = Server.start();

        @RepeatedTest(2)
        void connectionOutlivesATest(Server server) throws IOException {
            assertThat(setting(server, "maxclients")).isEqualTo("78");
            lasting = lasting == null ? new Socket(server.host(), server.port()) : lasting;
            assertThat(ping(lasting)).isEqualTo("+PONG\r\n");
        }

        @Test
        void ownServerIsLeftAlone(Server server) {
            assertThat(own).isNotSameAs(server);
        }
    }

    private static String setting(Server server, String name) {
        return server.call("CONFIG", "GET", name).items().get(1).text();
    }

    private static String ping(Socket socket) throws IOException {
        socket.getOutputStream().write("PING\r\n".getBytes(US_ASCII));
        return new String(socket.getInputStream().readNBytes(7), US_ASCII);
    }
}
