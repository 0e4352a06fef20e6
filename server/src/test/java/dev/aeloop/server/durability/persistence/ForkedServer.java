package dev.aeloop.server.durability.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.server.host.cli.Main;
import dev.aeloop.server.host.runtime.Forked;
import dev.aeloop.server.testing.Loopback;
import dev.aeloop.server.testing.Program;
import dev.aeloop.server.testing.RespClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;

/** A standalone server in a process of its own. Closing it is {@code kill -9}. */
final class ForkedServer implements AutoCloseable {
    static final String READY = "Ready to accept connections";

    final Program program;
    private final int port;

    /** Returns without waiting for the server. */
    ForkedServer(Path dir, String options) throws IOException {
        port = Loopback.freePort();
        List<String> command =
                Forked.command(Main.class, "-ea", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
        Collections.addAll(command, "--bind", Loopback.HOST, "--port", "" + port);
        Collections.addAll(command, "--dir", dir.toString());
        command.addAll(StoredServer.words(options));
        program = Program.start(new ProcessBuilder(command));
    }

    RespClient connectAfter(String output) {
        assertThat(program.awaitOutput(output)).as(program::output).isTrue();
        return RespClient.connect(port);
    }

    RespClient connect() {
        return connectAfter(READY);
    }

    void sendSigterm() {
        ProcessHandle.of(program.pid()).orElseThrow().destroy();
    }

    void kill() {
        ProcessHandle.of(program.pid()).ifPresent(ProcessHandle::destroyForcibly);
        program.awaitExit();
    }

    @Override
    public void close() throws IOException {
        program.close();
    }
}
