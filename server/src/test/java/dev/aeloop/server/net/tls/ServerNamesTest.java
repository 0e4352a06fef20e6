package dev.aeloop.server.net.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.host.cli.Main;
import dev.aeloop.server.host.runtime.Forked;
import dev.aeloop.server.testing.Await;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.StandardConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Host names as Compose and Kubernetes make them. */
class ServerNamesTest {
    private static final List<String> NAMES = List.of("app_redis_1", "redis.default.svc.");

    @Test
    void aStandaloneServerAnswersToThemAndFollowsAPrimaryByThem(@TempDir Path dir)
            throws IOException {
        Path hosts =
                Files.writeString(
                        dir.resolve("hosts"), Loopback.HOST + " " + String.join(" ", NAMES));
        int port = Loopback.freePort();
        List<String> command =
                Forked.command(
                        Main.class, "-XX:TieredStopAtLevel=1", "-Djdk.net.hosts.file=" + hosts);
        Collections.addAll(
                command, "--port", "0", "--tls-port", "" + port, "--dir", dir.toString());
        Collections.addAll(command, "--bind", Loopback.HOST);
        TlsFiles.directives("tls-replication", "yes")
                .forEach((name, value) -> Collections.addAll(command, "--" + name, value));
        try (var replica = Program.start(new ProcessBuilder(command));
                var primary = TlsFiles.start("repl-diskless-sync-delay", "0")) {
            assertThat(replica.awaitOutput("Ready to accept")).as(replica::output).isTrue();
            for (String name : NAMES) {
                primary.call("SET", name, "v");
                assertThat(call(port, name, "REPLICAOF " + name + " " + primary.port()))
                        .isEqualTo("+O");
                Await.untilEquals(":1", () -> call(port, name, "EXISTS " + name));
                assertThat(call(port, name, "REPLICAOF NO ONE")).isEqualTo("+O");
            }
        }
    }

    @Test
    void anEmbeddedServerLeavesItsJvmAlone() throws IOException {
        try (var server = TlsFiles.start()) {
            assertThat(call(server.port(), "redis.example", "PING")).isEqualTo("+P");
            assertThat(System.getProperty("jdk.tls.server.disableExtensions")).isNull();
        }
    }

    /** Returns the reply's first two bytes. */
    private static String call(int port, String serverName, String request) {
        var factory = TlsFiles.clientContext("client").getSocketFactory();
        try (var socket = (SSLSocket) factory.createSocket(Loopback.ADDRESS, port)) {
            var parameters = socket.getSSLParameters();
            // The JDK's own class for a host's name would refuse it.
            parameters.setServerNames(
                    List.of(
                            new SNIServerName(
                                    StandardConstants.SNI_HOST_NAME,
                                    serverName.getBytes(US_ASCII)) {}));
            socket.setSSLParameters(parameters);
            socket.getOutputStream().write((request + "\r\n").getBytes(US_ASCII));
            return new String(socket.getInputStream().readNBytes(2), US_ASCII);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
